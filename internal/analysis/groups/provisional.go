package groups

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// Provisional reports, for each group of a run that is still being written, whether later events could change it.
//
// A group grows only by a later event that it must hold: the receive of an open
// send, or the rest of a round or a critical section. That event may follow
// anything that follows the group, so all of those are provisional too. A reader
// can also meet an effect before the cause is written.
func (p *Partition) Provisional() []bool {
	provisional := make([]bool, p.Len())
	for _, g := range p.Graph.Run.Goroutines {
		if p.tied != nil && g.Last.Kind != trace.End && g.Process.Trace.Exit == nil {
			p.markUnfinished(provisional, p.eventsOf(g))
		}
	}
	incomplete := func(n eventgraph.Node) bool {
		label := p.label(n)
		return (label.Lost || label.Inexact || p.isOpen(n)) && p.Graph.Goroutine(n).Process.Trace.Exit == nil
	}
	var after []Group
	for g := range Group(p.Len()) {
		after = p.After(after[:0], g)
		provisional[g] = provisional[g] || slices.ContainsFunc(p.Events(g), incomplete) ||
			slices.ContainsFunc(after, func(earlier Group) bool { return provisional[earlier] })
	}
	return provisional
}

// markUnfinished marks the molecules of a goroutine's last round, and of a lock that it still holds.
func (p *Partition) markUnfinished(provisional []bool, events []eventgraph.Node) {
	for _, n := range slices.Backward(events) {
		if communicates(p.label(n)) {
			provisional[p.Of(n)] = true
			break
		}
	}
	if held := p.sections(events, func([]eventgraph.Node) {}); held != eventgraph.None {
		provisional[p.Of(held)] = true
	}
}
