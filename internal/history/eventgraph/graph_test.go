package eventgraph_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// random returns a random history, and its events by Node with their vector clocks.
func random(t *testing.T, seed uint64) (*eventgraph.Graph, []history.Ref) {
	run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 30).Path)
	graph, err := eventgraph.Load(run, nil)
	if err != nil {
		t.Fatal(err)
	}
	events := []history.Ref{{}}
	for e := range run.Walk(history.Options{Vectors: true}).Events() {
		events = append(events, e.Ref)
	}
	return graph, events
}

func TestOrderAgreesWithVectorClocks(t *testing.T) {
	seen := map[clock.Order]int{}
	for seed := range uint64(30) {
		graph, events := random(t, seed)
		for a := eventgraph.Node(1); int(a) < len(events); a++ {
			without := graph.Without(a)
			for b := eventgraph.Node(1); int(b) < len(events); b++ {
				want := events[a].Vector().Compare(events[b].Vector())
				seen[want]++
				if graph.Compare(a, b) != want {
					t.Fatalf("seed %d: %s is %v %s, not %v", seed, events[a].ID(), want, events[b].ID(), graph.Compare(a, b))
				}
				if held := events[b].Seq < without.Count(events[b].Goroutine); held != (want == clock.After || want == clock.Concurrent) {
					t.Fatalf("seed %d: the cut without %s is wrong about %s", seed, events[a].ID(), events[b].ID())
				}
				if path := graph.Path(a, b); path != nil && (path[0] != a || path[len(path)-1] != b || !isChain(graph, path)) {
					t.Fatalf("seed %d: %v is no path from %d to %d", seed, path, a, b)
				}
			}
			if chain := graph.Chain(a); chain[0] != 1 || chain[len(chain)-1] != a || !isChain(graph, chain) {
				t.Fatalf("seed %d: %v is no chain of causes of %d", seed, chain, a)
			}
		}
	}
	if len(seen) != 4 {
		t.Errorf("not every order occurred: %v", seen)
	}
}

// isChain reports whether each step goes forward in one goroutine, or along one edge.
func isChain(graph *eventgraph.Graph, chain []eventgraph.Node) bool {
	for i, n := range chain[1:] {
		if cause := chain[i]; cause >= n || graph.Goroutine(cause) != graph.Goroutine(n) && !slices.Contains(graph.Causes(nil, n), cause) {
			return false
		}
	}
	return true
}

func TestChainFollowsMessagesRatherThanHandshakes(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	c := p.Main.Make(0)
	worker, sink := p.Main.Go(), p.Main.Go()
	p.Main.Hand(c, worker)
	worker.Hand(c, sink)
	worker.Do(trace.End, nil)
	run := historytest.Open(t, p.Path)
	graph, _ := eventgraph.Load(run, nil)
	var got []string
	for _, n := range graph.Chain(graph.Node(run.Goroutines[1], 3)) {
		got = append(got, graph.Ref(n).ID())
	}
	if want := []string{"app/main@0", "app/main@4", "app/main.1@1", "app/main.1@3"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTimelineSpreadsEventsBetweenRecordedTimes(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	c := p.Main.Make(1)
	worker := p.Main.Go()
	p.Main.Log(trace.Record{Kind: trace.Now, Time: 1000}, nil)
	p.Main.Do(trace.Now, nil)
	send := p.Main.Do(trace.Send, c)
	worker.Log(trace.Record{Kind: trace.Recv, Time: 4000}, c, send)
	worker.Log(trace.Record{Kind: trace.Now, Time: 3000}, nil) // a clock that went back
	run := historytest.Open(t, p.Path)
	timeline, err := eventgraph.LoadTimeline(run)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []time.Duration{250, 500, 750, 1000, 2000, 3000} {
		if n := timeline.Node(run.Goroutines[0], uint64(i)); timeline.Time(n) != want || timeline.IsRecorded(n) != (want == 1000) {
			t.Errorf("main@%d is at %v, want %v", i, timeline.Time(n), want)
		}
	}
	for n := eventgraph.Node(1); int(n) <= timeline.Len(); n++ {
		for _, cause := range timeline.Causes(nil, n) {
			if timeline.Time(cause) >= timeline.Time(n) {
				t.Errorf("%s is no later than its cause %s", timeline.Ref(n).ID(), timeline.Ref(cause).ID())
			}
		}
	}
}

func TestTimelinePutsWhatEndedAWaitBesideTheWaking(t *testing.T) {
	const woke = time.Second
	p := historytest.Start(t, t.TempDir(), "app")
	c, worker := p.Main.Make(1), p.Main.Go()
	p.Main.Note(trace.Record{Kind: trace.Block, Time: 1000, Waits: []trace.Want{{Kind: trace.Recv, Object: c.Number}}})
	p.Main.Log(trace.Record{Kind: trace.Recv, Time: int64(woke)}, c, worker.Do(trace.Send, c))
	timeline, err := eventgraph.LoadTimeline(historytest.Open(t, p.Path))
	if err != nil {
		t.Fatal(err)
	}
	if spawn, send := timeline.Time(timeline.At(0, 2)), timeline.Time(timeline.At(1, 1)); spawn >= 1000 || send >= woke || send < woke-10 {
		t.Errorf("the go statement is at %v and the send at %v, around a wait from 1µs to %v", spawn, send, woke)
	}
}
