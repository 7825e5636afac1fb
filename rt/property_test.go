package rt_test

import (
	"cmp"
	"flag"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

var programs = flag.Uint64("programs", 60, "how many random channel programs to run")

func TestRandomPrograms(t *testing.T) { testRandomPrograms(t, 0) }

func TestRandomProgramsWithUninstrumentedParts(t *testing.T) { testRandomPrograms(t, 0.01, 0.2, 0.6) }

func testRandomPrograms(t *testing.T, foreignShares ...float64) {
	if !inChild(t, "PROGRAMS="+strconv.FormatUint(*programs, 10)) {
		return
	}
	count, err := strconv.ParseUint(os.Getenv("PROGRAMS"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	if race.Enabled {
		count = max(count/3, 1)
	}
	copies := new(copier)
	hooks := gate.Installed
	hooks.Add(gate.Hooks{Piggyback: copies})
	gate.Install(hooks)
	var all []*program
	for seed := range count {
		runtime.GOMAXPROCS([]int{1, 2, 4, 8}[seed%4])
		all = append(all, runProgram(t, seed, foreignShares[int(seed)%len(foreignShares)]))
	}
	j := checker{T: t, recording: readOwn(t), steps: map[trace.Ref]step{}, own: map[trace.Ref]uint64{}, objects: map[chan message]uint64{}}
	for seed, p := range all {
		j.seed, j.pure = seed, p.foreign == 0
		j.checkProgram(p)
	}
	if j.paired < int(count) {
		t.Errorf("only %d receives were paired", j.paired)
	}
	if j.pure && (copies.right.Load() != uint64(j.paired) || copies.wrong.Load() != 0) {
		t.Errorf("extra: of %d messages, %d came with their own and %d with another", j.paired, copies.right.Load(), copies.wrong.Load())
	}
}

// A copier sends a copy of each message along with it.
type copier struct{ right, wrong race.Uint64 }

//go:norace
func (c *copier) Sent(g *goroutine.G, value unsafe.Pointer) any {
	return &message{g.Number, (*message)(value).count, (*message)(value).box}
}

//go:norace
func (c *copier) Received(_ *goroutine.G, value unsafe.Pointer, extra any) {
	if sent, _ := extra.(*message); sent != nil && sent.sender == (*message)(value).sender && sent.box == (*message)(value).box {
		c.right.Add(1)
	} else {
		c.wrong.Add(1)
	}
}

// A checker compares a trace with what the programs' goroutines saw.
type checker struct {
	*testing.T
	*recording
	seed    int
	pure    bool
	steps   map[trace.Ref]step
	own     map[trace.Ref]uint64 // the color that an event's goroutine brought to it
	polled  map[[2]uint64]uint64 // the same for a Default, by its goroutine and seq
	colors  map[uint64]uint64    // of each channel so far
	objects map[chan message]uint64
	hosted  int // how many of the host's events belong to earlier programs
	paired  int
}

func (j *checker) require(ok bool, problem string, e trace.Record) {
	if !ok {
		j.Fatalf("seed %d: %s: %+v", j.seed, problem, e)
	}
}

func (j *checker) checkProgram(p *program) {
	j.polled, j.colors = map[[2]uint64]uint64{}, map[uint64]uint64{}
	var all []trace.Record
	undelivered := map[message]int{}
	for i, a := range p.workers {
		events, next := j.events[a.number], 1
		if i == 0 {
			next += j.hosted
		}
		for _, s := range a.steps {
			if s.kind == trace.Send && !s.panicked {
				undelivered[s.message]++
			} else if s.kind == trace.Recv && !s.closed {
				undelivered[s.message]--
			}
			if !s.foreign {
				j.require(next < len(events), "an event is missing after", events[next-1])
				j.checkStep(s, events[next-1], events[next])
				all, next = append(all, events[next]), next+1
			}
		}
		if i == 0 {
			j.hosted = next - 1
		} else {
			j.require(next == len(events)-1 && events[next].Kind == trace.End, "the goroutine does not end after", events[next-1])
		}
	}
	for _, c := range p.channels {
		for m := range c {
			undelivered[m]--
		}
	}
	for m, count := range undelivered {
		if count != 0 {
			j.Fatalf("seed %d: %v was sent %d more times than received", j.seed, m, count)
		}
	}
	slices.SortFunc(all, func(a, b trace.Record) int { return cmp.Compare(a.Lamport, b.Lamport) })
	for _, e := range all {
		if e.Object != 0 {
			j.checkCause(e)
			j.checkFlow(e)
		} else if e.Kind == trace.Default {
			j.checkDefault(e)
		}
	}
}

// checkStep checks an event against its goroutine's account, and the event before.
func (j *checker) checkStep(s step, previous, e trace.Record) {
	j.require(e.Kind == s.kind && (e.Flags&trace.Closed != 0) == s.closed && (e.Flags&trace.Panicked != 0) == s.panicked, "the goroutine did not do", e)
	j.require(!j.pure || e.Flags&(trace.Foreign|trace.Unsure) == 0, "doubt without uninstrumented code", e)
	if e.Kind == trace.Make {
		j.objects[s.channel] = e.Object
	}
	if e.Kind == trace.Go {
		start := j.events[uint64(e.Value)][0]
		j.require(start.Lamport > e.Lamport && start.Color == e.Color, "clock or color: the child does not follow", e)
	} else if !s.panicked {
		j.require(e.Object == j.objects[s.channel] && e.Value == int64(s.index), "wrong channel or case", e)
	}
	j.require(e.Lamport > previous.Lamport, "clock: not after its goroutine's previous event", e)
	if previous.Flags&trace.Direct != 0 {
		j.require(e.Lamport > j.byRef[trace.Ref{Object: previous.Object, Order: previous.Order + 1}].Lamport, "clock: not after the receive that let its goroutine go on", e)
	}
	ref := trace.Ref{Object: e.Object, Order: e.Order}
	j.steps[ref], j.own[ref] = s, max(s.color, previous.Color)
	if e.Kind == trace.Default {
		j.polled[[2]uint64{e.Goroutine, e.Seq}] = j.own[ref]
		return
	}
	j.require(e.Object != 0 || e.Color == j.own[ref], "color: from nowhere", e)
}

// checkDefault checks that the color flows both ways between a Default and its channels, at its place in Lamport time.
func (j *checker) checkDefault(e trace.Record) {
	color := j.polled[[2]uint64{e.Goroutine, e.Seq}]
	for channel := range e.Observed() {
		color, j.colors[channel] = max(color, j.colors[channel]), e.Color
	}
	j.require(e.Color == color, "color: want "+strconv.FormatUint(color, 10), e)
}

func (j *checker) checkCause(e trace.Record) {
	cause, found := j.byRef[e.Cause]
	j.require(found == (e.Cause != trace.Ref{}) && cause.Lamport < e.Lamport, "clock: not after its cause", e)
	switch {
	case e.Flags&(trace.Closed|trace.Panicked) != 0:
		j.require(e.Flags&trace.Foreign != 0 || cause.Kind == trace.Close && cause.Flags == 0 && cause.Object == e.Object, "pairing: not caused by the close", e)
	case e.Kind == trace.Recv && e.Flags == 0:
		j.paired++
		j.require(cause.Kind == trace.Send && j.steps[e.Cause].message == j.steps[trace.Ref{Object: e.Object, Order: e.Order}].message, "pairing: not the true send", e)
	}
}

// checkFlow checks what passes through the event's channel. The color must be exactly the highest that could reach it.
func (j *checker) checkFlow(e trace.Record) {
	previous, found := j.byRef[trace.Ref{Object: e.Object, Order: e.Order - 1}]
	j.require(found == (e.Kind != trace.Make), "order: a gap before", e)
	j.require(previous.Lamport < e.Lamport, "clock: not after its channel's previous event", e)
	ref := trace.Ref{Object: e.Object, Order: e.Order}
	color := max(j.own[ref], j.colors[e.Object])
	j.colors[e.Object] = e.Color
	if e.Flags&trace.Direct != 0 {
		receive := trace.Ref{Object: e.Object, Order: e.Order + 1}
		j.require(j.byRef[receive].Cause == ref, "pairing: no receive follows", e)
		color = max(color, j.own[receive])
	}
	j.require(e.Color == color, "color: want "+strconv.FormatUint(color, 10), e)
}
