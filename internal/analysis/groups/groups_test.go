package groups_test

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func load(t testing.TB, p *historytest.Process) *eventgraph.Graph {
	graph, err := eventgraph.Load(historytest.Open(t, p.Path), nil)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// A set has a bit for each Node.
type set uint64

func (s set) has(n eventgraph.Node) bool { return s&(1<<n) != 0 }

// quietCuts tries every cut, and returns the consistent ones that no message crosses.
func quietCuts(graph *eventgraph.Graph) (quiet []set) {
	all := []set{0}
	for _, g := range graph.Run.Goroutines {
		var prefix set
		shorter := all
		for _, n := range graph.Events(g.Index) {
			prefix |= 1 << n
			for _, cut := range shorter {
				all = append(all, cut|prefix)
			}
		}
	}
	return slices.DeleteFunc(all, func(cut set) bool {
		var needs []eventgraph.Node
		for n := eventgraph.Node(1); int(n) <= graph.Len(); n++ {
			needs = append(graph.Causes(needs[:0], n), graph.Mate(n))
			if cut.has(n) && slices.ContainsFunc(needs, func(m eventgraph.Node) bool { return m != eventgraph.None && !cut.has(m) }) {
				return true
			}
		}
		return false
	})
}

func setOf(graph *eventgraph.Graph, counts history.Cut) (s set) {
	for g, count := range counts {
		for _, n := range graph.Events(g)[:count] {
			s |= 1 << n
		}
	}
	return s
}

// Section 3 of the paper: a group lies between two consistent cuts and holds both ends of
// its messages. So two events share an atomic group just if no such cut parts them.
func TestAtomsAgreeWithTheDefinition(t *testing.T) {
	large := 0
	for seed := range uint64(80) {
		graph := load(t, historytest.Random(t, t.TempDir(), seed, 22))
		quiet, atoms := quietCuts(graph), groups.Atoms(graph)
		for a := eventgraph.Node(1); int(a) <= graph.Len(); a++ {
			least, together := ^set(0), ^set(0)
			for _, cut := range quiet {
				if cut.has(a) {
					least, together = least&cut, together&cut
				} else {
					together &^= cut
				}
			}
			var got set
			for _, n := range atoms.Events(atoms.Of(a)) {
				got |= 1 << n
			}
			start, end := atoms.Bounds(atoms.Of(a))
			if got != together || setOf(graph, end) != least || setOf(graph, start) != least&^together {
				t.Fatalf("seed %d: the group of %s is %b, want %b ending at %b", seed, graph.Ref(a).ID(), got, together, least)
			}
			if bits.OnesCount64(uint64(got)) > 2 {
				large++
			}
		}
	}
	if large < 100 {
		t.Errorf("only %d events were in groups of more than one message", large)
	}
}

// ancestors returns the transitive closure of a DAG whose groups come in order.
func ancestors(p *groups.Partition, chosen []bool) map[groups.Group]map[groups.Group]bool {
	closure := map[groups.Group]map[groups.Group]bool{}
	for g, after := range p.Restricted(chosen) {
		closure[g] = map[groups.Group]bool{}
		for _, earlier := range after {
			closure[g][earlier] = true
			maps.Copy(closure[g], closure[earlier])
		}
	}
	return closure
}

// Theorem 1: precedence is a strict partial order. It is also what the cuts and a restriction say.
func TestGroupsFormADAG(t *testing.T) {
	for seed := range uint64(40) {
		graph := load(t, historytest.Random(t, t.TempDir(), seed, 40))
		random := rand.New(rand.NewPCG(seed, 3))
		atoms, molecules := groups.Atoms(graph), groups.Molecules(graph)
		for n := eventgraph.Node(1); int(n) <= graph.Len(); n++ {
			if molecules.Of(n) != molecules.Of(atoms.Events(atoms.Of(n))[0]) {
				t.Fatalf("seed %d: a molecule splits the atom of %s", seed, graph.Ref(n).ID())
			}
		}
		for _, p := range []*groups.Partition{atoms, molecules} {
			chosen := make([]bool, p.Len())
			for i := range chosen {
				chosen[i] = random.IntN(3) == 0
			}
			whole, restricted := ancestors(p, nil), ancestors(p, chosen)
			for g, vector := range p.Ends() {
				_, end := p.Bounds(g)
				for other := range groups.Group(p.Len()) {
					first := graph.Ref(p.Events(other)[0])
					held, precedes := first.Seq < end.Count(first.Goroutine), whole[g][other]
					if precedes && other >= g || held != (precedes || other == g) || end.Count(first.Goroutine) != vector.Count(uint64(first.Goroutine.Index)) {
						t.Fatalf("seed %d: the DAG and the end of %s disagree about %s", seed, p.ID(g), p.ID(other))
					}
					if chosen[g] && restricted[g][other] != (precedes && chosen[other]) {
						t.Fatalf("seed %d: the restriction is wrong about %s before %s", seed, p.ID(other), p.ID(g))
					}
				}
			}
		}
	}
}

// Section 4: a group that is detected while the program runs is a group of the finished run.
func TestOnlyProvisionalGroupsChange(t *testing.T) {
	final, provisional := 0, 0
	for seed := range uint64(40) {
		early, late := load(t, historytest.Random(t, t.TempDir(), seed, 20)), load(t, historytest.Random(t, t.TempDir(), seed, 60))
		for _, divide := range []func(*eventgraph.Graph) *groups.Partition{groups.Atoms, groups.Molecules} {
			then, now := divide(early), divide(late)
			for g, open := range then.Provisional() {
				if open {
					provisional++
					continue
				}
				final++
				events := then.Events(groups.Group(g))
				first := early.Ref(events[0])
				same := now.Of(late.Node(late.Run.Goroutines[first.Goroutine.Index], first.Seq))
				if now.ID(same) != first.ID() || len(now.Events(same)) != len(events) {
					t.Fatalf("seed %d: the group %s had %d events, and now has %d", seed, first.ID(), len(events), len(now.Events(same)))
				}
			}
		}
	}
	if final < 500 || provisional < 100 {
		t.Errorf("%d groups were final and %d provisional", final, provisional)
	}
}

// requests writes a client that asks a server 100 times. Once it times out, and once another goroutine takes the request.
func requests(t testing.TB) *eventgraph.Graph {
	p := historytest.Start(t, t.TempDir(), "app")
	main := p.Main
	asks, answers := main.At(p.Site(1, "asks", "")).Make(0), main.At(p.Site(2, "answers", "")).Make(0)
	server, thief := main.At(p.Site(3, "serve", "")).Go(), main.At(p.Site(4, "steal", "")).Go()
	ask, hear, take, answer, giveUp := p.Site(10, "", ""), p.Site(11, "", ""), p.Site(20, "", ""), p.Site(21, "", ""), p.Site(12, "", "")
	for i := range 100 {
		switch i {
		case 30:
			main.At(ask).Hand(asks, server.At(take))
		case 50:
			main.At(giveUp).Do(trace.Default, nil)
		case 70:
			main.At(ask).Hand(asks, thief.At(p.Site(30, "", "")))
		default:
			main.At(ask).Hand(asks, server.At(take))
			server.At(answer).Hand(answers, main.At(hear))
		}
	}
	main.Do(trace.Send, main.At(p.Site(40, "late", "")).Make(1))
	return load(t, p)
}

func TestOddGroups(t *testing.T) {
	graph := requests(t)
	for name, test := range map[string]struct {
		partition   *groups.Partition
		count, size int
		odd         []string
	}{
		"atoms":     {groups.Atoms(graph), 98, 2, []string{"send late, not received", "→ steal", "default"}},
		"molecules": {groups.Molecules(graph), 96, 4, []string{"send late, not received", "→ steal", "asks → serve", "default"}},
	} {
		catalog := test.partition.Shapes()
		if usual := catalog.Shapes[0]; usual.Count != test.count || usual.Largest != test.size || usual.Odd != "" {
			t.Errorf("%s: the commonest shape is %+v", name, usual)
		}
		if !slices.EqualFunc(catalog.Oddities, test.odd, func(odd *groups.Oddity, want string) bool { return strings.Contains(odd.What, want) }) {
			for _, odd := range catalog.Oddities {
				t.Log(odd.What, ": ", odd.Why)
			}
			t.Errorf("%s: want the oddities %q", name, test.odd)
		}
	}
}

// A molecule that has a whole request and its reply lacks nothing, though others also have a report.
func TestWholeMoleculeIsNotOdd(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	main := p.Main
	asks, answers, reports := main.Make(0), main.Make(0), main.Make(0)
	server, logger := main.At(p.Site(3, "serve", "")).Go(), main.At(p.Site(4, "log", "")).Go()
	ask, hear, take, answer := p.Site(10, "", ""), p.Site(11, "", ""), p.Site(20, "", ""), p.Site(21, "", "")
	look, report, read := p.Site(22, "", ""), p.Site(23, "", ""), p.Site(30, "", "")
	for i := range 100 {
		main.At(ask).Hand(asks, server.At(take))
		if i <= 30 {
			server.At(look).Do(trace.Now, nil)
		}
		server.At(answer).Hand(answers, main.At(hear))
		if i < 30 {
			server.At(report).Hand(reports, logger.At(read))
		}
	}
	catalog := groups.Molecules(load(t, p)).Shapes()
	if rare := catalog.Shapes[2]; rare.Count != 1 || len(rare.Steps) != 3 || rare.Odd != "" {
		t.Errorf("the molecule with a look and no report is %+v", rare)
	}
}

// One message that spans the whole run makes the search as deep as the run is long.
func TestLongGroup(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	c := p.Main.Make(1)
	send := p.Main.Do(trace.Send, c)
	for range 100_000 {
		p.Main.Do(trace.Now, nil)
	}
	p.Main.Do(trace.Recv, c, send)
	if atoms := groups.Atoms(load(t, p)); atoms.Len() != 3 || len(atoms.Events(2)) != 100_002 {
		t.Errorf("got %d groups", atoms.Len())
	}
}
