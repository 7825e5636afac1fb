package eventgraph_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestExtendAgreesWithAFixedPoint(t *testing.T) {
	for seed := range uint64(30) {
		graph, _ := random(t, seed)
		numbers := rand.New(rand.NewPCG(seed, 1))
		pick := func() eventgraph.Node { return eventgraph.Node(1 + numbers.IntN(graph.Len())) }
		extra := map[eventgraph.Node]eventgraph.Node{pick(): pick(), pick(): pick(), pick(): pick()} // backwards or forwards
		needs := func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
			return append(graph.Causes(list, n), extra[n])
		}
		cut, want := graph.Run.Start(), map[eventgraph.Node]bool{eventgraph.None: true}
		for range 3 {
			seed := pick()
			graph.Extend(cut, []eventgraph.Node{seed}, needs)
			want[seed] = true
			for size := 0; size < len(want); {
				size = len(want)
				for n := range want {
					for _, needed := range needs(nil, n) {
						want[needed] = true
					}
				}
			}
			for n := range eventgraph.Node(graph.Len() + 1) {
				if graph.Holds(cut, n) != want[n] {
					t.Fatalf("with the edges %v, the cut %v is wrong about node %d", extra, cut, n)
				}
			}
		}
	}
}

// barrier returns a run in which many goroutines wait for each other twice, with other events that have several causes between the waits.
func barrier(t *testing.T) *history.Run {
	p := historytest.Start(t, t.TempDir(), "app")
	wg, other := p.Main.Touch(trace.ClassWaitGroup), p.Main.Touch(trace.ClassWaitGroup)
	var workers []*historytest.Goroutine
	for range 70 {
		workers = append(workers, p.Main.Go())
	}
	for round := range int64(2) {
		for _, g := range workers {
			g.Do(trace.Done, wg)
		}
		for i, g := range workers {
			g.Log(trace.Record{Kind: trace.Wait, Time: 1e6*(round+1) - int64(i)}, wg)
			g.Do(trace.Done, other)
			p.Main.Do(trace.Done, other)
			p.Main.Do(trace.Wait, other)
		}
	}
	return historytest.Open(t, p.Path)
}

func TestBarrierSharesItsCauses(t *testing.T) {
	run := barrier(t)
	timeline, err := eventgraph.LoadTimeline(run)
	if err != nil {
		t.Fatal(err)
	}
	events := []history.Ref{{}}
	for e := range run.Walk(history.Options{Vectors: true}).Events() {
		events = append(events, e.Ref)
	}
	waiters := map[eventgraph.Node]int{}
	for n := eventgraph.Node(1); int(n) < len(events); n++ {
		if first := timeline.Barrier(n); first != eventgraph.None {
			waiters[first]++
		}
		if n%7 != 0 {
			continue
		}
		past, without := timeline.Past(n), timeline.Without(n)
		for _, other := range events[1:] {
			same := other == events[n]
			if past.Holds(other) != (same || other.HappensBefore(events[n])) || without.Holds(other) == (same || events[n].HappensBefore(other)) {
				t.Fatalf("the past or the future of %s is wrong about %s", events[n].ID(), other.ID())
			}
		}
	}
	if len(waiters) != 2 {
		t.Errorf("the barriers have these waiters: %v; want 70 at each of two", waiters)
	}
	for first := range waiters {
		for _, done := range timeline.After(first) {
			if timeline.Time(done) >= timeline.Recorded(first)-69 {
				t.Errorf("%s is at %v, after some waiter had woken", timeline.Ref(done).ID(), timeline.Time(done))
			}
		}
	}
}

// The walk finds its edges in another way, and judges the direct reading.
func TestTraceAgreesWithTheWalk(t *testing.T) {
	for seed := range uint64(30) {
		run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 60).Path)
		graph, err := eventgraph.Load(run, nil, eventgraph.Lamports, eventgraph.Objects)
		if err != nil {
			t.Fatal(err)
		}
		direct, err := eventgraph.ReadProcess(run, run.Processes[0], nil)
		if err != nil || direct.Len() != graph.Len() {
			t.Fatalf("seed %d: not all %d events were read: %v", seed, graph.Len(), err)
		}
		twin := func(n eventgraph.Node) eventgraph.Node {
			if n == eventgraph.None {
				return n
			}
			return graph.At(direct.Index(n), direct.Seq(n))
		}
		for n := eventgraph.Node(1); int(n) <= direct.Len(); n++ {
			walked, id := twin(n), graph.Ref(twin(n)).ID()
			if direct.Label(n).Kind != graph.Label(walked).Kind || *direct.Label(n).Site != *graph.Label(walked).Site ||
				direct.Lamport(n) != graph.Lamport(walked) || direct.Objects[direct.ObjectOf(n)].Number != graph.Object(walked).Number() {
				t.Fatalf("seed %d: %s reads otherwise", seed, id)
			}
			if twin(direct.From(n)) != graph.From(walked) || twin(direct.Handoff(n)) != graph.Handoff(walked) {
				t.Fatalf("seed %d: %s has another mate", seed, id)
			}
			for _, cause := range direct.Causes(nil, n) {
				if !slices.Contains(graph.Causes(nil, walked), twin(cause)) {
					t.Fatalf("seed %d: %s is no cause of %s", seed, graph.Ref(twin(cause)).ID(), id)
				}
			}
			if object := direct.ObjectOf(n); object != 0 && direct.On(object)[direct.Order(n)-1] != n {
				t.Fatalf("seed %d: %s is out of its object's order", seed, id)
			}
		}
	}
}

func TestTraceWithLostEventsKeepsTheRestInOrder(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	c, worker := p.Main.Make(4), p.Main.Go()
	kept := worker.Do(trace.Send, c)
	c.Order += 5
	p.Main.Do(trace.Recv, c, historytest.Event{Ref: trace.Ref{Object: c.Number, Order: 4}})
	worker.Do(trace.Send, c)
	p.Main.Do(trace.Recv, c, kept)
	direct, err := eventgraph.ReadTrace(historytest.Open(t, p.Path).Processes[0].Trace, nil)
	if err != nil {
		t.Fatal(err)
	}
	channel := direct.ObjectNumbered(c.Number)
	var orders []uint64
	for _, n := range direct.On(channel) {
		orders = append(orders, direct.Order(n))
	}
	if want := []uint64{1, 2, 8, 9, 10}; !slices.Equal(orders, want) || direct.Find(channel, 3) != eventgraph.None {
		t.Fatalf("the channel has the events %v, want %v", orders, want)
	}
	lost, found := direct.Find(channel, 8), direct.Find(channel, 10)
	if !direct.Label(lost).Lost || direct.Cause(lost) != eventgraph.None || direct.Label(found).Lost || direct.Cause(found) != direct.Find(channel, 2) {
		t.Errorf("the receives have the causes %d and %d", direct.Cause(lost), direct.Cause(found))
	}
	if start := direct.Events(1)[0]; direct.Cause(start) != eventgraph.None || !slices.Equal(direct.After(start), []eventgraph.Node{direct.Spawn(1)}) {
		t.Errorf("the worker starts after %v", direct.After(start))
	}
}
