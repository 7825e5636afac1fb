package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/logging/trace"
)

// A pair says that one goroutine used an object at the first site, and later another used it at the second.
type pair struct{ first, second uint64 }

// orderings are the pairs that a target's schedules have shown. A pair that has
// been seen only one way round is worth steering for.
type orderings struct {
	seen   map[pair]bool
	wanted []pair
	tries  map[pair]int
	sites  []uint64
	visits map[uint64]visits // the most that a schedule has shown
	swept  map[sweep]int
}

func (o *orderings) add(s traceSummary) {
	if o.seen == nil {
		o.seen, o.tries, o.visits, o.swept = map[pair]bool{}, map[pair]int{}, map[uint64]visits{}, map[sweep]int{}
	}
	for _, site := range s.sites {
		most, known := o.visits[site]
		if !known {
			o.sites = append(o.sites, site)
		}
		o.visits[site] = visits{max(most.all, s.visits[site].all), max(most.byOne, s.visits[site].byOne)}
	}
	for _, p := range s.pairs {
		if !o.seen[p] {
			o.seen[p], o.wanted = true, append(o.wanted, pair{p.second, p.first})
		}
	}
}

// visits counts how often a site was passed in a schedule.
type visits struct{ all, byOne int }

// A sweep is a site and the number of visits to it after which a goroutine is held.
type sweep struct {
	site uint64
	skip int
}

// nextSweep returns the sweep that has been tried least. A later visit often
// mends what an earlier one got wrong, so the last ones are tried as well as the first.
func (o *orderings) nextSweep(random *rand.Rand) (best sweep) {
	for _, i := range random.Perm(len(o.sites)) {
		v := o.visits[o.sites[i]]
		for _, skip := range []int{0, v.byOne - 1, v.all - 1, min(1, v.all-1)} {
			if s := (sweep{o.sites[i], max(skip, 0)}); best.site == 0 || o.swept[s] < o.swept[best] {
				best = s
			}
		}
	}
	if best.site != 0 {
		o.swept[best]++
	}
	return best
}

// site returns any site at which a goroutine can be held, or 0 if none is known.
func (o *orderings) site(random *rand.Rand) uint64 {
	if len(o.sites) == 0 {
		return 0
	}
	return pick(random, o.sites...)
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

// A traceSummary is what a search learns from a trace.
type traceSummary struct {
	events   int
	sites    []uint64 // in order of first appearance
	pairs    []pair   // likewise
	visits   map[uint64]visits
	choices  bool // another schedule could go otherwise
	timed    bool // it read the clock or waited for it
	race     bool
	parallel int // calls of t.Parallel
}

// maxUses is how many of the latest sites of an object a use is paired with.
const maxUses = 8

func summarize(file *trace.File) (s traceSummary, err error) {
	type use struct {
		goroutine uint64
		site      uint32
	}
	uses, seen, hashes := map[uint64][]use{}, map[[2]uint32]bool{}, map[uint32]uint64{}
	own := map[use]int{}
	s.visits, s.race = map[uint64]visits{}, file.Header.Race
	for r, err := range file.Causal() {
		if err != nil {
			return s, err
		}
		if !r.Kind.IsEvent() {
			continue
		}
		s.events++
		s.timed = s.timed || r.Kind == trace.Now || r.Kind == trace.Sleep || r.Kind == trace.Arm || r.Kind == trace.Context && r.Value != 0
		switch r.Kind {
		case trace.Go, trace.Range, trace.Random, trace.Arm, trace.Context, trace.Send, trace.Recv:
			s.choices = true
		case trace.Start:
			s.choices = s.choices || r.Flags&trace.Foreign != 0
		case trace.Parallel:
			s.parallel++
		}
		// A goroutine that is held at an unlock keeps the others out, and the rest concern no other goroutine.
		if slices.Contains([]trace.Kind{trace.Unlock, trace.RUnlock, trace.Make, trace.Go, trace.End, trace.Now, trace.Random, trace.Context, trace.Quit}, r.Kind) {
			continue
		}
		if hashes[r.Site] == 0 {
			hashes[r.Site] = schedule.SiteKey(file.Site(r.Site))
			s.sites = append(s.sites, hashes[r.Site])
		}
		own[use{r.Goroutine, r.Site}]++
		v := s.visits[hashes[r.Site]]
		s.visits[hashes[r.Site]] = visits{v.all + 1, max(v.byOne, own[use{r.Goroutine, r.Site}])}
		if r.Object == 0 {
			continue
		}
		for _, before := range uses[r.Object] {
			if sites := [2]uint32{before.site, r.Site}; before.goroutine != r.Goroutine && !seen[sites] {
				seen[sites], s.pairs = true, append(s.pairs, pair{hashes[before.site], hashes[r.Site]})
			}
		}
		others := slices.DeleteFunc(uses[r.Object], func(u use) bool { return u.site == r.Site })
		uses[r.Object] = append(others[max(0, len(others)+1-maxUses):], use{r.Goroutine, r.Site})
	}
	s.choices = s.choices || s.parallel > 1
	return s, nil
}
