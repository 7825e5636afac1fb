package vectors

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
	"github.com/ddgen/ddgen/logging/trace"
)

// A fixture records a run in which the test acts as every goroutine, so that the order of events is its own.
type fixture struct {
	path       string
	main, peer *goroutine.G
	goroutines uint64
	broken     bool
}

func newFixture(t *testing.T) *fixture {
	s := &fixture{path: filepath.Join(t.TempDir(), "test.trace")}
	file, err := os.Create(s.path)
	if err != nil {
		t.Fatal(err)
	}
	output, err := recorder.Create(file, []string{"arg=test"}, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	goroutine.RecordTo(output)
	gate.Install(New())
	t.Cleanup(func() {
		goEvents = container.Map[stamp]{}
		gate.Install(gate.Hooks{})
		file.Close()
	})
	s.main = s.begin(0)
	s.peer = s.spawn(nil)
	return s
}

// drop loses an edge if the fixture is broken.
func (s *fixture) drop(lose func()) {
	if s.broken && lose != nil {
		lose()
	}
}

func (s *fixture) begin(after clock.Lamport) *goroutine.G {
	s.goroutines++
	g := &goroutine.G{Life: goroutine.Life{Number: s.goroutines, Clock: after}}
	do(g, trace.Start, nil)
	return g
}

func (s *fixture) spawn(lose func()) *goroutine.G {
	s.main.Log(nil, &trace.Record{Kind: trace.Go, Value: int64(s.goroutines + 1)})
	s.drop(lose)
	return s.begin(s.main.Clock)
}

func (s *fixture) object(class trace.Class, capacity int) *object.Object {
	o := new(object.Object)
	s.main.Declare(o, object.Declaration{Class: class, Capacity: capacity, Made: true})
	return o
}

func do(g *goroutine.G, kind trace.Kind, o *object.Object) { g.Log(o, &trace.Record{Kind: kind}) }

func follow(g *goroutine.G, r trace.Record, o *object.Object, cause object.Stamp) {
	r.Cause = cause.Ref
	g.Follow(cause)
	g.Log(o, &r)
}

type sent struct {
	object.Stamp
	*message
}

func send(g *goroutine.G, c *object.Object, flags trace.Flags) sent {
	g.Log(c, &trace.Record{Kind: trace.Send, Flags: flags})
	return sent{c.Latest(), observer{}.Sent(g, nil).(*message)}
}

func receive(g *goroutine.G, c *object.Object, m sent) {
	follow(g, trace.Record{Kind: trace.Recv}, c, m.Stamp)
	observer{}.Received(g, nil, m.message)
}

// compare lists the run as `ddgen events --vector` does.
func (s *fixture) compare(t *testing.T) error {
	run, err := history.Open(s.path)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	format := eventlist.JSON(run)
	return eventlist.Write(io.Discard, run.Walk(history.Options{Vectors: true, Live: true}).Events(), func(line []byte, e *history.Event) []byte {
		if _, ok := e.LiveVector(); !ok || e.Lost {
			t.Errorf("%s has no live vector, or has lost a cause", e.ID())
		}
		return format(line, e)
	})
}

// caused plays an event of the peer that one of main's names as its cause.
func caused(class trace.Class, cause trace.Kind, effect trace.Record) func(*fixture) {
	return func(s *fixture) {
		o := s.object(class, 0)
		if class == trace.ClassCond {
			do(s.main, trace.CondWait, o)
		}
		do(s.peer, cause, o)
		s.drop(func() { objectStateOf(o).causes, objectStateOf(o).outcomes = causes{}, outcomes{} })
		follow(s.main, effect, o, o.Latest())
	}
}

// released plays an event of main that follows one of the peer's by their object's order.
func released(class trace.Class, release, acquire trace.Kind) func(*fixture) {
	return func(s *fixture) {
		o := s.object(class, 0)
		do(s.peer, release, o)
		s.drop(func() { o.Vectors = nil })
		do(s.main, acquire, o)
	}
}

var edges = map[string]func(*fixture){
	"go": func(s *fixture) { s.spawn(func() { goEvents = container.Map[stamp]{} }) },
	"message": func(s *fixture) {
		c := s.object(trace.ClassChannel, 1)
		m := send(s.peer, c, 0)
		s.drop(func() { m.send = stamp{} })
		receive(s.main, c, m)
	},
	"rendezvous": func(s *fixture) {
		c := s.object(trace.ClassChannel, 0)
		m := send(s.main, c, trace.Direct)
		s.drop(func() { m.waiter = nil })
		receive(s.peer, c, m)
		follow(s.main, trace.Record{Kind: trace.End}, nil, object.Stamp{Clock: c.Clock})
	},
	"room, until uninstrumented code is seen": func(s *fixture) {
		c := s.object(trace.ClassChannel, 1)
		receive(s.peer, c, send(s.main, c, 0))
		s.drop(objectStateOf(c).loseCount)
		receive(s.peer, c, send(s.main, c, 0))
		s.peer.Log(c, &trace.Record{Kind: trace.Recv, Flags: trace.Foreign})
		send(s.main, c, trace.Unsure)
	},
	"context": func(s *fixture) {
		ctx := s.object(trace.ClassContext, 0)
		do(s.main, trace.Context, ctx)
		s.peer.Log(ctx, &trace.Record{Kind: trace.Cancel, Value: 1})
		s.drop(func() { objectStateOf(ctx).context.cancel.Store(nil) })
		follow(s.main, trace.Record{Kind: trace.Err, Value: 1}, nil, ctx.Latest())
		runtime.KeepAlive(ctx)
	},
	"alive, cancel": func(s *fixture) {
		ctx := s.object(trace.ClassContext, 0)
		do(s.main, trace.Context, ctx)
		s.peer.LogObservation([]*object.Object{ctx}, &trace.Record{Kind: trace.Err})
		s.drop(func() { objectStateOf(ctx).outcomes = outcomes{} })
		s.main.Log(ctx, &trace.Record{Kind: trace.Cancel, Value: 1})
	},
	"wait, add":         released(trace.ClassWaitGroup, trace.Wait, trace.Add),
	"cond-wait, signal": released(trace.ClassCond, trace.CondWait, trace.Signal),
	"lock, busy":        released(trace.ClassMutex, trace.Lock, trace.Busy),
	"unlock, lock":      released(trace.ClassMutex, trace.Unlock, trace.Lock),
	"unlock, rlock":     released(trace.ClassRWMutex, trace.Unlock, trace.RLock),
	"runlock":           released(trace.ClassRWMutex, trace.RUnlock, trace.Lock),
	"done":              released(trace.ClassWaitGroup, trace.Done, trace.Wait),
	"close":             caused(trace.ClassChannel, trace.Close, trace.Record{Kind: trace.Recv, Flags: trace.Closed}),
	"close, panic":      caused(trace.ClassChannel, trace.Close, trace.Record{Kind: trace.Send, Flags: trace.Panicked}),
	"signal":            caused(trace.ClassCond, trace.Signal, trace.Record{Kind: trace.CondWake}),
	"broadcast":         caused(trace.ClassCond, trace.Broadcast, trace.Record{Kind: trace.CondWake}),
	"once":              caused(trace.ClassOnce, trace.OnceDone, trace.Record{Kind: trace.Once}),
	"store":             caused(trace.ClassAtomic, trace.Store, trace.Record{Kind: trace.Load}),
	"put":               caused(trace.ClassPool, trace.Put, trace.Record{Kind: trace.Get}),
	"test":              caused(trace.ClassTests, trace.TestEnd, trace.Record{Kind: trace.Join}),
}

func TestEveryEdgeIsFollowedAndChecked(t *testing.T) {
	for name, play := range edges {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			play(s)
			if err := s.compare(t); err != nil {
				t.Error(err)
			}
		})
		t.Run(name+" dropped", func(t *testing.T) {
			s := newFixture(t)
			s.broken = true
			play(s)
			if err := s.compare(t); err == nil || !strings.Contains(err.Error(), "the live vector differs") {
				t.Errorf("the comparison says %v", err)
			}
		})
	}
}

