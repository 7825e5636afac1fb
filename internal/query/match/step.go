package match

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
)

// step takes the greatest stretch that the parts of s allow, and reports whether enough goroutines are in it.
//
// First every goroutine goes as far as its pattern and its sources let it. Then
// each that stands where its pattern cannot end goes back to where it could,
// and with it all that came of the events which it gives up.
func (m *matcher) step(s *item) bool {
	m.at, m.participants = s.At, m.participants[:0]
	m.attempt++
	begin := len(m.log)
	for _, part := range s.body {
		m.spend(1 + len(part.role.classes))
		for _, c := range part.role.classes {
			for _, a := range c.ready {
				a.listed = false
				m.enqueue(a)
			}
			c.part, c.ready = part, c.ready[:0]
		}
	}
	m.advanceAll()
	slices.SortFunc(m.participants, func(a, b *cursor) int { return cmp.Compare(a.goroutine.number, b.goroutine.number) })
	if m.haltAt != 0 {
		m.halted = m.attempt == m.haltAt
		if m.halted {
			m.diagnose(s)
			return false
		}
		m.remember()
	}
	reached := m.taken
	m.retreat(begin)
	enough := m.record(s)
	if !enough || m.taken < reached {
		m.noteFailure(reached)
	}
	for _, part := range s.body {
		for _, c := range part.role.classes {
			c.part = nil
		}
	}
	return enough
}

// advanceAll moves every queued goroutine as far as it can go.
func (m *matcher) advanceAll() {
	for len(m.queue) > 0 {
		a := m.queue[len(m.queue)-1]
		m.queue, a.queued = m.queue[:len(m.queue)-1], false
		for int(a.at) < len(a.events) && m.advance(a) {
		}
	}
}

// advance moves a over one event, if it can.
func (m *matcher) advance(a *cursor) bool {
	source, looked := m.missing(a)
	m.spend(1 + looked/64)
	if source != eventgraph.None {
		m.await(a, source)
		return false
	}
	symbol := a.symbol(a.at)
	if symbol == automaton.Unwatched {
		m.pass(a, passed)
		return true
	}
	class := a.goroutine.class
	if class.part != nil {
		if a.attempt != m.attempt {
			a.attempt, a.state, a.from, a.to = m.attempt, class.part.role.Start(), a.at, a.at
			m.participants = append(m.participants, a)
		}
		if next := class.part.role.Next(a.state, symbol); next != nil {
			a.state, a.to, a.taken, m.taken = next, a.at+1, a.taken+1, m.taken+1
			if next.Accepts {
				m.pass(a, passed|accepting)
			} else {
				m.pass(a, passed)
			}
			return true
		}
	}
	if !a.listed {
		a.listed, class.ready = true, append(class.ready, a)
	}
	return false
}

// unpass moves a back over one event.
func (m *matcher) unpass(a *cursor) {
	a.at--
	m.marks[a.events[a.at]] = 0
	m.enqueue(a)
	if a.symbol(a.at) != automaton.Unwatched {
		a.taken, m.taken = a.taken-1, m.taken-1
	}
}

// An edge leads from a source to an event.
type edge struct{ source, event eventgraph.Node }

// retreat gives up the least part of the log from begin on that leaves every pattern where it can end.
func (m *matcher) retreat(begin int) {
	var undo []eventgraph.Node // each is undone, with all of its goroutine's later events
	for _, a := range m.participants {
		if a.to > a.from && !a.state.Accepts {
			undo = append(undo, a.events[a.to-1])
		}
	}
	if len(undo) == 0 {
		return
	}
	edges := m.edgesOf(m.log[begin:])
	for len(undo) > 0 {
		n := undo[len(undo)-1]
		undo = undo[:len(undo)-1]
		a := m.cursorOf(n)
		for m.marks[n]&passed != 0 {
			m.unpass(a)
			given := a.events[a.at]
			i, _ := slices.BinarySearchFunc(edges, given, func(e edge, n eventgraph.Node) int { return cmp.Compare(e.source, n) })
			for ; i < len(edges) && edges[i].source == given; i++ {
				undo = append(undo, edges[i].event)
			}
		}
		if a.attempt == m.attempt && a.to > a.at {
			for a.to = max(a.at, a.from); a.to > a.from && a.symbol(a.to-1) == automaton.Unwatched; {
				a.to--
			}
			if a.to > a.from && m.marks[a.events[a.to-1]]&accepting == 0 {
				undo = append(undo, a.events[a.to-1])
			}
		}
	}
	kept := slices.DeleteFunc(m.log[begin:], func(n eventgraph.Node) bool { return m.marks[n]&passed == 0 })
	m.log = m.log[:begin+len(kept)]
}

// edgesOf returns the edges that lead to events, in the order of their sources.
func (m *matcher) edgesOf(events []eventgraph.Node) (edges []edge) {
	for _, n := range events {
		if from := m.sender(n); from != eventgraph.None {
			edges = append(edges, edge{from, n})
		}
		m.spend(4 + len(m.synced(n)))
		for _, cause := range m.synced(n) {
			if m.isSource(cause) {
				edges = append(edges, edge{cause, n})
			}
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.source, b.source) })
	return edges
}

// record adds the parts of s to the tree, and reports whether each has as many goroutines as it asks for.
func (m *matcher) record(s *item) (enough bool) {
	if len(s.body) > 1 {
		slices.SortStableFunc(m.participants, func(a, b *cursor) int {
			return cmp.Compare(a.goroutine.class.part.number, b.goroutine.class.part.number)
		})
	}
	enough, rest := true, m.participants
	for _, part := range s.body {
		n := m.nodes.add(node{part.number, m.nodes.length + 1, m.spans.length})
		for ; len(rest) > 0 && rest[0].goroutine.class.part == part; rest = rest[1:] {
			if a := rest[0]; a.to > a.from {
				m.spans.add(span{a.goroutine.number, a.from, a.to})
			}
		}
		enough = enough && part.role.allowsActive(int(m.spans.length-m.nodes.at(n).spans))
	}
	return enough
}

// allowsActive reports whether it is right that so many of the goroutines had events.
func (r *role) allowsActive(active int) bool {
	if r.All {
		return r.Count.Allows(len(r.goroutines)) && (active == len(r.goroutines) || r.Start().Accepts)
	}
	// Those that did nothing also follow a pattern that asks for nothing.
	return r.Count.Allows(active) || active < r.Count.Min && r.Count.Min <= len(r.goroutines) && r.Start().Accepts
}
