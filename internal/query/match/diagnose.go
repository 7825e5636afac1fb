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
	ancestors map[int32]bool // the events under way
	innermost int32
	firstPart int32 // the nodes from here on are those of step
	standings map[*member]*standing
}

// A standing is how one goroutine stood.
type standing struct {
	status   Status
	part     *item           // nil if it had none in the step
	hopes    []hope          // what it could have taken
	next     int32           // its next watched event in its lane, or the lane's length
	took     int             // in the step
	heldBy   *member         // whose next watched event its own comes of
	since    int32           // the node of an earlier event in which it had already come this far, or 0
	late     *item           // if it is Late, the part that it is late for
	cause    eventgraph.Node // and the event that it had to wait for
	canEnd   bool
	gaveBack bool // it got this far in an earlier attempt
}

// A hope is a state in which a pattern stood.
type hope struct {
	part  *item
	state *automaton.State
}

// A farthest is the most watched events that a goroutine has had behind it in any attempt, and what was hoped of it there.
type farthest struct {
	taken int32
	hopes []hope
	where node  // the innermost event of the first attempt that failed it there
	index int32 // of that node

	late  *item           // the latest part that would have taken its next event, or nil
	cause eventgraph.Node // the watched event for which it had to wait then
}

const maxHopes = 16

func (m *matcher) remember() {
	roots := map[*actor]*actor{}
	for _, a := range m.engaged {
		if a.far == nil {
			a.far = new(farthest)
		}
		if a.taken > a.far.taken {
			*a.far = farthest{taken: a.taken, hopes: a.far.hopes[:0]}
		}
		if n := m.open[len(m.open)-1]; a.taken == a.far.taken && a.far.index == 0 && a.to > a.from && !a.state.Accepts {
			a.far.where, a.far.index = *m.nodes.at(n), n
		}
		if h := (hope{a.member.class.part, a.state}); a.taken == a.far.taken && len(a.far.hopes) < maxHopes && !slices.Contains(a.far.hopes, h) {
			a.far.hopes = append(a.far.hopes, h)
		}
		if a.taken == a.far.taken {
			m.rememberWait(a, roots)
		}
	}
}

// rememberWait notes what keeps a from an event that its pattern would take.
func (m *matcher) rememberWait(a *actor, roots map[*actor]*actor) {
	next, part := a.member.watchedFrom(a.at), a.member.class.part
	m.spend(int(next-a.at) / 8)
	if int(next) < len(a.lane) && (hope{part, a.state}).fits(a.member.letters[next]) {
		root := m.rootOf(a, roots)
		a.far.late, a.far.cause = part, root.lane[root.at]
	}
}

// diagnose finds how each goroutine stands, now that all have gone as far as step lets them.
func (m *matcher) diagnose(step *item) {
	d := &diagnosis{
		step: step, taken: m.taken, ancestors: map[int32]bool{}, innermost: m.open[len(m.open)-1],
		firstPart: m.nodes.length, standings: map[*member]*standing{},
	}
	for _, n := range m.open {
		d.ancestors[n] = true
	}
	m.mismatch = d
	if step != nil {
		m.record(step)
	}
	for _, member := range m.members {
		if s := m.standing(m.actors[member.Index], step == nil || step.isLast); s.part != nil || step == nil || s.status.isFault() {
			d.standings[member] = s
		}
	}
	if step != nil {
		for _, part := range step.body {
			m.checkCount(part)
		}
	}
	roots := map[*actor]*actor{}
	for _, member := range m.members {
		if s := d.standings[member]; s != nil && s.status == Held {
			root := m.rootOf(m.actors[member.Index], roots)
			s.heldBy = root.member
			if d.standings[root.member] == nil || !d.standings[root.member].status.isFault() {
				d.standings[root.member] = m.standing(root, true)
			}
		}
	}
	for _, member := range m.members {
		if s := d.standings[member]; s != nil && s.status == Unexpected && !s.gaveBack {
			if root := m.rootOf(m.actors[member.Index], roots).member; root != member && d.standings[root] != nil && d.standings[root].status.isFault() {
				s.heldBy = root
			}
		}
	}
}

// since returns the node in which a goroutine was first failed at its farthest, if the tree still has it and it is over.
func (m *matcher) since(far *farthest) int32 {
	if n := far.index; n < m.mismatch.firstPart && !m.mismatch.ancestors[n] && m.nodes.at(n).item == far.where.item && m.nodes.at(n).spans == far.where.spans {
		return n
	}
	return 0
}

