package findings

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxParties bounds the groups of goroutines that a finding lists beside its core.
const maxParties = 6

// addWaiters adds the goroutines at the core of a finding, those that wait for them, and any others.
func (d *draft) addWaiters(core, behind, others []*history.Goroutine) {
	var causes []*trace.Site
	for _, group := range d.fold(core) {
		causes = append(causes, d.addGroup(group)...)
	}
	d.blame(causes...)
	rest := slices.Concat(d.fold(behind), d.fold(others))
	for i, group := range rest {
		if i == maxParties {
			d.party(nil, new(trace.Site), "and goroutines in "+display.Count(len(rest)-i, "more place")+"; 'ddgen show --all' lists them")
			break
		}
		if !waitsTo(group[0], trace.Join) {
			d.addGroup(group)
		}
	}
	for _, g := range core {
		d.blameTest(d.answerableFor(g))
	}
}

// answerableFor returns the goroutine that is to blame for g's wait: the one that has its loan, or else g.
func (p *process) answerableFor(g *history.Goroutine) *history.Goroutine {
	if lent := p.loans.lentBy(g); lent != nil {
		return lent.Goroutine
	}
	return g
}

func (d *draft) addGroup(group []*history.Goroutine) (causes []*trace.Site) {
	g := group[0]
	facts, causes := d.explain(g)
	party := d.party(d.answerableFor(g), d.placeOf(g), facts...)
	party.Count = len(group)
	causes = append(causes, d.addCallers(d.callersOf(group)...)...)
	if g.Origin == history.Spawned && d.Kind == Leak && g.Site.HasUserFrame() && waitsForUser(g) && !g.Block.Site.Background {
		party.addFact("started at " + d.at(g.Site))
	}
	return causes
}

func byIndex(a, b *history.Goroutine) int { return a.Index - b.Index }

// fold groups the goroutines that run one function and wait in one place, in the order of the source. The user's come first.
func (p *process) fold(goroutines []*history.Goroutine) [][]*history.Goroutine {
	type place struct {
		site     *trace.Site
		function string
	}
	groups := display.Fold(goroutines, func(g *history.Goroutine) place { return place{p.placeOf(g), g.FunctionAt(g.Events)} })
	for _, group := range groups {
		slices.SortFunc(group, byIndex)
	}
	slices.SortStableFunc(groups, func(a, b []*history.Goroutine) int {
		x, y := p.placeOf(a[0]), p.placeOf(b[0])
		if x.HasUserFrame() != y.HasUserFrame() {
			return map[bool]int{true: -1, false: 1}[x.HasUserFrame()]
		}
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), a[0].Index-b[0].Index)
	})
	return groups
}
