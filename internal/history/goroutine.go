package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/ddgen/ddgen/logging/trace"
)

// A Goroutine is all that is known of one without a walk.
type Goroutine struct {
	Process *Process
	Index   int         // in Run.Goroutines, and its key in vector clocks
	Origin  Origin      // what started it
	Parent  *Goroutine  // for Spawned, and for Adopted if it is known
	Site    *trace.Site // where it was started, or first seen if Adopted; never nil
	GoID    int64       // Go's own id, as in a stack dump, or 0
	Failed  bool        // it ran a test that ended in failure
	Events  uint64      // how many it has
	Last    Ref         // its last event, if it has any
	Block   *Block      // what it noted that it waits for, if nothing followed

	number    uint64      // in the trace
	place     uint32      // in Process.Goroutines
	count     uint32      // among the goroutines that are named after the same thing
	spawn     uint64      // the Seq of its parent's Go event
	timer     uint64      // the object that started it
	label     string      // a test's name, or the uninstrumented function that started it
	seenAt    *trace.Site // its first operation in the user's code, or else its first under a call of theirs, or nil
	turns     []turn      // if a library ran several of the user's functions on it
	callEnds  []uint64    // the Seq of the last event under each of its calls into a library
	panicked  bool
	finalizes bool
	begun     bool   // its events are there from its Start on
	id        string // made on demand
}

// An Origin says what started a goroutine.
type Origin uint8

// The origins.
const (
	Orphaned Origin = iota // the trace has lost that
	Main                   // it is the main goroutine
	Spawned                // a go statement
	Adopted                // uninstrumented code
	Fired                  // a timer, or a context's AfterFunc
	Test                   // the testing package, to run a test
)

// A Block is a goroutine's note that it waits.
type Block struct {
	Site  *trace.Site   // the select or the lone operation; never nil
	Wants []Want        // any one ends the wait; with none it lasts for ever
	Time  time.Duration // since the process began, or 0
	Sleep time.Duration // the length of a sleep
}

func (b *Block) read(p *Process, r *trace.Record) {
	*b = Block{Site: p.site(r.Site), Wants: b.Wants[:0], Time: time.Duration(r.Time), Sleep: time.Duration(r.Value)}
	for _, want := range r.Waits {
		b.Wants = append(b.Wants, Want{want.Kind, p.site(cmp.Or(want.Site, r.Site)), p.ObjectNumbered(want.Object)})
	}
}

// A Want is an operation that a blocked goroutine is ready to do.
type Want struct {
	Kind   trace.Kind
	Site   *trace.Site // never nil
	Object Object      // none for a nil channel or a sleep
}

// Number returns the number that g has in its process's trace, and so in a replay of it.
func (g *Goroutine) Number() uint64 { return g.number }

// GoroutineNumbered returns the goroutine that has a number in the trace of p, or nil.
func (p *Process) GoroutineNumbered(number uint64) *Goroutine { return p.numbered.Get(number) }

// GoroutinesByNumber returns the goroutines of p in the order in which the process numbered them.
func (p *Process) GoroutinesByNumber() []*Goroutine {
	return slices.SortedFunc(slices.Values(p.Goroutines), func(a, b *Goroutine) int { return cmp.Compare(a.number, b.number) })
}

// IsLibrary reports whether g is a library's own: the user's code neither started it nor was ever seen on its stack.
func (g *Goroutine) IsLibrary() bool {
	return g.Site.Library && g.seenAt == nil && g.Origin != Main && g.Origin != Test
}

// IsIdle reports whether g ended up waiting on a library's account alone, as one that has run a handler waits for the next request.
func (g *Goroutine) IsIdle() bool {
	return g.Block != nil && g.Site.Library && !g.Block.Site.HasUserFrame()
}

// Starter returns the uninstrumented function that started an Adopted goroutine, else "".
func (g *Goroutine) Starter() string {
	if g.Origin != Adopted {
		return ""
	}
	return g.label
}

// Finalizes reports whether g runs a finalizer or a cleanup. Its Site is where that was set, and its Starter the function that set it.
func (g *Goroutine) Finalizes() bool { return g.finalizes }

// SpawnedAfter reports whether the go statement that started g came after event, in the same goroutine.
func (g *Goroutine) SpawnedAfter(event Ref) bool {
	return g.Origin == Spawned && g.Parent == event.Goroutine && g.spawn > event.Seq
}

// Timer returns the timer that started a Fired goroutine, else none.
func (g *Goroutine) Timer() Object { return g.Process.ObjectNumbered(g.timer) }
