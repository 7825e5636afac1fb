package diagram

import (
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// Limits on the program's text, in characters.
const (
	maxName   = 120
	maxSource = 400
)

// Name returns a name from the program as folds and shapes have it.
func Name(name string) string { return display.Clip(name, maxName) }

// A Shape is what many events have in common. A run has few, so a reader can hold
// them all, and say which events it wants by their shapes. Its text is clean.
type Shape struct {
	Kind     string   `json:"kind"`
	Category string   `json:"category"`         // channel, network, goroutine, lock, sync, time, test, call, library, wait or other
	Label    string   `json:"label"`            // such as "send jobs"
	Object   string   `json:"object,omitempty"` // its name
	Made     string   `json:"made,omitempty"`   // where the object was made or first used
	Hue      int      `json:"hue"`              // counts from 1 the sorts of channel and connection
	Pos      string   `json:"pos,omitempty"`
	Function string   `json:"function,omitempty"`
	Source   string   `json:"source,omitempty"`
	Remarks  []string `json:"remarks,omitempty"`
	Alarm    bool     `json:"alarm,omitempty"`  // it panicked or failed, a fault struck it, or it is stuck in a finding
	Doubt    bool     `json:"doubt,omitempty"`  // its other party is uninstrumented, in doubt or lost
	Open     bool     `json:"open,omitempty"`   // it sent a value that nobody received
	Logged   bool     `json:"logged,omitempty"` // the trace holds the value that it received
	Count    int      `json:"count"`

	// An event in a library has the Pos of the user's call that led to it, if one did.
	Callee      string `json:"callee,omitempty"` // what that called
	Inner       string `json:"inner,omitempty"`  // the library's own line
	InnerSource string `json:"innerSource,omitempty"`
	Folded      bool   `json:"folded,omitempty"` // it is shown only where a lens unfolds it
	Call        int32  `json:"call,omitempty"`   // or else as this shape, since it stands for its call

	key      shapeKey
	position string // in full
}

type shapeKey struct {
	process *history.Process
	site    *trace.Site
	family  *family // of its object; the zero family if it has none
	kind    trace.Kind
	flags   trace.Flags
	marks   shapeMarks
	fault   history.Fault
	state   history.EndState // of a wait
	call    int32            // as Shape.Call
}

type shapeMarks uint8

const (
	lost shapeMarks = 1 << iota
	failed
	unreceived
	logged
	withheld
	folded
	wholeCall
)

// A family is the objects that one statement made, or that go by one name where they are first used.
type family struct {
	site  *trace.Site
	name  string
	class trace.Class
}

func (b *builder) shapeOf(key shapeKey) int32 {
	if key.marks&wholeCall != 0 {
		key.site = b.callSite(key.site)
	}
	number, known := b.shapes[key]
	if !known {
		number = int32(len(b.Shapes))
		b.shapes[key], b.Shapes = number, append(b.Shapes, b.newShape(key))
	}
	b.Shapes[number].Count++
	return number
}

// callSite returns one site for all those under a call of the user's, whichever of them a call ends at.
func (b *builder) callSite(site *trace.Site) *trace.Site {
	call := [2]string{history.Position(site), site.Callee}
	if b.calls[call] == nil {
		b.calls[call] = site
	}
	return b.calls[call]
}

func (b *builder) newShape(key shapeKey) Shape {
	s := Shape{
		Kind: key.kind.String(), Category: categoryOf(key.kind), key: key, position: history.Position(key.site),
		Pos: b.names.Position(key.site), Function: Name(key.site.Function), Source: display.Clip(b.lines.Of(key.process, key.site), maxSource),
		Logged: key.marks&logged != 0, Open: key.marks&unreceived != 0, Alarm: key.flags&trace.Panicked != 0 || key.marks&failed != 0,
	}
	f := key.family
	if f.site != nil && f.class != trace.ClassTests {
		s.Object, s.Made = Name(f.name), b.names.Position(f.site)
	}
	s.Folded, s.Call = key.marks&folded != 0, key.call
	if key.marks&wholeCall != 0 {
		s.Kind, s.Category, s.Label = CategoryLibrary, CategoryLibrary, b.names.Callee(key.site)
		return s
	}
	if key.site.Inner != nil {
		s.Callee, s.Inner, s.InnerSource = b.names.Callee(key.site), b.names.Inner(key.site), display.Clip(key.site.Inner.Source, maxSource)
	}
	switch {
	case key.kind == trace.Block:
		s.Kind, s.Label = "waiting", key.state.String()
		if key.site.Inner != nil && key.site.HasUserFrame() {
			s.Label += " in " + s.Callee
		} else if s.Object != "" {
			s.Label += " on " + s.Object
		}
		s.Remarks = []string{stateRemarks[key.state]}
		return s
	case (key.kind == trace.Go || key.kind == trace.Mark || s.Category == "call") && key.site.Name != "":
		s.Label = s.Kind + " " + Name(key.site.Name)
	default:
		s.Label = strings.TrimSpace(key.kind.Action(key.site.Operation) + " " + s.Object)
	}
	if key.fault.Kind() != 0 {
		s.Remarks = append(s.Remarks, "the search struck this "+s.Label+": "+display.Fault(key.fault))
		s.Alarm, s.Label = true, key.fault.String()
	}
	s.remark(key, f.class == trace.ClassTimer)
	return s
}

// giveHues numbers the sorts of channel and connection. The user's come first, since the colors repeat after a few.
func (b *builder) giveHues() {
	hues := map[[2]string]int{}
	for _, folded := range []bool{false, true} {
		for i := range b.Shapes {
			s := &b.Shapes[i]
			if s.Folded != folded || s.Category != "channel" && s.Category != "network" {
				continue
			}
			// Sites are told apart by their text, so that the processes of one program share their hues.
			sort := [2]string{s.Object, s.Made}
			if hues[sort] == 0 && s.key.family.site != nil {
				hues[sort] = len(hues) + 1
			}
			s.Hue = hues[sort]
		}
	}
}

var stateRemarks = map[history.EndState]string{
	history.Blocked:  "it still waited here when the trace ended",
	history.Wakeable: "it still waited here, and a timer or uninstrumented code might have woken it",
	history.Sleeping: "it was asleep when the trace ended",
	history.Released: "what it waited for had become possible when the trace ended",
}

func (s *Shape) remark(key shapeKey, onTimer bool) {
	add := func(text string, applies bool) {
		if applies {
			s.Remarks = append(s.Remarks, text)
		}
	}
	foreign := key.flags&trace.Foreign != 0
	add("the other side had closed it", key.flags&trace.Closed != 0)
	add("the deadline had passed", key.flags&trace.Expired != 0)
	add("it panicked", key.flags&trace.Panicked != 0)
	add("it failed", key.marks&failed != 0)
	add("nobody received it", s.Open)
	add("the logging policy picked its message, whose value could not be kept", key.marks&withheld != 0)
	add("it came from its timer", foreign && onTimer)
	add("the other party is uninstrumented code, or is not in this run", foreign && !onTimer)
	add("its pairing is unsure, since uninstrumented code also uses the channel", key.flags&trace.Unsure != 0)
	add("its cause is missing from the trace", key.marks&lost != 0)
	s.Doubt = foreign && !onTimer || key.flags&trace.Unsure != 0 || key.marks&lost != 0
}

func categoryOf(kind trace.Kind) string {
	switch kind {
	case trace.Make, trace.Send, trace.Recv, trace.Close, trace.Default, trace.Len:
		return "channel"
	case trace.Start, trace.End, trace.Go, trace.Quit:
		return "goroutine"
	case trace.Lock, trace.Unlock, trace.RLock, trace.RUnlock, trace.Busy:
		return "lock"
	case trace.Add, trace.Done, trace.Wait, trace.CondWait, trace.CondWake, trace.Signal, trace.Broadcast,
		trace.Once, trace.OnceDone, trace.Load, trace.Store, trace.Put, trace.Get:
		return "sync"
	case trace.Now, trace.Sleep, trace.Arm, trace.Stop, trace.Context, trace.Cancel, trace.Err:
		return "time"
	case trace.Parallel, trace.Resume, trace.Join, trace.TestEnd:
		return "test"
	case trace.Call, trace.Return:
		return "call"
	case trace.Block:
		return "wait"
	}
	if kind.IsNetwork() || kind.IsPipe() {
		return "network"
	}
	return "other"
}
