package readout

import (
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// unnamedBudget is maxBudget for a variable that the request does not name.
	unnamedBudget = 200
	// maxScopes bounds the scopes whose operations were never reached, as after a panic.
	maxScopes = 16
	// neverStill stands for a value when the barrier cannot stop the program: a goroutine may be spinning until the reader goes on.
	neverStill = `{"$deep":"another goroutine kept running"}`
)

// An operationReader writes the variables that each goroutine shows at each of its operations, and each message.
type operationReader struct {
	*writer
	request valuefile.Request
	barrier quiesce.Barrier // never waited for with the mutex held

	goroutines map[uint64]*readGoroutine
	layouts    map[string]*layout
	hasEvents  map[site.Text]bool // the sites that have led to an event
	pending    []message          // that have references, and have yet to be read
	// unclaimed has the messages of libraries that are in transit. Only those that the user's code receives are read.
	unclaimed map[trace.Ref]message
}

// A readGoroutine is what an operationReader keeps of one.
type readGoroutine struct {
	quiesce.Goroutine
	at         site.Text         // of its latest arrival
	shown      *layout           // there
	scopes     []scope           // whose operations it has yet to reach
	latest     map[string]string // the value of each name, as last written
	sending    message           // from a library, until its send is logged
	inCondWait bool
	ended      bool
}

// A scope is the variables at a site. They are read before the operation's
// operands are evaluated, which may have events of their own.
type scope struct {
	at     site.Text
	layout *layout
	values []string
}

// A layout is the names at a site.
type layout struct {
	number uint64
	wanted []variable
}

type variable struct {
	word, name    string // the word begins with & if the variable is shown by its address
	index, budget int
}

type message struct {
	send  valuefile.Event
	value reflect.Value
}

func newOperationReader(w *writer, request valuefile.Request) *operationReader {
	w.room = valuefile.MaxBytes
	return &operationReader{
		writer: w, request: request,
		barrier:    quiesce.Barrier{Patience: quiesce.Patience{Syscall: 20 * time.Millisecond, Computing: 1600 * time.Millisecond}},
		goroutines: map[uint64]*readGoroutine{}, layouts: map[string]*layout{"": {}}, hasEvents: map[site.Text]bool{}, unclaimed: map[trace.Ref]message{},
	}
}

func (r *operationReader) stateOf(g *goroutine.G) *readGoroutine {
	state := r.goroutines[g.Number]
	if state == nil {
		state = &readGoroutine{latest: map[string]string{}}
		r.goroutines[g.Number] = state
	}
	return state
}

func (r *operationReader) layoutOf(names string) *layout {
	l := r.layouts[names]
	if l != nil {
		return l
	}
	l = &layout{number: uint64(len(r.layouts))}
	shown, _, _ := strings.Cut(names, "=") // what follows has no values
	for i, word := range strings.Fields(shown) {
		if name := strings.TrimPrefix(word, "&"); slices.Contains(r.request.Variables, name) {
			l.wanted = append(l.wanted, variable{word, name, i, maxBudget})
		} else if r.request.AllVariables {
			l.wanted = append(l.wanted, variable{word, name, i, unnamedBudget})
		}
	}
	r.layouts[names] = l
	r.writeLine(valuefile.LayoutLine, []uint64{l.number}, shown)
	return l
}

// stop reports whether all others have come to rest. The caller must unlock the barrier.
func (r *operationReader) stop(g *goroutine.G, state *readGoroutine) bool {
	r.barrier.Arrive(&state.Goroutine)
	r.barrier.Lock()
	return r.barrier.Stop(g.Bubble != 0)
}

