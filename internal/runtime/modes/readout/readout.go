// Package readout reads, in a replay, the values that a recording must not: those behind
// references. It writes the lines of package valuefile, which the tool's package readout parses.
//
// It reads either at every operation (operations.go), stopping the others wherever they happen
// to be, or at the cuts of snapshots (cuts.go), holding each goroutine at its part of the cut.
//
// Unlike the rest of the runtime, this package lets the race detector see its
// locks: they order what the program wrote before the reading.
package readout

import (
	"io"
	"math"
	"os"
	"reflect"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
)

// New returns the hooks that make a replay write the values that its job asks for.
func New(asked job.Values) (gate.Hooks, error) {
	file, err := os.OpenFile(asked.File, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return gate.Hooks{}, err
	}
	if asked.Plan == "" {
		return gate.Hooks{Observers: []goroutine.Observer{newOperationReader(newWriter(file), asked.Request)}}, nil
	}
	plan, err := os.ReadFile(asked.Plan)
	if err != nil {
		return gate.Hooks{}, err
	}
	r := newCutReader(newWriter(file), string(plan))
	return gate.Hooks{Observers: []goroutine.Observer{r}, HoldsUp: true, Start: []func(){r.watch}}, nil
}

// maxBudget is about how many values are written of one variable or message, at most.
const maxBudget = 10_000

// A writer is what both readers are built on.
type writer struct {
	goroutine.NopObserver
	mutex   sync.Mutex // guards the writer and its reader
	out     io.Writer
	room    int // how many more bytes out may get
	exit    func(status int)
	line    []byte
	objects []firstUse // by their numbers in this process
}

// A firstUse is the event by which the recording's number for an object can be found.
type firstUse struct {
	valuefile.Event
	written bool
}

func newWriter(out io.Writer) *writer {
	w := &writer{out: out, room: math.MaxInt, exit: syscall.Exit}
	w.writeLine(valuefile.LayoutLine, []uint64{0}, "")
	return w
}

// writeLine ends the process if it cannot write, since the rest of the replay is then of no use.
func (w *writer) writeLine(letter byte, numbers []uint64, fields ...string) {
	w.line = append(w.line[:0], letter)
	for _, number := range numbers {
		w.line = strconv.AppendUint(append(w.line, '\t'), number, 10)
	}
	for _, field := range fields {
		w.line = append(append(w.line, '\t'), field...)
	}
	w.room -= len(w.line) + 1
	if w.room < 0 {
		w.line = append(w.line[:0], valuefile.FullLine)
	}
	if _, err := w.out.Write(append(w.line, '\n')); err != nil || w.room < 0 {
		w.exit(job.FailureStatus)
	}
}

// noteUse is told of each event. o may be nil.
func (w *writer) noteUse(o *object.Object, event valuefile.Event) {
	if o == nil {
		return
	}
	w.objects = race.Extend(w.objects, o.Number)
	if w.objects[o.Number].Goroutine == 0 {
		w.objects[o.Number].Event = event
	}
}

// nameChannel returns the number by which a value names a channel, or 0 for one that has had no event.
func (w *writer) nameChannel(p unsafe.Pointer) uint64 {
	number := channel.Number(p)
	if number >= uint64(len(w.objects)) || w.objects[number].Goroutine == 0 {
		return 0
	}
	if first := &w.objects[number]; !first.written {
		first.written = true
		w.writeLine(valuefile.ChannelLine, []uint64{number, first.Goroutine, first.Seq})
	}
	return number
}

func (w *writer) encoder(budget int, typed bool) *valuejson.Deep {
	return &valuejson.Deep{Channel: w.nameChannel, Budget: budget, Typed: typed}
}

// copyMessage returns a shallow copy, in the heap, of the value of a type at p.
func copyMessage(kind reflect.Type, p unsafe.Pointer) reflect.Value {
	message := reflect.New(kind).Elem()
	message.Set(reflect.NewAt(kind, p).Elem())
	return message
}
