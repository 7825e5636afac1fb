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
		d.blameTest(g)
	}
}

func (d *draft) addGroup(group []*history.Goroutine) (causes []*trace.Site) {
	g := group[0]
	facts, causes := d.explain(g)
	if g.Origin == history.Spawned && d.Kind == Leak {
		facts = append(facts, "started at "+d.at(g.Site))
	}
	d.party(g, g.Block.Site, facts...).Count = len(group)
	return causes
}

func byIndex(a, b *history.Goroutine) int { return a.Index - b.Index }

// fold groups the goroutines that run one function and wait in one place, in the order of the source.
func (p *process) fold(goroutines []*history.Goroutine) [][]*history.Goroutine {
	type place struct {
		site     *trace.Site
		function string
	}
	groups := display.Fold(goroutines, func(g *history.Goroutine) place { return place{g.Block.Site, g.Function()} })
	for _, group := range groups {
		slices.SortFunc(group, byIndex)
	}
	slices.SortStableFunc(groups, func(a, b []*history.Goroutine) int {
		x, y := a[0].Block.Site, b[0].Block.Site
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), a[0].Index-b[0].Index)
	})
	return groups
}
