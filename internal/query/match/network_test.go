package match

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A network is a small program whose channels each have one sender and one receiver.
// So every schedule gives each goroutine the same events, and each receive the same send.
type network struct {
	sequences [][]operation // main's, and then those of main.1, main.2 and so on
}

// An operation sends or receives on a channel called a or b, or takes and frees the one lock.
type operation struct {
	kind  trace.Kind
	pipe  pipe
	nth   int // of its kind on that pipe
	place int // its Seq
}

type pipe struct {
	name     string // a is unbuffered, and b holds two values
	from, to int
}

func (p pipe) capacity() int { return map[string]int{"b": 2}[p.name] }

// functions are those of a network's goroutines.
var functions = []string{"main", "worker", "worker", "helper"}

func idOf(g int) string {
	if g == 0 {
		return "main"
	}
	return fmt.Sprint("main.", g)
}

// randomNetwork returns a network that runs to its end, though some values may stay in their buffers.
func randomNetwork(random *rand.Rand, steps int, locks bool) *network {
	n := &network{sequences: make([][]operation, len(functions))}
	sent, received := map[pipe]int{}, map[pipe]int{}
	var buffered []pipe
	add := func(g int, kind trace.Kind, p pipe, counts map[pipe]int) {
		n.sequences[g] = append(n.sequences[g], operation{kind: kind, pipe: p, nth: counts[p]})
		counts[p]++
	}
	for range steps {
		order := random.Perm(len(functions))
		p := pipe{[]string{"a", "b"}[random.IntN(2)], order[0], order[1]}
		switch {
		case len(buffered) > 0 && random.IntN(2) == 0:
			add(buffered[0].to, trace.Recv, buffered[0], received)
			buffered = buffered[1:]
		case p.capacity() == 0:
			add(p.from, trace.Send, p, sent)
			add(p.to, trace.Recv, p, received)
		case sent[p]-received[p] < p.capacity():
			add(p.from, trace.Send, p, sent)
			buffered = append(buffered, p)
		}
		if locks && random.IntN(2) == 0 {
			n.sequences[order[2]] = append(n.sequences[order[2]], operation{kind: trace.Lock})
		}
	}
	return n
}

// record runs the network under a random schedule.
func (n *network) record(t testing.TB, schedule *rand.Rand) *history.Run {
	p := historytest.Start(t, t.TempDir(), "app")
	sites := map[operation]uint32{}
	for i, name := range []string{"a", "b"} {
		sites[operation{kind: trace.Send, pipe: pipe{name: name}}] = p.Site(20+i, name, name+" <- 1")
		sites[operation{kind: trace.Recv, pipe: pipe{name: name}}] = p.Site(30+i, name, "<-"+name)
	}
	siteOf := func(o operation) uint32 { return sites[operation{kind: o.kind, pipe: pipe{name: o.pipe.name}}] }
	locking := p.Site(40, "mu", "mu.Lock()")
	mu, channels := p.Main.At(locking).Touch(trace.ClassMutex), map[pipe]*historytest.Object{}
	for _, o := range slices.Concat(n.sequences...) {
		if o.kind == trace.Send && o.nth == 0 {
			channels[o.pipe] = p.Main.At(p.Site(10+o.pipe.capacity(), o.pipe.name, "make")).Make(uint64(o.pipe.capacity()))
		}
	}
	goroutines, seqs := []*historytest.Goroutine{p.Main}, []int{len(channels) + len(functions), 1, 1, 1}
	for _, function := range functions[1:] {
		goroutines = append(goroutines, p.Main.At(p.Site(15, function, "go "+function+"()")).Go())
	}
	rest, buffers := slices.Clone(n.sequences), map[pipe][]historytest.Event{}
	finish := func(g int) {
		rest[g][0].place, rest[g] = seqs[g], rest[g][1:]
		seqs[g]++
	}
	for slices.ContainsFunc(rest, func(events []operation) bool { return len(events) > 0 }) {
		g := schedule.IntN(len(rest))
		if len(rest[g]) == 0 {
			continue
		}
		o, own := rest[g][0], goroutines[g]
		switch peer := rest[o.pipe.to]; {
		case o.kind == trace.Lock:
			own.At(locking).Do(trace.Lock, mu)
			own.Do(trace.Unlock, mu)
			seqs[g]++
		case o.kind == trace.Send && len(buffers[o.pipe]) < o.pipe.capacity():
			buffers[o.pipe] = append(buffers[o.pipe], own.At(siteOf(o)).Do(trace.Send, channels[o.pipe]))
		case o.kind == trace.Recv && len(buffers[o.pipe]) > 0:
			own.At(siteOf(o)).Do(trace.Recv, channels[o.pipe], buffers[o.pipe][0])
			buffers[o.pipe] = buffers[o.pipe][1:]
		case o.kind == trace.Send && o.pipe.capacity() == 0 && peer[0].pipe == o.pipe:
			own.At(siteOf(o)).Hand(channels[o.pipe], goroutines[o.pipe.to].At(siteOf(peer[0])))
			finish(o.pipe.to)
		default:
			continue
		}
		finish(g)
	}
	return historytest.Open(t, p.Path)
}

// mustMatch returns the result and the report of a model that has no fault, whether or not the run matches it.
func mustMatch(t testing.TB, run *history.Run, text string) (*Result, *Report) {
	t.Helper()
	result, report, err := tryMatch(run, text)
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	return result, report
}

func tryMatch(run *history.Run, text string) (*Result, *Report, error) {
	file, err := model.Parse("app.model", text)
	if err != nil {
		return nil, nil, err
	}
	result, err := Run(run, file, Options{})
	if err != nil {
		return nil, nil, err
	}
	report, err := result.Report()
	return result, report, err
}
