package automaton

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
)

const (
	maxCached = 1 << 22 // words of the states of one automaton and direction
	stateSize = 32      // about the words of a state, without its nodes
	nodeWork  = 4       // what coming to a node costs, where taking an event costs 1
)

// A State is where a pattern stands after some events.
type State struct {
	Accepts bool // they match

	nodes   []int32 // those that may take an event, and accept, in increasing order
	edges   memo[Symbol, *State]
	choices memo[int32, choice] // of a backward state
}

// A memo is a map that is quick while it is small.
type memo[K comparable, V any] struct {
	keys   []K
	values []V
	more   map[K]V
}

func (m *memo[K, V]) get(key K) (value V, found bool) {
	if i := slices.Index(m.keys, key); i >= 0 {
		return m.values[i], true
	}
	value, found = m.more[key]
	return value, found
}

func (m *memo[K, V]) put(key K, value V) {
	const small = 8
	switch {
	case len(m.keys) < small:
		m.keys, m.values = append(m.keys, key), append(m.values, value)
	case m.more == nil:
		m.more = map[K]V{key: value}
	default:
		m.more[key] = value
	}
}

// A cache has one State for each set of nodes. When it is full it begins anew.
type cache struct {
	states map[string]*State
	start  *State
	size   int
}

func (c *cache) state(nodes []int32) *State {
	if len(nodes) == 0 {
		return nil
	}
	slices.Sort(nodes)
	key := appendKey(nil, nodes)
	s := c.states[string(key)]
	if s == nil {
		if c.states == nil || c.size > maxCached {
			*c = cache{states: map[string]*State{}}
		}
		s = &State{Accepts: nodes[0] == accept, nodes: nodes}
		c.states[string(key)], c.size = s, c.size+stateSize+len(nodes)
	}
	return s
}

// Start returns the state before any event.
func (a *Automaton) Start() *State {
	if a.forward.start == nil {
		a.forward.start = a.close([]int32{a.entry})
	}
	return a.forward.start
}

// Next returns the state after a watched event, or nil if the pattern cannot take it.
func (a *Automaton) Next(s *State, symbol Symbol) *State {
	next, known := s.edges.get(symbol)
	if !known {
		var taken []int32
		for _, n := range s.nodes {
			if n != accept && a.takes(n, symbol) {
				taken = append(taken, a.nodes[n].next)
			}
		}
		a.spend(nodeWork * len(s.nodes))
		next = a.close(taken)
		s.edges.put(symbol, next)
	}
	return next
}

// close returns the state of all that pending leads to without an event.
func (a *Automaton) close(pending []int32) *State {
	var reached []int32
	work := 2 * stateSize
	for a.search++; len(pending) > 0; work++ {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch {
		case !a.visit(n):
		case n == accept || a.nodes[n].pattern != nil:
			reached = append(reached, n)
		default:
			pending = append(pending, a.nodes[n].next, a.nodes[n].other)
		}
	}
	a.spend(nodeWork * work)
	return a.forward.state(reached)
}

// Expected returns the patterns of single events that s can take.
func (a *Automaton) Expected(s *State) (patterns []*model.Pattern) {
	seen := map[*model.Pattern]bool{nil: true}
	for _, n := range slices.Backward(s.nodes) {
		if p := a.nodes[n].pattern; !seen[p] {
			seen[p], patterns = true, append(patterns, p)
		}
	}
	return patterns
}
