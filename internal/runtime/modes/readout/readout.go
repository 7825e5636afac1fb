// Package readout writes, in a replay, the variables that each goroutine shows
// at each of its operations, and the value of each message. Package values reads them.
//
// The output is lines of fields that tabs separate. Goroutines and events are named as in the recording.
//
//	n  3  id &total         names number 3, as for rt.With
//	s  2  17  3  4  990     goroutine 2 comes to its event 17 with names 3, and these values for those that are wanted
//	m  2  17  {"Amount":5}  that event sent this
//	c  7  1  4              channel 7 of this replay is the object of goroutine 1's event 4
//	f                       the output is full
//
// Values are JSON with their types, as in package value. An empty one is the same as when the goroutine last showed that name.
// Each line is written at once, since a replay may end at any moment.
//
// Like package recall, this one lets the race detector see its locks.
package readout

import (
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/valuejson"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// About how many values are written of one variable or message.
	namedBudget, otherBudget = 10_000, 200
	// maxAside bounds the showings whose operations were never reached, as after a panic.
	maxAside = 16
)

// A writer is the observer that reads the values.
type writer struct {
	goroutine.NopObserver
	Request
	file *os.File

	floor   sync.Mutex   // held while something behind a reference is read; see quiet.go
	running atomic.Int64 // how many actors are busy

	mutex    sync.Mutex // guards the rest, and the actors
	actors   map[uint64]*actor
	layouts  map[string]*layout
	eventful map[site.Text]bool // the sites that have led to an event
	objects  []use              // by their numbers in this process
	pending  []message          // that have references, and have yet to be read
	line     []byte
	written  int
}

// An actor is a goroutine.
type actor struct {
	goID    uint64
	busy    bool // it may be running the program's own code
	ended   bool
	at      site.Text
	aside   []showing
	latest  map[string]string // the value of each name, as last written
	shown   *layout           // at its latest arrival
	waiting bool              // it is inside Cond.Wait
}

// A showing is the variables at a site. They are read before the operation's
// operands are evaluated, which may have events of their own.
type showing struct {
	at     site.Text
	layout *layout
	values []string
}

// A layout is the names at a site.
type layout struct {
	number int
	wanted []variable
}

type variable struct {
	word, name    string
	index, budget int
}

// A use is an event of an object.
type use struct {
	goroutine, seq uint64
	written        bool
}

// A message is a shallow copy of one.
type message struct {
	goroutine, seq uint64
	value          reflect.Value
}

// New returns the hooks that make a replaying program write values if the job asks for that.
func New(asked job.Values, warn func(string)) gate.Hooks {
	path, request := asked.File, asked.Request
	if path == "" {
		return gate.Hooks{}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		warn("cannot read values: " + err.Error())
		return gate.Hooks{}
	}
	w := &writer{
		Request: ParseRequest(request), file: file,
		actors: map[uint64]*actor{}, layouts: map[string]*layout{}, eventful: map[site.Text]bool{},
	}
	w.layoutOf("") // its line shows that the program has understood
	return gate.Hooks{Observers: []goroutine.Observer{w}}
}

func (w *writer) actorOf(g *goroutine.G) *actor {
	a := w.actors[g.Number]
	if a == nil {
		a = &actor{goID: g.ID}
		w.actors[g.Number] = a
	}
	return a
}

func (w *writer) layoutOf(names string) *layout {
	l := w.layouts[names]
	if l != nil {
		return l
	}
	l = &layout{number: len(w.layouts)}
	named := Request{Variables: w.Request.Variables}
	shown, _, _ := strings.Cut(names, "=") // what follows has no values
	for i, word := range strings.Fields(shown) {
		if name := strings.TrimPrefix(word, "&"); named.Reads(name) {
			l.wanted = append(l.wanted, variable{word, name, i, namedBudget})
		} else if w.AllVariables {
			l.wanted = append(l.wanted, variable{word, name, i, otherBudget})
		}
	}
	w.layouts[names] = l
	w.begin(NamesLine, uint64(l.number))
	w.field(shown)
	w.end()
	return l
}