// Each goroutine of the crowd has all earlier ones in its past.
func TestCostGrowsWithEventsAlone(t *testing.T) {
	const crowd, events = 5000, 6
	s := newFixture(t)
	mutex, group := s.object(trace.ClassMutex, 0), s.object(trace.ClassWaitGroup, 0)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range crowd {
		g := s.spawn(nil)
		do(g, trace.Lock, mutex)
		do(g, trace.Unlock, mutex)
		do(g, trace.Done, group)
		do(g, trace.End, nil)
		if g.Vectors != nil {
			t.Fatal("an ended goroutine keeps its vector")
		}
	}
	do(s.main, trace.Wait, group)
	runtime.ReadMemStats(&after)
	if after.Mallocs-before.Mallocs > 20*crowd*events {
		t.Errorf("%d events made %d allocations", crowd*events, after.Mallocs-before.Mallocs)
	}
	file, err := trace.Open(s.path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	payloads := 0
	for r, err := range file.Causal() {
		if err != nil {
			t.Fatal(err)
		}
		payloads += len(r.Payload)
	}
	if payloads == 0 || payloads > 8*crowd*events {
		t.Errorf("the notes of %d events hold %d bytes", crowd*events, payloads)
	}
}

func TestWhatIsGoneIsForgotten(t *testing.T) {
	const rounds, each = 30, 200
	s := newFixture(t)
	pool, cond := s.object(trace.ClassPool, 0), s.object(trace.ClassCond, 0)
	for range rounds {
		for range each {
			s.spawn(nil)
			do(s.main, trace.Put, pool)
			do(s.main, trace.Context, s.object(trace.ClassContext, 0))
			do(s.peer, trace.Signal, cond)
			do(s.main, trace.CondWait, cond)
			do(s.peer, trace.Signal, cond)
			follow(s.main, trace.Record{Kind: trace.CondWake}, cond, cond.Latest())
		}
		runtime.GC()
	}
	for what, kept := range map[string]int{
		"go statements": goEvents.Len(), "contexts": contexts.Len(),
		"puts": objectStateOf(pool).several.causes.Len(), "signals": objectStateOf(cond).several.causes.Len(),
	} {
		if kept > rounds*each/3 {
			t.Errorf("%d of %d %s are kept", kept, rounds*each, what)
		}
	}
}
