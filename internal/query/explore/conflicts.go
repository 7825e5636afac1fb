package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/replay/search"
)

// conflicts are the pairs of a target in which one operation has come right after another goroutine's on the same object, and one of
// them has changed that. A schedule that shows a new one has brought the program into a state that is new, and is a lead.
type conflicts struct {
	shown      map[pair]bool
	conflicted map[uint64]bool // their sites
	leads      []schedule.Config
}

// addConflicts takes in what a schedule has shown. One that has failed is no lead, since those near it would only fail alike.
func (c *conflicts) addConflicts(t *trial) {
	if c.shown == nil {
		c.shown, c.conflicted = map[pair]bool{}, map[uint64]bool{}
	}
	known := len(c.shown)
	for _, p := range t.summary.conflicts {
		c.shown[p], c.conflicted[p.first], c.conflicted[p.second] = true, true, true
	}
	if len(c.shown) > known && t.config.Strategy == search.Focus && len(t.findings) == 0 && !t.brief {
		c.leads = append(c.leads, t.config)
	}
}

// nextLead returns one, or nil. The later a pair is first seen, the rarer it is, so later leads get more tries.
func (c *conflicts) nextLead(random *rand.Rand) *schedule.Config {
	if len(c.leads) == 0 {
		return nil
	}
	return &c.leads[len(c.leads)-between(random, 1, len(c.leads)+1)]
}

// maxFocus is the most sites that a schedule has in focus.
const maxFocus = 48

// rareConflicts returns sites at which goroutines conflict and can be held: those that no schedule has passed more than some number of times.
func (o *orderings) rareConflicts(random *rand.Rand, scope schedule.Scope) []uint64 {
	sites := slices.DeleteFunc(o.sitesIn(scope), func(site uint64) bool { return !o.conflicted[site] })
	if len(sites) == 0 {
		return nil
	}
	most := o.visits[slices.MinFunc(sites, func(a, b uint64) int { return cmp.Compare(o.visits[a].all, o.visits[b].all) })].all
	most = max(most, pick(random, 4, 8, 16, 64))
	sites = slices.DeleteFunc(sites, func(site uint64) bool { return o.visits[site].all > most })
	if len(sites) > maxFocus { // those that first came at about the same time are the likeliest to belong together
		first := random.IntN(len(sites) - maxFocus + 1)
		sites = sites[first : first+maxFocus]
	}
	return sites
}
