// Package historytest writes the traces of made-up runs, for tests of what reads them.
//
// A test plays each goroutine's part in turn. The package keeps the Lamport
// times and each object's order as the runtime does, and checks nothing else.
package historytest

import (
	"encoding/binary"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Process is a trace that is being written.
type Process struct {
	Path string
	Main *Goroutine

	file                *recorder.File
	sites               recorder.Sites
	shared              recorder.Stream // for Write
	goroutines, objects uint64
}

// A Goroutine writes its own records.
type Goroutine struct {
	Number uint64

	process *Process
	stream  *recorder.Stream
	seq     uint64
	clock   clock.Lamport
	site    uint32
}

// An Object is what events act on. Raising its Order by hand loses events.
type Object struct {
	Number, Order uint64
	clock         clock.Lamport
}

// An Event is one that has been written, and can be a cause.
type Event struct {
	trace.Ref
	clock clock.Lamport
}

// Start begins a trace of program in the folder dir, with main's Start.
// header holds further fields, such as "pid=7".
func Start(t testing.TB, dir, program string, header ...string) *Process {
	t.Helper()
	paths, err := trace.List(dir)
	if err != nil {
		t.Fatal(err)
	}
	p := &Process{Path: filepath.Join(dir, "process-"+strconv.Itoa(len(paths)+1)+wire.TraceSuffix)}
	file, err := os.Create(p.Path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	header = append([]string{"arg=" + program, "pid=" + strconv.Itoa(len(paths)+1)}, header...)
	p.file, err = recorder.Create(file, header, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	p.Main = p.NewGoroutine()
	p.Main.Do(trace.Start, nil)
	return p
}

// Open opens the run at path until the test ends.
func Open(t testing.TB, path string) *history.Run {
	t.Helper()
	run, err := history.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { run.Close() })
	return run
}

// Site returns the number of a new site on that line of app/main.go.
func (p *Process) Site(line int, name, source string) uint32 {
	return p.sites.Number(p.file, site.Site{Package: "app", Function: "main", File: "main.go", Line: line, Name: name, Source: source}.Encode())
}

// NewGoroutine returns a goroutine that has no records and that no Go event names.
func (p *Process) NewGoroutine() *Goroutine {
	p.goroutines++
	return &Goroutine{Number: p.goroutines, process: p, stream: new(recorder.Stream)}
}

// Write writes r as it is.
func (p *Process) Write(r trace.Record) { p.shared.Write(p.file, &r) }

// At sets the site of g's later records.
func (g *Goroutine) At(site uint32) *Goroutine {
	g.site = site
	return g
}

// Note writes r at g's present.
func (g *Goroutine) Note(r trace.Record) {
	r.Goroutine, r.Seq, r.Lamport, r.Site = g.Number, g.seq, g.clock, g.site
	g.stream.Write(g.process.file, &r)
}

// Log writes r as g's next event, on o unless that is nil, and with the cause if one is given.
func (g *Goroutine) Log(r trace.Record, o *Object, cause ...Event) Event {
	for _, cause := range cause {
		r.Cause, g.clock = cause.Ref, max(g.clock, cause.clock)
	}
	g.clock++
	if o != nil {
		g.clock = max(g.clock, o.clock+1)
		o.Order, o.clock = o.Order+1, g.clock
		r.Object, r.Order = o.Number, o.Order
	}
	g.Note(r)
	g.seq++
	return Event{trace.Ref{Object: r.Object, Order: r.Order}, g.clock}
}

// Do is Log for an event that has only a kind.
func (g *Goroutine) Do(kind trace.Kind, o *Object, cause ...Event) Event {
	return g.Log(trace.Record{Kind: kind}, o, cause...)
}

// Observe logs a Default or an Err that looked at the objects.
func (g *Goroutine) Observe(kind trace.Kind, objects ...*Object) {
	var payload []byte
	for _, o := range objects {
		payload, g.clock = binary.AppendUvarint(payload, o.Number), max(g.clock, o.clock)
	}
	g.Log(trace.Record{Kind: kind, Payload: payload}, nil)
	for _, o := range objects {
		o.clock = g.clock
	}
}

// Announce logs a Go event, and returns the child before its Start.
func (g *Goroutine) Announce() *Goroutine {
	child := g.process.NewGoroutine()
	g.Log(trace.Record{Kind: trace.Go, Value: int64(child.Number)}, nil)
	child.clock, child.site = g.clock, g.site
	return child
}

// Go logs a Go event and its child's Start.
func (g *Goroutine) Go() *Goroutine {
	child := g.Announce()
	child.Do(trace.Start, nil)
	return child
}

// Declare declares an object: one that g made, or with [trace.Foreign], one that it touched first.
func (g *Goroutine) Declare(class trace.Class, capacity uint64, flags trace.Flags) *Object {
	g.process.objects++
	g.Note(trace.Record{Kind: trace.Declare, Flags: flags, Object: g.process.objects, Order: capacity, Value: int64(class)})
	return &Object{Number: g.process.objects, clock: g.clock}
}

// Touch declares an object that g is the first to use.
func (g *Goroutine) Touch(class trace.Class) *Object { return g.Declare(class, 0, trace.Foreign) }

// Make declares a channel and logs its Make.
func (g *Goroutine) Make(capacity uint64) *Object {
	channel := g.Declare(trace.ClassChannel, capacity, 0)
	g.Do(trace.Make, channel)
	return channel
}

// Hand logs both halves of an unbuffered send from g to receiver.
func (g *Goroutine) Hand(channel *Object, receiver *Goroutine) {
	send := g.Log(trace.Record{Kind: trace.Send, Flags: trace.Direct}, channel)
	g.clock = receiver.Do(trace.Recv, channel, send).clock
}

// Want returns an operation to block on. o may be nil.
func Want(kind trace.Kind, o *Object) trace.Want {
	if o == nil {
		return trace.Want{Kind: kind}
	}
	return trace.Want{Kind: kind, Object: o.Number}
}

// Block notes that g waits for any of wants.
func (g *Goroutine) Block(wants ...trace.Want) {
	payload, n := make([]byte, len(wants)*recorder.MaxWant), 0
	for _, want := range wants {
		n = recorder.PutWant(payload, n, want)
	}
	g.Note(trace.Record{Kind: trace.Block, Payload: payload[:n]})
}

// Update is the flag -update.
var Update = flag.Bool("update", false, "rewrite the files that tests compare with")

// Golden requires got to equal the file testdata/name, which -update rewrites.
func Golden(t testing.TB, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *Update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified(path, "got", string(want), got); diff != "" {
		t.Errorf("the output differs; -update accepts it:\n%s", diff)
	}
}
