package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings/ownership"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// provedStuck returns those of p's stuck goroutines that nothing alive can release. Where [process.findLiveness]
// goes by what goroutines were seen to do, this goes only by what the source lets them do.
//
// It is the greatest set in which each wait can be ended only by members of the set and by goroutines that have ended.
func (p *process) provedStuck() map[*history.Goroutine]bool {
	proved := map[*history.Goroutine]bool{}
	for _, g := range p.stuck {
		proved[g] = true
	}
	children := map[*history.Goroutine][]*history.Goroutine{}
	for _, g := range p.Goroutines {
		children[g.Parent] = append(children[g.Parent], g)
	}
	halted := func(g *history.Goroutine) bool { return proved[g] || g.Last.Kind == trace.End }
	for again := true; again; {
		again = false
		judged := map[operation]bool{}
		for _, g := range p.stuck {
			mayEnd := func(want history.Want) bool {
				op := operation{want.Kind, want.Object}
				if _, known := judged[op]; !known || !want.Object.Exists() {
					judged[op] = p.mayEnd(g, want, halted, children)
				}
				return judged[op]
			}
			if proved[g] && slices.ContainsFunc(g.Block.Wants, mayEnd) {
				delete(proved, g)
				again = true
			}
		}
	}
	return proved
}

// mayEnd reports whether a goroutine that is not halted might let g do what it wants.
func (p *process) mayEnd(g *history.Goroutine, want history.Want, halted func(*history.Goroutine) bool, children map[*history.Goroutine][]*history.Goroutine) bool {
	if !want.Object.Exists() {
		return want.Kind != trace.Send && want.Kind != trace.Recv // else it is a nil channel
	}
	if want.Kind == trace.Join {
		return true // a subtest that is stuck is proof enough by itself
	}
	proof := p.sources.proof(want.Site)
	if state := p.walk.State(want.Object); (proof.Balanced || want.Kind == trace.Once) && !state.Inexact {
		// One halted reader is not enough, since an assignment may have reset the lock after that one took it.
		holders := state.Holders()
		return len(holders) == 0 || slices.ContainsFunc(holders, func(holder history.Ref) bool { return !halted(holder.Goroutine) })
	}
	if proof.Cond && want.Kind != trace.CondWake {
		return true // it waits for the condition's lock, which others may have
	}
	return !proof.Local || slices.ContainsFunc(sharers(g, want.Site.Actual().File, proof, children), func(g *history.Goroutine) bool { return !halted(g) })
}

// sharers returns the goroutines that may hold a local object of g's: the one that declared it, and those that it was shared with.
func sharers(g *history.Goroutine, file string, proof ownership.Proof, children map[*history.Goroutine][]*history.Goroutine) []*history.Goroutine {
	received := func(g *history.Goroutine) bool {
		return g.Origin == history.Spawned && g.Parent != nil && g.Site.Actual().File == file && proof.SharedFrom(g.Site.Actual().Line)
	}
	for received(g) && g.Parent.Index < g.Index {
		g = g.Parent
	}
	all := []*history.Goroutine{g}
	for i := 0; i < len(all); i++ {
		for _, child := range children[all[i]] {
			if received(child) && child != g {
				all = append(all, child)
			}
		}
	}
	return all
}
