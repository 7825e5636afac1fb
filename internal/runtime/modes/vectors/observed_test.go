package vectors

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A world is the state of a few objects, as a model of Go has it.
type world struct {
	buffers [2]int // of the channels
	taken   [2]int // how many values each has delivered
	closed  bool   // the first of them
	stores  int    // to the atomic variable
	writer  bool   // of the RWMutex
	readers int
	armed   bool // the timer
}

// A step changes a world, and returns what its goroutine learns by that.
type step func(*world) any

// A generator makes random events, each as the world allows, and remembers them as steps.
type generator struct {
	*fixture
	world    world
	channels [2]*object.Object
	queued   [2][]sent
	closing  object.Stamp
	stored   object.Stamp
	holders  []*goroutine.G
	variable *object.Object
	lock     *object.Object
	timer    *object.Object
	steps    map[[2]uint64]step // by goroutine and seq
	learned  map[[2]uint64]any
}

var capacities = [2]int{3, 1}

func (p *generator) did(g *goroutine.G, s step) {
	key := [2]uint64{g.Number, g.Seq - 1}
	p.steps[key], p.learned[key] = s, s(&p.world)
}

func (p *generator) useChannel(g *goroutine.G, i, choice int) {
	c, length, closed := p.channels[i], p.world.buffers[i], i == 0 && p.world.closed
	switch {
	case choice == 0:
		do(g, trace.Len, c)
		p.did(g, func(w *world) any { return w.buffers[i] })
	case choice == 1 && length < capacities[i] && !closed:
		p.queued[i] = append(p.queued[i], send(g, c, 0))
		p.did(g, func(w *world) any { w.buffers[i]++; return w.buffers[i] <= capacities[i] })
	case choice == 2 && length > 0:
		receive(g, c, p.queued[i][0])
		p.queued[i] = p.queued[i][1:]
		p.did(g, func(w *world) any { w.buffers[i]--; w.taken[i]++; return w.taken[i] })
	case choice == 2 && closed:
		follow(g, trace.Record{Kind: trace.Recv, Flags: trace.Closed}, c, p.closing)
		p.did(g, func(w *world) any { return w.closed && w.buffers[i] == 0 })
	case !closed: // a select that also waits for the timer
		g.LogObservation([]*object.Object{c, p.timer}, &trace.Record{Kind: trace.Default})
		p.did(g, func(w *world) any { return fmt.Sprint(w.buffers[i], i == 0 && w.closed, w.armed) })
	}
}

func (p *generator) useLock(g *goroutine.G, writes, releases bool) {
	switch held := len(p.holders) > 0; {
	case held && releases:
		holder, kind := p.holders[0], trace.RUnlock
		if p.world.writer {
			kind = trace.Unlock
		}
		p.holders = p.holders[1:]
		do(holder, kind, p.lock)
		p.did(holder, func(w *world) any { w.writer, w.readers = false, max(w.readers-1, 0); return nil })
	case held && (writes || p.world.writer):
		do(g, trace.Busy, p.lock)
		p.did(g, func(w *world) any { return w.writer || writes && w.readers > 0 })
	case writes:
		p.holders = append(p.holders, g)
		do(g, trace.Lock, p.lock)
		p.did(g, func(w *world) any { was := w.writer || w.readers > 0; w.writer = true; return was })
	default:
		p.holders = append(p.holders, g)
		do(g, trace.RLock, p.lock)
		p.did(g, func(w *world) any { w.readers++; return w.writer })
	}
}

// act logs an event of g. Those of one sort come in bursts, so that runs of many goroutines occur.
func (p *generator) act(g *goroutine.G, sort int, random *rand.Rand) {
	switch sort {
	case 0, 1:
		p.useChannel(g, sort, random.IntN(3))
	case 2:
		p.useChannel(g, 0, 1+random.IntN(2))
	case 3:
		p.useChannel(g, 0, 3*random.IntN(2))
	case 4:
		follow(g, trace.Record{Kind: trace.Load}, p.variable, p.stored)
		p.did(g, func(w *world) any { return w.stores })
	case 5:
		follow(g, trace.Record{Kind: trace.Store}, p.variable, p.stored)
		p.stored = p.variable.Latest()
		p.did(g, func(w *world) any { w.stores++; return w.stores })
	case 6, 7:
		p.useLock(g, random.IntN(4) == 0, sort == 6 && random.IntN(2) == 0)
	default:
		kind := []trace.Kind{trace.Arm, trace.Stop}[random.IntN(2)]
		do(g, kind, p.timer)
		p.did(g, func(w *world) any { was := w.armed; w.armed = kind == trace.Arm; return was })
	}
}

func generate(t *testing.T, random *rand.Rand, goroutines int) *generator {
	s := newFixture(t)
	p := &generator{
		fixture: s, steps: map[[2]uint64]step{}, learned: map[[2]uint64]any{},
		channels: [2]*object.Object{s.object(trace.ClassChannel, capacities[0]), s.object(trace.ClassChannel, capacities[1])},
		variable: s.object(trace.ClassAtomic, 0), lock: s.object(trace.ClassRWMutex, 0), timer: s.object(trace.ClassTimer, 0),
	}
	var cast []*goroutine.G
	for range goroutines {
		cast = append(cast, s.spawn(nil))
	}
	for burst := range 40 {
		if burst == 30 {
			do(s.main, trace.Close, p.channels[0])
			p.closing = p.channels[0].Latest()
			p.did(s.main, func(w *world) any { w.closed = true; return nil })
		}
		sort := random.IntN(9)
		for range 1 + random.IntN(goroutines*3/2) {
			p.act(cast[random.IntN(goroutines)], sort, random)
		}
	}
	return p
}

// shuffled returns the run's events in a random order that its edges allow.
func shuffled(t *testing.T, run *history.Run, random *rand.Rand) (order [][2]uint64) {
	key := func(r history.Ref) [2]uint64 { return [2]uint64{r.Goroutine.Number(), r.Seq} }
	delays, times := map[uint64]float64{}, map[[2]uint64]float64{}
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		own := key(e.Ref)
		if e.Seq%8 == 0 {
			delays[own[0]] = random.ExpFloat64() * random.ExpFloat64()
		}
		time := times[[2]uint64{own[0], e.Seq - 1}]
		for _, cause := range append([]history.Ref{e.From}, e.After...) {
			if cause.Exists() {
				time = max(time, times[key(cause)])
			}
		}
		times[own], order = time+0.001+delays[own[0]], append(order, own)
	}
	slices.SortStableFunc(order, func(a, b [2]uint64) int { return int(min(max((times[a]-times[b])*1e9, -1), 1)) })
	return order
}

// In every order that the edges allow, each event comes out as it did. The live vectors follow the same edges.
func TestEdgesFixEveryOutcome(t *testing.T) {
	for seed, goroutines := range []int{2, 2, 3, 3, 5, 8, 40, 60} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			p := generate(t, random, goroutines)
			if err := p.compare(t); err != nil {
				t.Error(err)
			}
			run, err := history.Open(p.path)
			if err != nil {
				t.Fatal(err)
			}
			defer run.Close()
			for range 10 {
				var w world
				for _, event := range shuffled(t, run, random) {
					if s := p.steps[event]; s != nil && s(&w) != p.learned[event] {
						t.Fatalf("event %d of goroutine %d learned %v, and need not in another order", event[1], event[0], p.learned[event])
					}
				}
			}
		})
	}
}
