package restore

import (
	"math"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A loopIndexer follows one execution of a loop in an index replay, and captures its state at its checkpoints.
type loopIndexer struct {
	*indexer
	execution
	goroutine   *indexedGoroutine
	loop        checkpoint.Point
	checkpoints []recordedCheckpoint // to come
	last        uint64               // the goroutine's count of events at the latest head
	// doubts are those of all its checkpoints so far, since a jump passes over the rounds before too.
	doubts     []string
	incomplete bool // it may reach memory that the index does not know of
	abandoned  bool // it has no image, so nothing can be captured
}

func (x *indexer) enterLoop(g *goroutine.G, at site.Text, loop uint64) gate.LoopFollower {
	whole := checkpoint.Point{Goroutine: g.Number, Head: checkpoint.Head{Loop: loop}}
	if x.byLoop[whole] == nil {
		return nil
	}
	return &loopIndexer{indexer: x, execution: executionAt(at), goroutine: &x.indexed[g.Number], loop: whole, checkpoints: x.byLoop[whole]}
}

// Assigned implements [gate.LoopFollower].
func (*loopIndexer) Assigned() {}

// Reach implements [gate.LoopFollower].
func (x *loopIndexer) Reach(g *goroutine.G, l *gate.LoopState, values []any) bool {
	x.Arrive(g)
	defer x.resume(g)
	x.barrier.Lock()
	defer x.barrier.Unlock()
	first := x.image == nil && !x.abandoned
	x.goroutine.passHead(!first && !x.incomplete)
	x.last = g.Seq
	switch {
	case x.finished, x.abandoned:
	case first:
		x.loops = append(x.loops, x)
		x.read(x.loop, func() string { return x.takeImage(values) })
		x.abandoned = x.incomplete
	case len(x.checkpoints) > 0 && x.checkpoints[0].round == l.Round:
		at := checkpoint.Point{Goroutine: g.Number, Head: l.Head}
		x.read(at, func() string { return x.capture(at, values) })
		x.checkpoints = x.checkpoints[1:]
	}
	return false
}

// read calls reading while nothing else runs, and refuses the point if that returns a reason.
func (x *loopIndexer) read(at checkpoint.Point, reading func() (refusal string)) {
	var reason string
	switch deep := x.facts.Deep; {
	case deep && !x.mayRead("loop "+strconv.FormatUint(at.Goroutine, 10)+" "+strconv.FormatUint(at.Loop, 10)):
		reason = "reading its state crashed the program"
	case deep && len(x.claims) > maxClaims:
		reason = "the index has no room for more state"
	case deep && !x.barrier.Stop(false):
		reason = neverStill
	default:
		heapcodec.Pin()
		reason = reading()
		heapcodec.Unpin()
	}
	x.doneReading()
	if reason != "" {
		x.incomplete = x.facts.Deep
		x.write(checkpoint.Refusal{Reason: reason}.Append(x.record[:0], at))
	}
}

func (x *loopIndexer) takeImage(values []any) (refusal string) {
	x.image = x.codec.Image(&x.facts, x.home, values)
	x.claim(x.image.Extents(), &claimant{kind: inImage, at: x.loop})
	return x.image.Problem
}

func (x *loopIndexer) capture(at checkpoint.Point, values []any) (refusal string) {
	captured, here := x.codec.Capture(x.image, values), x.checkpoints[0]
	until := uint64(math.MaxUint64)
	if len(x.checkpoints) > 1 {
		until = x.checkpoints[1].epoch
	}
	x.clock++
	x.claim(captured.Changed, &claimant{kind: changed, at: x.loop})
	x.claim(captured.Fresh, &claimant{kind: fresh, at: at, time: x.clock, from: here.epoch, until: until})
	if captured.Problem == "" && captured.Static {
		captured.Problem = "it has come to point to a package's variable that it does not name"
	}
	x.doubts = x.image.Doubts(x.doubts, slices.Concat(captured.Callees, x.goroutine.calleesSince(here.entered))...)
	entry := checkpoint.Capture{
		Doubts: x.doubts, Exposed: len(captured.Changed) > 0, Fresh: len(captured.Fresh) > 0,
		HasDescendants: x.facts.Deep && x.goroutine.hasDescendantSince(here.entered),
	}
	if captured.Problem == "" {
		entry.State = captured.Data
	}
	x.write(entry.Append(x.record[:0], at))
	return captured.Problem
}
