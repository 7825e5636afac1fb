package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
)

// A pair says that one goroutine used an object at the first site, and later another used it at the second.
type pair struct{ first, second uint64 }

// orderings are the pairs that a target's schedules have shown. A pair that has
// been seen only one way round is worth steering for.
type orderings struct {
	conflicts
	seen   map[pair]bool
	wanted []pair
	tries  map[pair]int
	sites  []uint64
	visits map[uint64]visits // the most that a schedule has shown
	swept  map[sweep]int
	scopes map[uint64]schedule.Scope // the narrowest in which a goroutine can be held at each site
	steps  [schedule.NumScopes]int   // the most events within each that a schedule which ended has had
	// Whether two goroutines have used one object in the user's code, and in a library.
	ownShared, libraryShared bool
}

func (o *orderings) add(s traceSummary) {
	if o.seen == nil {
		o.scopes = map[uint64]schedule.Scope{}
		o.seen, o.tries, o.visits, o.swept = map[pair]bool{}, map[pair]int{}, map[uint64]visits{}, map[sweep]int{}
	}
	o.ownShared, o.libraryShared = o.ownShared || s.ownShared, o.libraryShared || s.libraryShared
	for _, site := range s.sites {
		o.scopes[site] = max(o.scopes[site], s.scopes[site])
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

// scope draws where a schedule may switch. Half of them switch only in the user's
// code, where most bugs are. All do if no library's object is shared, since no other could go otherwise.
func (o *orderings) scope(random *rand.Rand) schedule.Scope {
	switch {
	case !o.libraryShared:
		return schedule.InOwnCode
	case !o.ownShared:
		return pick(random, schedule.AtCalls, schedule.Everywhere)
	}
	return pick(random, schedule.InOwnCode, schedule.InOwnCode, schedule.AtCalls, schedule.Everywhere)
}

// sitesIn returns those at which a goroutine can be held.
func (o *orderings) sitesIn(scope schedule.Scope) []uint64 {
	return slices.DeleteFunc(slices.Clone(o.sites), func(site uint64) bool { return o.scopes[site] < scope })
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
func (o *orderings) nextSweep(random *rand.Rand, scope schedule.Scope) (best sweep) {
	sites := o.sitesIn(scope)
	for _, i := range random.Perm(len(sites)) {
		v := o.visits[sites[i]]
		for _, skip := range []int{0, v.byOne - 1, v.all - 1, min(1, v.all-1)} {
			if s := (sweep{sites[i], max(skip, 0)}); best.site == 0 || o.swept[s] < o.swept[best] {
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
func (o *orderings) site(random *rand.Rand, scope schedule.Scope) uint64 {
	sites := o.sitesIn(scope)
	if len(sites) == 0 {
		return 0
	}
	return pick(random, sites...)
}

// unseen returns a pair that no schedule has shown, and that has been steered for least.
// Many are impossible, so it never gives up on any but keeps going round.
func (o *orderings) unseen(random *rand.Rand, scope schedule.Scope) (best pair, found bool) {
	wanted := slices.DeleteFunc(slices.Clone(o.wanted), func(p pair) bool { return min(o.scopes[p.first], o.scopes[p.second]) < scope })
	for _, i := range random.Perm(len(wanted)) {
		if p := wanted[i]; !o.seen[p] && (!found || o.tries[p] < o.tries[best]) {
			best, found = p, true
		}
	}
	if found {
		o.tries[best]++
	}
	return best, found
}
