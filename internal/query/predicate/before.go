package predicate

import (
	"github.com/ddgen/ddgen/internal/analysis/lattice"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// A chainKey is a use of before.
type chainKey struct {
	at *eval.Node
	scope
}

// before compiles before(a, b, …): an event that makes each condition true happens before one for the next.
// Once such a chain is complete it holds for good, which the last goroutine alone can tell.
func (c *compiler) before(node *eval.Node, in scope) *term {
	if in.implied { // each stage has a goroutine of its own
		in.subject, in.implied = nil, false
	}
	if t := c.chains[chainKey{node, in}]; t != nil {
		return t
	}
	var stages [][]lattice.Local
	var unknown []*term
	for _, arg := range node.Args {
		stage := c.make(holds, arg, c.compileCondition(arg, in))
		if stage.value == true && c.recording != nil {
			return c.fail(arg, "expected a condition that an event makes true, found one that always holds")
		}
		conditions, ok := disjuncts(stage)
		if !ok {
			return c.fail(arg, "expected a condition on one goroutine, or several joined by || or any; this one needs several goroutines at once")
		}
		if d := firstUnknown(stage); d != nil {
			unknown = append(unknown, constantOf(d))
		}
		stages = append(stages, conditions)
	}
	if c.recording == nil {
		return c.fail(node, "%v", errNoPast)
	}
	c.steps -= len(stages) * c.recording.Len()
	ends := c.recording.linked(stages)
	c.chains[chainKey{node, in}] = c.join(or, node, append(ends, unknown...)...)
	return c.chains[chainKey{node, in}]
}

// firstUnknown returns an unknown value that some part of t has in some state, and a fault rather than any other.
func firstUnknown(t *term) (found *unknownValue) {
	seen := map[*term]bool{}
	var visit func(t *term)
	visit = func(t *term) {
		seen[t] = true
		for _, v := range t.values() {
			if d := asUnknown(v); d != nil && (found == nil || found.at == nil && d.at != nil) {
				found = d
			}
		}
		for _, arg := range t.args {
			if !seen[arg] {
				visit(arg)
			}
		}
	}
	visit(t)
	return found
}
