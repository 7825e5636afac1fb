package groups

import (
	"iter"
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// Ends yields each group in order with the cut at which it ends, as [Partition.Bounds]
// has it, keyed by [history.Goroutine.Index]. The cuts share memory.
func (p *Partition) Ends() iter.Seq2[Group, clock.Vector] {
	return func(yield func(Group, clock.Vector) bool) {
		var pasts []clock.Vector
		if p.shown != nil {
			pasts = p.pasts()
		}
		propagate(p, clock.Vector.Merge, func(g Group, _ []Group, end clock.Vector) (clock.Vector, bool) {
			if pasts != nil {
				end = end.Merge(pasts[g])
			}
			for _, n := range p.Events(g) {
				if next := p.next(n); next == eventgraph.None || p.Of(next) != g {
					end = end.Raise(uint64(p.Graph.Goroutine(n).Index), p.Graph.Seq(n)+1)
				}
			}
			return end, yield(g, end)
		})
	}
}

// propagate passes values down the DAG. visit gets each group in order, those that it directly follows,
// and their values merged. It returns the group's own value, and whether to go on. A value is dropped after its last use.
func propagate[T any](p *Partition, merge func(T, T) T, visit func(g Group, after []Group, before T) (T, bool)) {
	var after []Group
	lastUse := make([]Group, p.Len())
	for g := range Group(p.Len()) {
		after = p.After(after[:0], g)
		for _, earlier := range after {
			lastUse[earlier] = g
		}
	}
	needed := map[Group]T{}
	for g := range Group(p.Len()) {
		var before T
		after = p.After(after[:0], g)
		for _, earlier := range after {
			before = merge(before, needed[earlier])
			if lastUse[earlier] == g {
				delete(needed, earlier)
			}
		}
		own, more := visit(g, after, before)
		if !more {
			return
		}
		if lastUse[g] > g {
			needed[g] = own
		}
	}
}

// Restricted yields in order each group that is chosen, with the chosen groups
// that have an edge to it, or that lead to it through hidden groups alone. So
// the chosen groups precede each other just as they do in the whole DAG. A nil
// chosen stands for all. The list is valid until the next is yielded.
func (p *Partition) Restricted(chosen []bool) iter.Seq2[Group, []Group] {
	return func(yield func(Group, []Group) bool) {
		var after []Group
		if !slices.Contains(chosen, false) {
			for g := range Group(p.Len()) {
				after = p.After(after[:0], g)
				if !yield(g, after) {
					return
				}
			}
			return
		}
		// A group is counted for the goroutine of its first event, whose groups are in a chain.
		// Those that are seen and not covered are the latest chosen ones in a group's past.
		type past struct{ seen, covered clock.Vector }
		propagate(p, func(a, b past) past { return past{a.seen.Merge(b.seen), a.covered.Merge(b.covered)} },
			func(g Group, direct []Group, before past) (past, bool) {
				if !chosen[g] {
					return before, true
				}
				after = slices.DeleteFunc(append(after[:0], direct...), func(earlier Group) bool { return !chosen[earlier] })
				for _, count := range before.seen.Beyond(before.covered) {
					after = append(after, Group(count-1))
				}
				slices.Sort(after)
				owner := uint64(p.Graph.Goroutine(p.Events(g)[0]).Index)
				return past{before.seen.Raise(owner, uint64(g)+1), before.seen}, yield(g, slices.Compact(after))
			})
	}
}