// standing judges one goroutine. If final, it must have no watched event left.
func (m *matcher) standing(a *actor, final bool) *standing {
	s := &standing{status: Matched, part: a.member.class.part, next: a.member.watchedFrom(a.at), canEnd: true}
	if s.part != nil {
		state := s.part.role.Start()
		if a.attempt == m.attempt {
			state, s.took = a.state, m.length(span{a.member.number, a.from, a.to})
		}
		s.hopes, s.canEnd = []hope{{s.part, state}}, state.Accepts
		if s.took == 0 && !s.part.role.All {
			s.status, s.canEnd = Idle, true
		}
	}
	if a.far != nil && a.far.taken == a.taken {
		s.hopes, s.since = append(s.hopes, a.far.hopes...), m.since(a.far)
	}
	if a.far != nil && a.far.taken > a.taken && (s.took == 0 || !s.canEnd) {
		if earlier := a.member.standingAt(a.far); earlier.status.isFault() {
			earlier.since = m.since(a.far)
			return earlier
		}
	}
	if !s.canEnd || final && int(s.next) < len(a.lane) {
		s.status = m.obstacle(a, s)
	}
	return s
}

// obstacle says why a goroutine does not go on. Of one that is Late, it notes the part and the cause in s.
func (m *matcher) obstacle(a *actor, s *standing) Status {
	if int(s.next) == len(a.lane) {
		return Ended
	}
	fits := func(h hope) bool { return h.fits(a.member.letters[s.next]) }
	if source, _ := m.missing(a); source != eventgraph.None && (s.part == nil || slices.ContainsFunc(s.hopes, fits)) {
		return Held
	}
	if a.far != nil && a.far.taken == a.taken && a.far.late != nil {
		s.late, s.cause = a.far.late, a.far.cause
		return Late
	}
	return Unexpected
}

func (h hope) fits(letter automaton.Letter) bool { return h.part.role.Next(h.state, letter) != nil }

// standingAt judges a goroutine at the farthest point from which it was taken back.
func (m *member) standingAt(far *farthest) *standing {
	s := &standing{status: Unexpected, part: far.hopes[0].part, hopes: far.hopes, next: m.watchedFrom(0), gaveBack: true}
	for range far.taken {
		s.next = m.watchedFrom(s.next + 1)
	}
	if int(s.next) == len(m.lane) {
		s.status = Ended
	}
	for _, h := range far.hopes {
		if h.state.Accepts || s.status == Unexpected && h.fits(m.letters[s.next]) {
			s.status = Matched // another goroutine was the reason
		}
	}
	return s
}

// watchedFrom returns the first watched event of the lane from at on, or the lane's length.
func (m *member) watchedFrom(at int32) int32 {
	for int(at) < len(m.letters) && m.letters[at] == automaton.Unwatched {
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
	for _, member := range part.role.members {
		if s := m.mismatch.standings[member]; s.took > 0 || s.gaveBack {
			active++
		}
	}
	for _, member := range part.role.members {
		switch s := m.mismatch.standings[member]; {
		case part.role.isContentWith(active):
		case active > part.role.Count.Max && s.status == Matched:
			s.status = Surplus
		case active < part.role.Count.Min && s.status == Idle:
			s.status, s.canEnd = m.obstacle(m.actors[member.Index], s), false
		}
	}
}

// rootOf follows what a waits for, to a goroutine that stands at a watched event and waits for nothing.
func (m *matcher) rootOf(a *actor, roots map[*actor]*actor) *actor {
	var chain []*actor
	for roots[a] == nil {
		chain = append(chain, a)
		if source := m.firstMissing(a); source == eventgraph.None {
			roots[a] = a
		} else {
			a = m.actorOf(source)
		}
	}
	for _, waiter := range chain {
		roots[waiter] = roots[a]
	}
	return roots[a]
}

// firstMissing is [flow.missing], but chooses by id, since the order of causes depends on the schedule.
func (m *matcher) firstMissing(a *actor) eventgraph.Node {
	first, _ := m.missing(a)
	for _, cause := range m.graph.After(a.lane[a.at]) {
		if m.marks[cause]&passed == 0 && m.isSource(cause) && compareIDs(m.graph.Goroutine(cause).ID(), m.graph.Goroutine(first).ID()) < 0 {
			first = cause
		}
	}
	return first
}
