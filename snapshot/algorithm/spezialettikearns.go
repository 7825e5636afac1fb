package algorithm

import "slices"

// spezialettiKearns is §3.1.2. Each initiator's markers carry its own color and
// win a region, whose states come back along the tree of first markers. A marker
// that comes second is acknowledged with the color that came first, which tells
// both sides of a border about each other. Initiators then pass what they have to their neighbours.
type spezialettiKearns struct {
	*network
	first   Process
	members map[Process]*member
	regions map[Process]*region // by initiator
}

type member struct {
	collector
	localColor Process
}

// A region is what an initiator knows.
type region struct {
	parts      []*part // its own first, once that is complete
	early      []message
	neighbours []Process
}

func newSpezialettiKearns(n *network) protocol {
	return &spezialettiKearns{network: n, members: map[Process]*member{}, regions: map[Process]*region{}}
}

func (s *spezialettiKearns) initiate(initiators []Process) {
	s.first, s.result.Regions = initiators[0], 0
	for _, initiator := range initiators {
		if s.members[initiator] == nil {
			s.regions[initiator] = new(region)
			s.join(initiator, Process{}, initiator)
		}
	}
}

func (s *spezialettiKearns) join(p, parent, idColor Process) {
	m := &member{collector{state: s.record(p), parent: parent, awaited: 1}, idColor}
	s.members[p] = m
	for _, neighbour := range s.neighbours(p) {
		if neighbour != parent {
			s.send(message{kind: Marker, from: p, to: neighbour, region: idColor})
			m.awaited++
		}
	}
	s.hear(m, nil)
}

func (s *spezialettiKearns) receive(m message) {
	receiver := s.members[m.to]
	switch {
	case m.kind == Marker && receiver == nil:
		s.join(m.to, m.from, m.region)
	case m.kind == Marker:
		s.send(message{kind: Ack, from: m.to, to: m.from, region: receiver.localColor})
	case m.kind == Ack:
		if m.region != receiver.localColor {
			receiver.state.borders = append(receiver.state.borders, m.region)
		}
		s.hear(receiver, nil)
	case m.kind == Report:
		s.hear(receiver, m.state)
	default:
		s.exchange(m)
	}
}

func (s *spezialettiKearns) hear(m *member, state *part) {
	if !s.answered(&m.collector, state) {
		return
	}
	initiator, r := m.localColor, s.regions[m.localColor]
	for p := range m.state.all {
		for _, other := range p.borders {
			if !slices.Contains(r.neighbours, other) {
				r.neighbours = append(r.neighbours, other)
			}
		}
	}
	s.learn(initiator, m.state, Process{})
	for _, early := range r.early {
		s.exchange(early)
	}
}

func (s *spezialettiKearns) exchange(m message) {
	r := s.regions[m.to]
	if len(r.parts) == 0 {
		r.early = append(r.early, m)
		return
	}
	if !slices.Contains(r.neighbours, m.from) { // the edge between them came after this side's cut
		r.neighbours = append(r.neighbours, m.from)
		for _, known := range r.parts {
			s.send(message{kind: Exchange, from: m.to, to: m.from, state: known})
		}
	}
	if !slices.Contains(r.parts, m.state) {
		s.learn(m.to, m.state, m.from)
	}
}

// learn gives an initiator a region's states, which it passes on to its other neighbours.
func (s *spezialettiKearns) learn(initiator Process, states *part, from Process) {
	r := s.regions[initiator]
	r.parts = append(r.parts, states)
	for _, neighbour := range r.neighbours {
		if neighbour != from {
			s.send(message{kind: Exchange, from: initiator, to: neighbour, state: states})
		}
	}
	if initiator == s.first {
		s.assemble(states)
		s.result.Regions++
	}
}
