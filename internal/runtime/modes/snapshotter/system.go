package snapshotter

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// A system is the model as one snapshot's protocol sees it. It belongs to the
// goroutine that takes the snapshot, and holds the model's mutex for one call at a time.
type system struct {
	*model
	request
	taker  *goroutineModel
	known  map[uint64]*goroutineModel // those that the protocol has been told of
	result *Snapshot                  // once it has been assembled for a breakpoint
}

type process = algorithm.Process

// register makes a goroutine known to the protocol.
//
//go:norace
func (s *system) register(gm *goroutineModel) process {
	s.known[gm.number] = gm
	return process{Number: gm.number}
}

//go:norace
func (s *system) Root() process { return s.register(s.root) }

// Parent needs no lock, since the tree only grows while a snapshot is taken.
//
//go:norace
func (s *system) Parent(g process) process { return s.register(s.known[g.Number].parent) }

//go:norace
func (s *system) Children(g process) (children []process) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for child := s.known[g.Number].child; child != nil; child = child.next {
		if child.born < s.current {
			children = append(children, s.register(child))
		}
	}
	return children
}

//go:norace
func (s *system) Links(g process) (links []algorithm.Link) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, l := range s.known[g.Number].links {
		if l.born < s.current {
			links = append(links, algorithm.Link{
				Channel: process{Number: l.channel.object.Number, Channel: true},
				Sent:    l.cut.sent, Received: l.cut.received, SentLog: clone(l.cut.sentLog), ReceivedLog: clone(l.cut.receivedLog),
			})
		}
	}
	return links
}

//go:norace
func (s *system) Users(c process) (users []process) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, l := range s.objects.Get(c.Number).users {
		if l.goroutineModel != nil && l.born < s.current {
			users = append(users, s.register(l.goroutineModel))
		}
	}
	return users
}

//go:norace
func (s *system) Record(g process) {
	s.mutex.Lock()
	s.colorGoroutine(s.known[g.Number], s.current)
	s.mutex.Unlock()
}

//go:norace
func (s *system) Red(g process) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.known[g.Number].color == s.current
}

//go:norace
func (s *system) Mark(c process) algorithm.Span {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	om := s.objects.Get(c.Number)
	s.colorObject(om, s.current)
	return om.cut.Span
}

// agreementLead is how far ahead a time is agreed.
const agreementLead = time.Microsecond

//go:norace
func (s *system) Agree() {
	s.mutex.Lock()
	agreed := goroutine.Now() + int64(agreementLead)
	s.agreed = agreed
	s.mutex.Unlock()
	for tries := 0; goroutine.Now() < agreed; tries++ {
		race.Pause(tries)
	}
}

//go:norace
func (s *system) Previous(c process) algorithm.Span {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.objects.Get(c.Number).previous
}

//go:norace
func (s *system) Occupied() []process { return clone(s.occupied) }

// Freeze reaches a goroutine that is parked in a select through its debugger
// alternative. Any other stops when it next comes to an operation or from one. None stops in a library.
//
//go:norace
func (s *system) Freeze(p process) {
	gm := s.known[p.Number]
	if gm == s.taker {
		return
	}
	gm.restart.Lock()
	gm.frozen.Store(1)
	s.mutex.Lock()
	g, parked := gm.g, gm.g != nil && gm.now.blocked && gm.g.Bubble == 0 && !goroutine.Origin(gm.now.site).Library
	s.mutex.Unlock()
	if parked {
		channel.Interrupt(g, freezeSelf)
	}
}

//go:norace
func freezeSelf() {
	g, _ := goroutine.Current()
	modelOf(g).waitWhileFrozen()
}

//go:norace
func (s *system) Restart(p process) {
	if gm := s.known[p.Number]; gm.frozen.CompareAndSwap(1, 0) {
		gm.restart.Unlock()
	}
}

func (s *system) Breakpoint(result algorithm.Result) bool {
	if s.predicate == nil {
		return false
	}
	s.result = s.assemble(result)
	s.result.Halted = s.predicate(s.result)
	return s.result.Halted
}

func (s *system) Halted()         { s.whileHalted(s.result) }
func (s *system) Deliver(int) int { return 0 }
