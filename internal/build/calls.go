package build

import (
	"slices"

	"github.com/ddgen/ddgen/internal/build/instrument"
)

// checkCalls names the patterns of --calls that have no effect.
func (p *Plan) checkCalls(results []*instrument.Result) {
	for _, pattern := range p.options.Calls {
		if !slices.ContainsFunc(results, func(r *instrument.Result) bool { return slices.Contains(r.Calls, pattern) }) {
			p.note("--calls %s matches no function of the instrumented packages", pattern)
		}
	}
}
