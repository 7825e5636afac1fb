// Package goroutine keeps each goroutine's clock and color, and logs its events.
// Start with [G], which [Current] finds and [G.Log] writes for.
package goroutine

import (
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/logging/trace"
)

// A G is the runtime's record of a goroutine. It is used by that goroutine,
// or, while the goroutine is parked, by the one peer that has claimed it.
// That is why it has no lock: the claim and its release order the two.
//
// Go reuses its goroutine structures, and a G stays with its structure, so a
// new goroutine inherits the room that its predecessor had in the trace.
//
// What every event writes lies together, from the end of Life to the start of the stream, since each
// cache line of that may have to come from another processor. The padding also aligns the allocation.
type G struct {
	// Parking is package channel's means of waiting, kept here for reuse.
	Parking any
	scratch []byte
	// Finalizer is the one that the goroutine runs, from before it is adopted.
	Finalizer *Finalizer
	// Edge is package edge's state, which a goroutine has from before it is adopted too.
	Edge unsafe.Pointer
	_    [8]byte
	Life
	stopwatch stopwatch
	stream    recorder.Stream
	small     [2 * recorder.MaxWant]byte // the first scratch
}

// Life is the part of a G that starts afresh with each goroutine.
type Life struct {
	ID         uint64 // Go's own; 0 while no goroutine has this G
	Number     uint64
	Finalizers uint64         // how many it has set
	Bubble     uint64         // the testing/synctest bubble, or 0
	Watcher    Watcher        // set by a controller
	Node       unsafe.Pointer // package snapshotter's
	Vectors    unsafe.Pointer // package vectors'
	Interval   logging.Interval
	Loops      uint64 // how many it has entered; package loops'

	Seq     uint64
	Clock   clock.Lamport
	Color   uint64
	Sent    uint64 // messages
	Blocked bool   // the latest record is a Block
	waits   uint16 // counts up to waitsWithCallers
	// Inside says that it does the work of a recorded operation, which a replay leaves out. That work must log nothing.
	Inside bool
	spawns uint32
	// Cause is the number of the user's site that started the goroutine, directly or through libraries, or 0. See [Call].
	Cause uint32
}

// A Watcher is told of each event of one goroutine, with the event's object still locked.
type Watcher interface {
	Logged(r trace.Record, o *object.Object)
}

var (
	output  *recorder.File // nil if nothing is recorded
	objects race.Uint64    // the number of the latest
	era     race.Uint64
	began   = monotonic.Now() - 1
)

// RecordTo sends all later records to file. It must be called before the first.
func RecordTo(file *recorder.File) { output = file }

// Now returns the nanoseconds since the process began. It is never 0.
//
//go:norace
func Now() int64 { return monotonic.Now() - began }

// NextEra notes that a sleep or a timer has ended. See [trace.Record.Era].
func NextEra() { era.Add(1) }

// Era returns the present one.
func Era() uint64 { return era.Load() }

// IsRecording reports whether the process has a trace.
func IsRecording() bool { return output != nil }

// timeEvery is how many events of a goroutine that never blocks lie between two with a time.
const timeEvery = 64

// Log stamps r as g's next event, and as the next of o unless o is nil, and writes it. o must be locked.
// The clock and the color flow both ways between goroutine and object.
//
//go:norace
func (g *G) Log(o *object.Object, r *trace.Record) {
	for _, observer := range Observers {
		observer.Logging(g, o, *r)
	}
	if o == nil {
		g.Clock++
	} else {
		g.Clock, g.Color = g.Clock.Next(o.Clock), max(g.Color, o.Color)
		o.Clock, o.Color = g.Clock, g.Color
		o.Order++
		r.Object, r.Order = o.Number, o.Order
	}
	if g.Blocked || g.Seq%timeEvery == 0 {
		r.Time, g.Blocked = g.stopwatch.now(), false
	}
	g.stamp(r)
	g.stream.Write(output, r)
	g.Seq++
	for _, observer := range Observers {
		observer.Logged(g, o, *r)
	}
	if g.Watcher != nil {
		g.Watcher.Logged(*r, o)
	}
}

// Follow makes g's next event come after the one that left stamp.
//
//go:norace
func (g *G) Follow(stamp object.Stamp) {
	g.Clock, g.Color = max(g.Clock, stamp.Clock), max(g.Color, stamp.Color)
}

// Note writes r at g's present, without making it an event.
//
//go:norace
func (g *G) Note(r *trace.Record) {
	g.stamp(r)
	g.stream.Write(output, r)
}

// NoteIn is [G.Note] for something that began in an era, since which g has written no record.
//
//go:norace
func (g *G) NoteIn(began uint64, r *trace.Record) {
	g.stamp(r)
	r.Era = began
	g.stream.Write(output, r)
}

//go:norace
func (g *G) stamp(r *trace.Record) {
	r.Goroutine, r.Seq, r.Lamport, r.Color, r.Era = g.Number, g.Seq, g.Clock, g.Color, era.Load()
	r.Epoch = epoch.Load()
}

// Declare implements [object.Declarer].
//
//go:norace
func (g *G) Declare(o *object.Object, d object.Declaration) {
	o.Number, o.Clock, o.Class, o.Made = objects.Add(1), g.Clock, d.Class, d.Made
	o.Capacity = uint32(min(uint64(d.Capacity), 1<<32-1))
	r := trace.Record{Kind: trace.Declare, Site: Site(d.Site), Object: o.Number, Order: uint64(d.Capacity), Value: int64(d.Class)}
	if !d.Made {
		r.Flags = trace.Foreign
	}
	g.Note(&r)
	for _, observer := range Observers {
		observer.Declared(g, o, d.Site)
	}
}

// Block notes that g is about to wait for the wants in payload; see [recorder.PutWant].
// No code runs at a fatal deadlock, so it must be called before g parks.
//
//go:norace
func (g *G) Block(at uint32, payload []byte, value int64) {
	g.beforeWait(at)
	g.block(at, payload, value)
}

//go:norace
func (g *G) block(at uint32, payload []byte, value int64) {
	g.Note(&trace.Record{Kind: trace.Block, Site: at, Time: g.stopwatch.now(), Payload: payload, Value: value})
	g.Blocked = true
	for _, observer := range Observers {
		observer.Waiting(g, at, payload)
	}
}
