package restore

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A Tracker is what both kinds of replay keep of the program. The replayer tells it of each event.
type Tracker struct {
	// Hooks are for the replayer to offer along with its own.
	Hooks gate.Hooks

	// barrier stops the program while memory behind a reference is read. Its lock guards codec and indexer.
	barrier    quiesce.Barrier
	goroutines []quiesce.Goroutine // by number
	channels   channels
	codec      heapcodec.Codec
	indexer    *indexer // nil on a route
}

// neverStill is the reason that a user is given when the barrier cannot stop the program.
const neverStill = "another goroutine kept running, so that its state could not be read"

func newTracker(goroutines uint64) *Tracker {
	t := &Tracker{goroutines: make([]quiesce.Goroutine, goroutines)}
	t.barrier.Patience = quiesce.Patience{Outside: 20 * time.Millisecond, Syscall: 20 * time.Millisecond, Computing: 10 * time.Second}
	t.barrier.WaitOnce = true
	t.codec.Channels = &t.channels
	return t
}

// slot returns g's index in the tables by goroutine. One that the recording does not have gets no further than the gate, and shares 0.
func (t *Tracker) slot(g *goroutine.G) uint64 {
	if g.Number < uint64(len(t.goroutines)) {
		return g.Number
	}
	return 0
}

// Arrive comes before g's event.
func (t *Tracker) Arrive(g *goroutine.G) { t.barrier.Arrive(&t.goroutines[t.slot(g)]) }

// resume returns once g may run the program's code again.
func (t *Tracker) resume(g *goroutine.G) { t.barrier.Depart(&t.goroutines[t.slot(g)], g.ID) }

// Logged is told the recorded event that g has repeated on o. It does not block.
func (t *Tracker) Logged(recorded *trace.Record, o *object.Object) {
	if replay.MakesChannel(recorded) && o.HasChannel {
		t.channels.made(recorded.Object, o)
	}
}

// Depart comes before the program sees the result of g's event.
func (t *Tracker) Depart(g *goroutine.G, recorded *trace.Record) {
	if t.indexer != nil {
		t.indexer.noteEvent(g, recorded)
	}
	if recorded.Kind == trace.End {
		t.barrier.Forget(&t.goroutines[t.slot(g)])
	} else {
		t.resume(g)
	}
}

// Busy reports whether the tracker is keeping goroutines waiting, which is no stall.
func (t *Tracker) Busy() bool { return t.barrier.Stopped() }

// IsStandIn reports whether o is of a channel that was made in place of one whose making was left out.
func (t *Tracker) IsStandIn(o *object.Object) bool { return t.channels.isStandIn(o) }

// Finish is called once every event has been replayed, by the goroutine that had the last.
func (t *Tracker) Finish(goroutine uint64) {
	if t.indexer != nil {
		t.barrier.Arrive(&t.goroutines[goroutine])
		t.indexer.finish()
	}
}

// An execution is one run of a loop, from its first round to its last.
type execution struct {
	at    site.Text
	facts checkpoint.Loop
	home  string           // the loop's package
	image *heapcodec.Image // taken at its first head, if it needs one
}

func executionAt(at site.Text) execution {
	decoded, _ := at.Decode() // the rewriter made it
	return execution{at: at, facts: checkpoint.ParseLoop(decoded.Name), home: decoded.Package}
}
