package diagram

import "github.com/ddgen/ddgen/internal/history"

// A Light says how a node stands to a chosen one. Those that are concurrent with it have none.
type Light uint8

// The lights. The chosen node has both.
const (
	Past Light = 1 << iota
	Future
)

// A cone is the causal past and future of some nodes, each with the nodes themselves. The zero cone is that of none.
type cone struct {
	apex    Node        // the node, if there is just one
	past    history.Cut // the past lies before it
	without history.Cut // the future lies beyond it
}

func (x *Index) newCone(nodes ...Node) cone {
	return cone{past: x.Past(nodes...), without: x.Without(nodes...)}
}

// coneOf returns the cone of one node, which may be None. The latest is kept.
func (x *Index) coneOf(apex Node) cone {
	if apex == None {
		return cone{}
	}
	if x.cone.apex != apex {
		x.cone = x.newCone(apex)
		x.cone.apex = apex
	}
	return x.cone
}

func (x *Index) light(c *cone, n Node) (light Light) {
	if c.past == nil {
		return 0
	}
	if x.Holds(c.past, n) {
		light |= Past
	}
	if !x.Holds(c.without, n) {
		light |= Future
	}
	return light
}
