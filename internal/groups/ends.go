package groups

import (
	"iter"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/causality"
)

// Ends yields each group in order with the cut at which it ends, as [Partition.Bounds]
// has it, keyed by [history.Goroutine.Index]. The cuts share memory, and each is
// dropped after the last group that follows it directly.
func (p *Partition) Ends() iter.Seq2[Group, clock.Vector] {
	return func(yield func(Group, clock.Vector) bool) {
		var after []Group
		lastUse := make([]Group, p.Len())
		for g := range Group(p.Len()) {
			after = p.After(after[:0], g)
			for _, earlier := range after {
				lastUse[earlier] = g
			}
		}
		needed := map[Group]clock.Vector{}
		for g := range Group(p.Len()) {
			var end clock.Vector
			after = p.After(after[:0], g)
			for _, earlier := range after {
				if end = end.Merge(needed[earlier]); lastUse[earlier] == g {
					delete(needed, earlier)
				}
			}
			for _, n := range p.Events(g) {
				if next := p.Graph.Next(n); next == causality.None || p.Of(next) != g {
					end = end.Raise(uint64(p.Graph.Goroutine(n).Index), p.Graph.Seq(n)+1)
				}
			}
			if lastUse[g] > g {
				needed[g] = end
			}
			if !yield(g, end) {
				return
			}
		}
	}
}
