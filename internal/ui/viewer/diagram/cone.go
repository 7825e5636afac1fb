package diagram

// A Light says how a node stands to a chosen one. Those that are concurrent with it have none.
type Light uint8

// The lights. The chosen node has both.
const (
	Past Light = 1 << iota
	Future
)

// A cone is the causal past and future of one node.
type cone struct {
	apex  Node
	light []Light
}

// coneOf returns the light of every node, found by one sweep each way from apex. The latest is kept.
func (x *Index) coneOf(apex Node) []Light {
	if x.cone == nil {
		x.cone = &cone{apex: None, light: make([]Light, x.Len())}
	}
	light := x.cone.light
	if x.cone.apex == apex {
		return light
	}
	clear(light)
	x.cone.apex = apex
	if apex == None {
		return light
	}
	light[apex] = Past | Future
	x.spread(light, apex, apex)
	return light
}

// spread passes Past on to causes, and Future to effects. The nodes that have either lie from first to last.
func (x *Index) spread(light []Light, first, last Node) {
	for n := last; n >= 0; n-- {
		if light[n]&Past != 0 {
			for cause := range x.causes(n) {
				light[cause] |= Past
			}
		}
	}
	for n := first + 1; int(n) < x.Len(); n++ {
		for cause := range x.causes(n) {
			light[n] |= light[cause] & Future
		}
	}
}