// Variables implements [goroutine.Observer].
func (r *operationReader) Variables(g *goroutine.G, at site.Text, names string, values []any) {
	r.mutex.Lock()
	state, s := r.stateOf(g), scope{at: at, layout: r.layoutOf(names)}
	r.mutex.Unlock()
	// Even if g stops nobody it must depart: while it waited for the mutex, another reader may have taken it for blocked.
	defer r.barrier.Depart(&state.Goroutine, g.ID)
	still := true
	if slices.ContainsFunc(s.layout.wanted, func(v variable) bool { return !v.isShallow(values) }) {
		still = r.stop(g, state)
		defer r.barrier.Unlock()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, v := range s.layout.wanted {
		text := neverStill
		if still {
			record := r.encoder(v.budget, true).Variables(v.word, values[v.index:v.index+1])
			text = string(record[len(`{"":`)+len(v.name) : len(record)-len(`}`)])
		}
		s.values = append(s.values, text)
	}
	if len(state.scopes) == maxScopes {
		state.scopes = state.scopes[1:]
	}
	state.scopes = append(state.scopes, s)
}

// Arrive implements [goroutine.Observer].
func (r *operationReader) Arrive(g *goroutine.G, at site.Text) {
	r.mutex.Lock()
	state, hasEvents := r.stateOf(g), r.hasEvents[at]
	state.at = at
	for i, s := range slices.Backward(state.scopes) {
		if s.at == at {
			state.scopes, state.shown = state.scopes[:i], s.layout
			r.writeState(g, state, s.values)
			break
		}
	}
	r.mutex.Unlock()
	// Some sites, such as a call of a context's Done, have no event and so no Depart.
	if hasEvents {
		r.barrier.Arrive(&state.Goroutine)
	} else {
		r.barrier.Depart(&state.Goroutine, g.ID)
	}
}

// writeState empties those of values that have not changed.
func (r *operationReader) writeState(g *goroutine.G, state *readGoroutine, values []string) {
	for i, v := range state.shown.wanted {
		if values[i] == state.latest[v.name] {
			values[i] = ""
		} else if values[i] != "" {
			state.latest[v.name] = values[i]
		}
	}
	r.writeLine(valuefile.StateLine, []uint64{g.Number, g.Seq, state.shown.number}, values...)
}

// Sending implements [goroutine.Observer].
func (r *operationReader) Sending(g *goroutine.G, kind reflect.Type, sent unsafe.Pointer) {
	if !r.request.Messages {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	m := message{valuefile.Event{Goroutine: g.Number, Seq: g.Seq}, copyMessage(kind, sent)}
	if state := r.stateOf(g); state.at.InLibrary() {
		state.sending = m
	} else {
		r.readMessage(m)
	}
}

func (r *operationReader) readMessage(m message) {
	if isShallow(m.value) {
		r.writeMessage(m, true)
	} else {
		r.pending = append(r.pending, m) // until either party departs
	}
}

// followLibraryMessage keeps a library's message from its send to its receive.
func (r *operationReader) followLibraryMessage(state *readGoroutine, event *trace.Record) {
	if state.sending.value.IsValid() {
		r.unclaimed[trace.Ref{Object: event.Object, Order: event.Order}], state.sending = state.sending, message{}
	} else if m, found := r.unclaimed[event.Cause]; found && event.Kind == trace.Recv {
		delete(r.unclaimed, event.Cause)
		if !goroutine.Origin(event.Site).Library {
			r.readMessage(m)
		}
	}
}

func (r *operationReader) writeMessage(m message, still bool) {
	text := neverStill
	if still {
		text = string(r.encoder(maxBudget, true).Message(m.value))
	}
	r.writeLine(valuefile.MessageLine, []uint64{m.send.Goroutine, m.send.Seq}, text)
}

// Logged implements [goroutine.Observer].
func (r *operationReader) Logged(g *goroutine.G, o *object.Object, event trace.Record) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	state, kind := r.stateOf(g), event.Kind
	r.hasEvents[state.at], state.ended = true, kind == trace.End || kind == trace.TestEnd
	r.followLibraryMessage(state, &event)
	// Cond.Wait is four events, between which the program's code does not run.
	state.inCondWait = kind == trace.CondWait || state.inCondWait && (kind == trace.Unlock || kind == trace.RUnlock || kind == trace.CondWake)
	if !state.inCondWait {
		state.shown = nil
	} else if state.shown != nil {
		r.writeState(g, state, make([]string, len(state.shown.wanted)))
	}
	r.noteUse(o, valuefile.Event{Goroutine: g.Number, Seq: event.Seq})
}

// Waiting implements [goroutine.Observer].
func (r *operationReader) Waiting(g *goroutine.G, _ uint32, _ []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.barrier.Arrive(&r.stateOf(g).Goroutine)
}

// Depart implements [goroutine.Observer]. A message is read here, before its sender or its receiver can change it.
func (r *operationReader) Depart(g *goroutine.G) {
	r.mutex.Lock()
	state, unread := r.stateOf(g), len(r.pending) > 0
	if state.ended {
		delete(r.goroutines, g.Number)
	}
	r.mutex.Unlock()
	if unread {
		r.readPending(g, state)
	}
	switch {
	case state.ended:
		r.barrier.Forget(&state.Goroutine)
	case state.inCondWait:
		r.barrier.Arrive(&state.Goroutine)
	default:
		r.barrier.Depart(&state.Goroutine, g.ID)
	}
}

func (r *operationReader) readPending(g *goroutine.G, state *readGoroutine) {
	still := r.stop(g, state)
	defer r.barrier.Unlock()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, m := range r.pending {
		r.writeMessage(m, still)
	}
	r.pending = nil
}

// isShallow reports whether the variable, which is among values, can be read while the program runs.
func (v variable) isShallow(values []any) bool {
	value := reflect.ValueOf(values[v.index])
	if v.word == v.name {
		return isShallow(value)
	}
	kind := value.Elem().Kind() // another goroutine may be writing it, so only a single word will do
	return reflect.Bool <= kind && kind <= reflect.Float64 || kind == reflect.Chan
}

// isShallow reports whether v has nothing behind a reference.
func isShallow(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		return v.IsNil()
	case reflect.Interface:
		return isShallow(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if !isShallow(v.Field(i)) {
				return false
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			if !isShallow(v.Index(i)) {
				return false
			}
		}
	}
	return true
}
