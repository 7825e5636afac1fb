package match

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
)

// A Status says how a goroutine stood where a match failed.
type Status string

// The statuses.
const (
	Unexpected Status = "unexpected" // its next event does not fit
	Ended      Status = "ended"      // it has no more events, and its pattern needs some
	Held       Status = "held"       // its next event comes of one that the model did not take
	Late       Status = "late"       // its next event fits an earlier step, but comes of one that the model puts after that
	Surplus    Status = "surplus"    // it matched, but too many did
	Matched    Status = "matched"    // it did all that was asked of it
	Idle       Status = "idle"       // it did not have to take part, and did not
)

func (s Status) isFault() bool { return s == Unexpected || s == Ended || s == Late || s == Surplus }

// A diagnosis is the state of the attempt that came farthest.
type diagnosis struct {
	step      *item // nil if the model ended before the run did
	taken     int
	open      []int32 // the nodes of the events under way, from the root
	firstPart int32   // the nodes from here on are those of step
	outcomes  map[*goroutine]*outcome
}

// An outcome is how one goroutine stood.
type outcome struct {
	status       Status
	part         *item           // nil if it had none in the step
	expectations []expectation   // what it could have taken
	next         int32           // the index of its next watched event, or the count of its events
	took         int             // in the step
	heldBy       *goroutine      // whose next watched event its own comes of
	since        int32           // the node of an earlier event in which it had already come this far, or 0
	late         *item           // if it is Late, the part that it is late for
	cause        eventgraph.Node // and the event that it had to wait for
	canEnd       bool
	gaveBack     bool // it got this far in an earlier attempt
}

// An expectation is a part and a state of its automaton, which together say what events a goroutine could have taken next.
type expectation struct {
	part  *item
	state *automaton.State
}

// A farthest records a goroutine's greatest progress over all attempts, and what was expected of it there.
// Backtracking undoes that progress, but it is usually where the goroutine really differs from the model.
type farthest struct {
	taken        int32
	expectations []expectation
	where        node  // the innermost event of the first attempt that failed it there
	index        int32 // of that node

	late  *item           // the latest part that would have taken its next event, or nil
	cause eventgraph.Node // the watched event for which it had to wait then
}

const maxExpectations = 16

// remember updates the [farthest] of each goroutine in the step, before any of them retreats.
func (m *matcher) remember() {
	roots := map[*cursor]*cursor{}
	for _, a := range m.participants {
		if a.far == nil {
			a.far = new(farthest)
		}
		if a.taken < a.far.taken {
			continue
		} else if a.taken > a.far.taken {
			*a.far = farthest{taken: a.taken, expectations: a.far.expectations[:0]}
		}
		if n := m.open[len(m.open)-1]; a.far.index == 0 && a.to > a.from && !a.state.Accepts {
			a.far.where, a.far.index = *m.nodes.at(n), n
		}
		h := expectation{a.goroutine.class.part, a.state}
		if len(a.far.expectations) < maxExpectations && !slices.Contains(a.far.expectations, h) {
			a.far.expectations = append(a.far.expectations, h)
		}
		next := a.goroutine.watchedFrom(a.at)
		m.spend(int(next-a.at) / 8)
		if int(next) < len(a.events) && h.fits(a.goroutine.symbols[next]) { // only a source keeps it from that event
			root := m.rootOf(a, roots)
			a.far.late, a.far.cause = h.part, root.events[root.at]
		}
	}
}

// diagnose finds how each goroutine stands, now that all have gone as far as step lets them.
func (m *matcher) diagnose(step *item) {
	d := &diagnosis{step: step, taken: m.taken, open: slices.Clone(m.open), firstPart: m.nodes.length, outcomes: map[*goroutine]*outcome{}}
	m.mismatch = d
	if step != nil {
		m.record(step)
	}
	for _, goroutine := range m.goroutines {
		if s := m.outcome(m.cursors[goroutine.Index], step == nil || step.isLast); s.part != nil || step == nil || s.status.isFault() {
			d.outcomes[goroutine] = s
		}
	}
	if step != nil {
		for _, part := range step.body {
			m.checkCount(part)
		}
	}
	roots := map[*cursor]*cursor{}
	for _, goroutine := range m.goroutines {
		if s := d.outcomes[goroutine]; s != nil && s.status == Held {
			root := m.rootOf(m.cursors[goroutine.Index], roots)
			s.heldBy = root.goroutine
			if d.outcomes[root.goroutine] == nil || !d.outcomes[root.goroutine].status.isFault() {
				d.outcomes[root.goroutine] = m.outcome(root, true)
			}
		}
	}
	for _, goroutine := range m.goroutines {
		if s := d.outcomes[goroutine]; s != nil && s.status == Unexpected && !s.gaveBack {
			if root := m.rootOf(m.cursors[goroutine.Index], roots).goroutine; root != goroutine && d.outcomes[root] != nil && d.outcomes[root].status.isFault() {
				s.heldBy = root
			}
		}
	}
}