// Variables implements [goroutine.Observer].
func (w *writer) Variables(g *goroutine.G, at site.Text, names string, values []any) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	a, s := w.actorOf(g), showing{at: at, layout: w.layoutOf(names)}
	shallow := true
	for _, v := range s.layout.wanted {
		shallow = shallow && isShallow(reflect.ValueOf(values[v.index]), v.word != v.name)
	}
	quiet := true
	if !shallow {
		quiet = w.takeFloor(g, a)
		defer w.leaveFloor(a)
	}
	for _, v := range s.layout.wanted {
		if !quiet {
			s.values = append(s.values, neverQuiet)
			continue
		}
		deep := valuejson.Deep{Channel: w.nameChannel, Budget: v.budget, Typed: true}
		record := deep.Variables(v.word, values[v.index:v.index+1])
		s.values = append(s.values, string(record[len(`{"":`)+len(v.name):len(record)-len(`}`)]))
	}
	if len(a.aside) == maxAside {
		a.aside = a.aside[1:]
	}
	a.aside = append(a.aside, s)
}

// Arrive implements [goroutine.Observer].
func (w *writer) Arrive(g *goroutine.G, at site.Text) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	a := w.actorOf(g)
	// Some sites, such as a call of a context's Done, have no event and so no Depart.
	a.at = at
	if w.eventful[at] {
		w.setBusy(a, false)
	}
	for i := len(a.aside) - 1; i >= 0; i-- {
		if s := a.aside[i]; s.at == at {
			a.aside, a.shown = a.aside[:i], s.layout
			w.writeState(g, a, s.values)
			return
		}
	}
}

// writeState takes nil for values that have not changed.
func (w *writer) writeState(g *goroutine.G, a *actor, values []string) {
	w.begin(StateLine, g.Number, g.Seq, uint64(a.shown.number))
	for i, v := range a.shown.wanted {
		if values == nil || a.latest[v.name] == values[i] {
			w.field("")
			continue
		}
		if a.latest == nil {
			a.latest = map[string]string{}
		}
		a.latest[v.name] = values[i]
		w.field(values[i])
	}
	w.end()
}

// Sending implements [goroutine.Observer].
func (w *writer) Sending(g *goroutine.G, kind reflect.Type, sent unsafe.Pointer) {
	if !w.Messages {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	m := message{g.Number, g.Seq, reflect.New(kind).Elem()}
	m.value.Set(reflect.NewAt(kind, sent).Elem())
	if isShallow(m.value, false) {
		w.writeMessage(m, true)
	} else {
		w.pending = append(w.pending, m) // until either party departs
	}
}

func (w *writer) writeMessage(m message, quiet bool) {
	text := neverQuiet
	if quiet {
		text = string((&valuejson.Deep{Channel: w.nameChannel, Budget: namedBudget, Typed: true}).Message(m.value))
	}
	w.begin(MessageLine, m.goroutine, m.seq)
	w.field(text)
	w.end()
}

// Logged implements [goroutine.Observer].
func (w *writer) Logged(g *goroutine.G, o *object.Object, event trace.Record) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	a := w.actorOf(g)
	w.eventful[a.at], a.ended = true, event.Kind == trace.End || event.Kind == trace.TestEnd
	// Cond.Wait is four events, between which the program's code does not run.
	a.waiting = event.Kind == trace.CondWait || a.waiting && (event.Kind == trace.Unlock || event.Kind == trace.RUnlock || event.Kind == trace.CondWake)
	if !a.waiting {
		a.shown = nil
	} else if a.shown != nil {
		w.writeState(g, a, nil)
	}
	if o != nil {
		if grow := int(o.Number) + 1 - len(w.objects); grow > 0 {
			w.objects = append(w.objects, make([]use, grow)...)
		}
		if w.objects[o.Number].goroutine == 0 {
			w.objects[o.Number] = use{goroutine: g.Number, seq: event.Seq}
		}
	}
}

func (w *writer) nameChannel(p unsafe.Pointer) uint64 {
	number := channel.Number(p)
	if number >= uint64(len(w.objects)) || w.objects[number].goroutine == 0 {
		return 0
	}
	if first := &w.objects[number]; !first.written {
		first.written = true
		w.begin(ChannelLine, number, first.goroutine, first.seq)
		w.end()
	}
	return number
}

func (w *writer) begin(letter byte, numbers ...uint64) {
	w.line = append(w.line[:0], letter)
	for _, number := range numbers {
		w.line = strconv.AppendUint(append(w.line, '\t'), number, 10)
	}
}

func (w *writer) field(text string) { w.line = append(append(w.line, '\t'), text...) }

// end writes the line. If it cannot, the rest of the replay is of no use.
func (w *writer) end() {
	const gaveUp = 125
	w.written += len(w.line) + 1
	if w.written > MaxBytes {
		w.begin(FullLine)
	}
	if _, err := w.file.Write(append(w.line, '\n')); err != nil || w.written > MaxBytes {
		syscall.Exit(gaveUp)
	}
}
