package findings

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxCallers = 4    // in a chain
	maxChains  = 3    // of a party
	maxTried   = 1000 // goroutines of a party whose callers are read
)

// callersOf returns the different chains of calls by which a group of goroutines came to the line at which they wait.
// There are none unless that is in a helper which several places call.
func (p *process) callersOf(group []*history.Goroutine) (chains [][]*trace.Site) {
	for _, g := range group[:min(len(group), maxTried)] {
		calls := g.Callers()
		if stack := p.stackOf[uint64(g.GoID)]; len(calls) == 0 && stack != nil {
			calls = p.callersIn(stack)
		}
		calls = slices.DeleteFunc(calls, func(call *trace.Site) bool { return samePlace(call, g.Site) }) // a go statement's wrapper
		chain := p.throughHelpers(g.Block.Site, calls)
		known := slices.ContainsFunc(chains, func(other []*trace.Site) bool { return slices.EqualFunc(chain, other, samePlace) })
		if len(chain) > 0 && !known && len(chains) < maxChains {
			chains = append(chains, chain)
		}
	}
	return chains
}

// throughHelpers returns the calls that lead to a site, up to the first that is in a function with only one caller.
func (p *process) throughHelpers(site *trace.Site, calls []*trace.Site) []*trace.Site {
	for i, call := range calls {
		if i == maxCallers || !p.sources.isShared(site, call) {
			return calls[:i]
		}
		site = call
	}
	return calls
}

// callersIn is [history.Goroutine.Callers] for a stack of a dump.
func (p *process) callersIn(stack *stacks.Goroutine) (calls []*trace.Site) {
	for _, frame := range p.ownFrames(stack) {
		importPath, function, _ := stacks.SplitFunction(frame.Function)
		if last := len(calls) - 1; last < 0 || calls[last].Function != function || calls[last].Package != importPath {
			calls = append(calls, &trace.Site{Package: importPath, Function: function, File: frame.File, Line: frame.Line})
		}
	}
	return calls[min(1, len(calls)):]
}

// addCallers gives the latest party its chains of callers, and returns their lines.
func (d *draft) addCallers(chains ...[]*trace.Site) []*trace.Site {
	party := &d.Parties[len(d.Parties)-1]
	for _, chain := range slices.DeleteFunc(chains, func(chain []*trace.Site) bool { return len(chain) == 0 }) {
		var positions, short []string
		for _, call := range chain {
			positions, short = append(positions, history.Position(call)), append(short, d.at(call))
		}
		party.Callers = append(party.Callers, positions)
		party.addFact("called from " + strings.Join(short, ", from "))
	}
	return slices.Concat(chains...)
}
