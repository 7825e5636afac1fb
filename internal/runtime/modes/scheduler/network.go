package scheduler

import (
	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// This file implements [gate.Network].

//go:norace
func (s *scheduler) Listening(port int) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.listening(port)
}

//go:norace
func (s *scheduler) NeedsSystem() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.connections.needsSystem = true
	s.checkSockets()
}

func (s *scheduler) Reached(address string) {
	s.writeJournal(schedule.Line(schedule.Dialed, nil, address))
}

//go:norace
func (s *scheduler) InMemory(g *goroutine.G) {
	s.lock(g, "").socket = 0
	s.mutex.Unlock()
}

//go:norace
func (s *scheduler) Resume(g *goroutine.G) {
	own := s.lock(g, "")
	defer s.mutex.Unlock()
	if s.current != own {
		s.rejoin(own, g.Seq)
		own.awaitTurn()
	}
}

//go:norace
func (s *scheduler) Disturb(g *goroutine.G, seq uint64, possible netfault.Set) netfault.Fault {
	own := s.lock(g, "")
	defer s.mutex.Unlock()
	return s.disturb(own, seq, possible)
}

//go:norace
func (s *scheduler) Party(g *goroutine.G) uint64 {
	own := s.lock(g, "")
	defer s.mutex.Unlock()
	return own.node
}

//go:norace
func (s *scheduler) Join(g *goroutine.G, party uint64) {
	s.lock(g, "").node = party
	s.mutex.Unlock()
}
