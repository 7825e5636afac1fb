package match

import "github.com/ddgen/ddgen/internal/analysis/model"

// A matcher builds a tree.
//
// A loop takes as many rounds as it can, and "either" the first alternative
// that matches. Neither is reconsidered when something later fails.
type matcher struct {
	*tree
	*frontier
	taken        int // watched events behind the frontier
	attempt      int // counts the steps that were tried
	participants []*cursor
	open         []int32 // the nodes of the events that are under way

	farthest, farthestAttempt int // of the attempts that failed or gave something up

	haltAt int // the attempt to diagnose, or 0
	halted bool
}

// match builds the tree. If the model fails, it matches again up to the attempt
// that came farthest, since to keep the tree at every failure would cost too much.
func (t *tree) match(f *frontier) {
	first := &matcher{tree: t, frontier: f}
	if !first.matchModel() {
		t.refill(t.model.Root.At)
		(&matcher{tree: t, frontier: f, haltAt: first.farthestAttempt}).matchModel()
	}
}

func (m *matcher) matchModel() bool {
	m.nodes.length, m.spans.length = 0, 0
	for _, c := range m.classes {
		*c = class{}
	}
	m.reset(m.goroutines, m.ordering)
	m.advanceAll()
	if !m.item(m.items[0]) {
		return false
	}
	m.attempt++
	if m.taken == m.watched {
		return true
	}
	m.noteFailure(m.taken)
	if m.attempt == m.haltAt {
		m.open = []int32{0}
		m.diagnose(nil)
	}
	return false
}

func (m *matcher) noteFailure(reached int) {
	if reached >= m.farthest {
		m.farthest, m.farthestAttempt = reached, m.attempt
	}
}

// item matches one item at the frontier. If it fails, the caller must undo what it did.
func (m *matcher) item(it *item) bool {
	m.spend(1)
	switch {
	case it.isStep:
		matched := m.step(it)
		if !m.halted {
			m.advanceAll()
		}
		return matched
	case it.Form == model.Loop:
		return m.loop(it)
	case it.Form == model.Either:
		for _, alternative := range it.body {
			if matched := m.try(alternative, true); matched || m.halted {
				return matched
			}
		}
		return false
	case it.name == "":
		return m.sequence(it.body)
	}
	n := m.nodes.add(node{item: it.number, spans: m.spans.length})
	m.open = append(m.open, n)
	matched := m.sequence(it.body)
	m.nodes.at(n).end, m.open = m.nodes.length, m.open[:len(m.open)-1]
	return matched
}

func (m *matcher) sequence(items []*item) bool {
	for _, it := range items {
		if !m.item(it) {
			return false
		}
	}
	return true
}

// loop ends at a round that takes no event, which stands for all that are still required.
func (m *matcher) loop(it *item) bool {
	for rounds := 0; rounds < it.Count.Max; rounds++ {
		before := m.taken
		if !m.try(it.body[0], false) {
			return !m.halted && rounds >= it.Count.Min
		} else if m.taken == before {
			break
		}
	}
	return true
}

// try matches an item, and undoes it if it fails, or if it is empty and that is not to be kept.
func (m *matcher) try(it *item, keepEmpty bool) bool {
	nodes, spans, log, taken := m.nodes.length, m.spans.length, len(m.log), m.taken
	matched := m.item(it)
	if m.halted || matched && (keepEmpty || m.taken > taken) {
		return matched
	}
	m.nodes.length, m.spans.length = nodes, spans
	for ; len(m.log) > log; m.log = m.log[:len(m.log)-1] {
		m.unpass(m.cursorOf(m.log[len(m.log)-1]))
	}
	m.advanceAll()
	return matched
}
