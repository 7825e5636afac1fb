package explore

import (
	"math/rand/v2"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// A pair says that one goroutine used an object at the first site, and then another used it at the second.
type pair struct{ first, second uint64 }

// orderings are the pairs that a target's schedules have shown. A pair that has
// been seen only one way round is worth steering for.
type orderings struct {
	seen   map[pair]bool
	wanted []pair
	tries  map[pair]int
}

func (o *orderings) add(pairs []pair) {
	if o.seen == nil {
		o.seen, o.tries = map[pair]bool{}, map[pair]int{}
	}
	for _, p := range pairs {
		if !o.seen[p] {
			o.seen[p], o.wanted = true, append(o.wanted, pair{p.second, p.first})
		}
	}
}

// unseen returns a pair that no schedule has shown, and that has been steered for least.
// Many are impossible, so it never gives up on any but keeps going round.
func (o *orderings) unseen(random *rand.Rand) (best pair, found bool) {
	for _, i := range random.Perm(len(o.wanted)) {
		if p := o.wanted[i]; !o.seen[p] && (!found || o.tries[p] < o.tries[best]) {
			best, found = p, true
		}
	}
	if found {
		o.tries[best]++
	}
	return best, found
}

// A shape is what the planner learns from a trace.
type shape struct {
	events   int
	pairs    []pair // in order of first appearance
	choices  bool   // another schedule could go otherwise
	parallel bool
}

func shapeOf(file *trace.File) (s shape, err error) {
	type use struct {
		goroutine uint64
		site      uint32
	}
	latest, seen := map[uint64]use{}, map[[2]uint32]bool{}
	hash := func(site uint32) uint64 { return replay.IDOf(file.Site(site)).Hash() }
	for r, err := range file.Causal() {
		if err != nil {
			return s, err
		}
		if !r.Kind.IsEvent() {
			continue
		}
		s.events++
		switch r.Kind {
		case trace.Go, trace.Range, trace.Random, trace.Arm, trace.Context, trace.Send, trace.Recv:
			s.choices = true
		case trace.Start:
			s.choices = s.choices || r.Flags&trace.Foreign != 0
		case trace.Parallel:
			s.parallel = true
		}
		if r.Object == 0 || r.Kind == trace.Make {
			continue
		}
		before, used := latest[r.Object]
		if sites := [2]uint32{before.site, r.Site}; used && before.goroutine != r.Goroutine && !seen[sites] {
			seen[sites], s.pairs = true, append(s.pairs, pair{hash(before.site), hash(r.Site)})
		}
		latest[r.Object] = use{r.Goroutine, r.Site}
	}
	return s, nil
}