// since returns the node in which a goroutine was first failed at its farthest, if the tree still has it and it is over.
func (m *matcher) since(far *farthest) int32 {
	if n := far.index; !m.isOpen(n) && m.nodes.at(n).item == far.where.item && m.nodes.at(n).spans == far.where.spans {
		return n
	}
	return 0
}

// outcome judges one goroutine. If final, it must have no watched event left.
func (m *matcher) outcome(a *cursor, final bool) *outcome {
	s := &outcome{status: Matched, part: a.goroutine.class.part, next: a.goroutine.watchedFrom(a.at), canEnd: true}
	if s.part != nil {
		state := s.part.role.Start()
		if a.attempt == m.attempt {
			state, s.took = a.state, m.length(span{a.goroutine.number, a.from, a.to})
		}
		s.expectations, s.canEnd = []expectation{{s.part, state}}, state.Accepts
		if s.took == 0 && !s.part.role.All {
			s.status, s.canEnd = Idle, true
		}
	}
	if a.far != nil && a.far.taken == a.taken {
		s.expectations, s.since = append(s.expectations, a.far.expectations...), m.since(a.far)
	}
	if a.far != nil && a.far.taken > a.taken && (s.took == 0 || !s.canEnd) {
		if earlier := a.goroutine.outcomeAt(a.far); earlier.status.isFault() {
			earlier.since = m.since(a.far)
			return earlier
		}
	}
	if !s.canEnd || final && int(s.next) < len(a.events) {
		s.status = m.obstacle(a, s)
	}
	return s
}

// obstacle says why a goroutine does not go on. Of one that is Late, it notes the part and the cause in s.
func (m *matcher) obstacle(a *cursor, s *outcome) Status {
	if int(s.next) == len(a.events) {
		return Ended
	}
	fits := func(h expectation) bool { return h.fits(a.goroutine.symbols[s.next]) }
	if source, _ := m.missing(a); source != eventgraph.None && (s.part == nil || slices.ContainsFunc(s.expectations, fits)) {
		return Held
	}
	if a.far != nil && a.far.taken == a.taken && a.far.late != nil {
		s.late, s.cause = a.far.late, a.far.cause
		return Late
	}
	return Unexpected
}

func (h expectation) fits(symbol automaton.Symbol) bool {
	return h.part.role.Next(h.state, symbol) != nil
}

// outcomeAt judges a goroutine at the farthest point from which it was taken back.
func (m *goroutine) outcomeAt(far *farthest) *outcome {
	s := &outcome{status: Unexpected, part: far.expectations[0].part, expectations: far.expectations, next: m.watchedFrom(0), gaveBack: true}
	for range far.taken {
		s.next = m.watchedFrom(s.next + 1)
	}
	if int(s.next) == len(m.events) {
		s.status = Ended
	}
	for _, h := range far.expectations {
		if h.state.Accepts || s.status == Unexpected && h.fits(m.symbols[s.next]) {
			s.status = Matched // another goroutine was the reason
		}
	}
	return s
}

// watchedFrom returns the index of the first watched event from at on, or the count of the events.
func (m *goroutine) watchedFrom(at int32) int32 {
	for int(at) < len(m.symbols) && m.symbols[at] == automaton.Unwatched {
		at++
	}
	return at
}

// checkCount blames the goroutines that make a part's count wrong.
func (m *matcher) checkCount(part *item) {
	if part.role.All {
		return
	}
	active := 0
	for _, goroutine := range part.role.goroutines {
		if s := m.mismatch.outcomes[goroutine]; s.took > 0 || s.gaveBack {
			active++
		}
	}
	for _, goroutine := range part.role.goroutines {
		switch s := m.mismatch.outcomes[goroutine]; {
		case part.role.allowsActive(active):
		case active > part.role.Count.Max && s.status == Matched:
			s.status = Surplus
		case active < part.role.Count.Min && s.status == Idle:
			s.status, s.canEnd = m.obstacle(m.cursors[goroutine.Index], s), false
		}
	}
}

// rootOf follows what a waits for, to a goroutine that stands at a watched event and waits for nothing.
func (m *matcher) rootOf(a *cursor, roots map[*cursor]*cursor) *cursor {
	var chain []*cursor
	for roots[a] == nil {
		chain = append(chain, a)
		if source := m.firstMissing(a); source == eventgraph.None {
			roots[a] = a
		} else {
			a = m.cursorOf(source)
		}
	}
	for _, waiter := range chain {
		roots[waiter] = roots[a]
	}
	return roots[a]
}

// firstMissing is [frontier.missing], but chooses by id, since the order of causes depends on the schedule.
func (m *matcher) firstMissing(a *cursor) eventgraph.Node {
	first, _ := m.missing(a)
	if first == eventgraph.None {
		return first
	}
	for _, cause := range m.graph.After(a.events[a.at]) {
		if m.marks[cause]&passed == 0 && m.isSource(cause) && compareIDs(m.graph.Goroutine(cause).ID(), m.graph.Goroutine(first).ID()) < 0 {
			first = cause
		}
	}
	return first
}
