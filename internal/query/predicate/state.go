package predicate

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/model"
)

// A State is one global state. It need only have what [Predicate.Needs] lists.
type State struct {
	Goroutines []Goroutine
	Transit    []Message
}

// A Goroutine is the state of one.
type Goroutine struct {
	ID, Func, Process string
	Events            uint64 // how many it has had
	Ended             bool
	Vars              *captured.Value // a record of those that it shows at its next operation, or nil
	Latest, Next      *Event          // either may be nil
	Calls             []Event         // that are under way, the outermost first
	Holds             []string        // the names of the locks that it holds
}

// An Event is an operation of a goroutine.
type Event struct {
	ID, Goroutine string
	Kind          string // as package trace spells it
	Name          string // of its object, or of the function of a call or a return
	Object        string // its object's id
	File          string
	Line          int
	Value         *captured.Value // that it sent or received, or nil
	Vars          *captured.Value // as they were shown at it, or nil
}

// A Message is the event that sent one.
type Message = Event

// A Verdict says whether a predicate holds.
type Verdict int

// The verdicts.
const (
	No Verdict = iota
	Yes
	Unknown // a value was not read, or a budget ran out
)

func (v Verdict) String() string { return [...]string{"no", "yes", "unknown"}[v] }

// Holds says whether the predicate holds in a state. A name that the state lacks is no error, since a later one may have it.
func (p *Predicate) Holds(state *State) (Answer, error) {
	goroutines := make([]goroutine, len(state.Goroutines))
	for i := range goroutines {
		goroutines[i] = &state.Goroutines[i]
	}
	g := p.newCompiler(goroutines, state.messages, len(state.Goroutines)+len(state.Transit))
	root, err := g.compileRoot()
	if err != nil {
		return Answer{Verdict: Unknown}, err
	}
	v := root.value
	if mismatch := g.mismatch(); mismatch != nil && v == false { // a later state may have values of another type there
		v = &unknownValue{why: mismatch.why}
	}
	answer := Answer{}
	if d := asUnknown(v); d != nil {
		answer.Why = d.why
	}
	answer.Verdict, err = p.verdictOf(v)
	return answer, err
}

func (p *Predicate) verdictOf(v any) (Verdict, error) {
	switch d := asUnknown(v); {
	case d != nil && d.at != nil:
		return Unknown, p.errorAt(d.at, "%s", d.why)
	case d != nil:
		return Unknown, nil
	case v == true:
		return Yes, nil
	}
	return No, nil
}

var errNoPast = errors.New("this needs the events that led to the state, so it works only on a recorded run")

func (s *State) messages(channel string) (messages []*message, err error) {
	for i := range s.Transit {
		if send := &s.Transit[i]; send.isOn(channel) {
			messages = append(messages, &message{send: send, sent: localState{owner: noGoroutine}, received: localState{owner: noGoroutine}})
		}
	}
	return messages, nil
}

// isOn reports whether a name or an id, if there is one, is that of the event's object or function.
func (e *Event) isOn(name string) bool {
	return name == "" || slices.Contains(aliases(e.Name), name) || e.Object == name || strings.HasSuffix(e.Object, "/"+name)
}

func (e *Event) is(kind, name string) bool { return e != nil && e.Kind == kind && e.isOn(name) }

// isAt takes a file, which is the end of a path, or file:line.
func (e *Event) isAt(position string) bool {
	position = "/" + strings.TrimPrefix(strings.TrimPrefix(filepath.ToSlash(position), "./"), "/")
	return e != nil && (strings.HasSuffix("/"+e.File, position) || strings.HasSuffix("/"+e.File+":"+strconv.Itoa(e.Line), position))
}

func (s *Goroutine) identity() (id, function, process string) { return s.ID, s.Func, s.Process }

func (s *Goroutine) callMethod(q methodCall) (*term, error) {
	var v any
	switch q.method {
	case "":
		v = stateVariables{s.Vars}.variable(q.first)
	case "events":
		v = int(s.Events)
	case "started":
		v = s.Events > 0
	case "ended":
		v = s.Ended
	case "latest":
		v = eventOrAbsent(s.Latest)
	case "next":
		v = eventOrAbsent(s.Next)
	case "at":
		v = s.Next.isAt(q.first)
	case "holds":
		v = slices.ContainsFunc(s.Holds, func(name string) bool { return slices.Contains(aliases(name), q.first) })
	case "within":
		v = s.innermost(q.first) != nil
	case "call":
		v = eventOrAbsent(s.innermost(q.first))
	case "did", "will":
		if _, err := kindNamed(q.first); err != nil {
			return nil, err
		} else if q.first == model.Closed {
			return nil, errNoPast
		}
		v = q.method == "did" && s.Latest.is(q.first, q.second) || q.method == "will" && s.Next.is(q.first, q.second)
	default:
		return nil, errNoPast
	}
	return constantOf(v), nil
}

func (s *Goroutine) innermost(function string) *Event {
	for i := range slices.Backward(s.Calls) {
		if s.Calls[i].isOn(function) {
			return &s.Calls[i]
		}
	}
	return nil
}

func eventOrAbsent(e *Event) any {
	if e == nil {
		return absent{}
	}
	return e
}

func (e *Event) field(name string) any {
	switch name {
	case "line":
		return e.Line
	case "value":
		return convert(e.Value)
	case "vars":
		return stateVariables{e.Vars}
	}
	return map[string]string{"id": e.ID, "goroutine": e.Goroutine, "kind": e.Kind, "name": e.Name, "object": e.Object, "file": e.File}[name]
}

// stateVariables are those of a [Goroutine] or an [Event].
type stateVariables struct{ all *captured.Value }

func (r stateVariables) variable(name string) any {
	if r.all == nil || r.all.Kind != captured.Record {
		return convert(r.all)
	}
	return convert(r.all.Child(name))
}
