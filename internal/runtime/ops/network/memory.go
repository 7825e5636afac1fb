package network

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/loopback"
)

// Under a search, package loopback carries the streams within the program. They have the events of real ones, and so replay as those do.

// A Memory is a connection or a listener of package loopback.
type Memory interface {
	SetDeadline(at site.Text, due time.Time, read, write bool)
}

// HasMemory reports whether the caller's operation may use package loopback. That of a goroutine of package net's own may not.
//
//go:norace
func (*Recorder) HasMemory() bool { return gate.Installed.Network != nil && gate.Identified() != nil }

// ListensInMemory reports whether package loopback is to have a new listener. Call it only if [Recorder.HasMemory].
func (*Recorder) ListensInMemory(address loopback.Address) bool {
	return gate.Installed.Network.Listening(address.Port())
}

// Now reads the program's clock, with no event. Call it only if [Recorder.HasMemory].
func (*Recorder) Now() time.Time { return gate.Installed.Clock.Now() }

// Caller returns the site of the operation under way.
func (*Recorder) Caller() site.Text { return caller() }

// Reached says that a dial has made a real connection.
func (*Recorder) Reached(address string) {
	if search := gate.Installed.Network; search != nil {
		search.Reached(address)
	}
}

// NeedsSystem comes before a use of the socket that only a real one allows. s may be nil.
//
//go:norace
func (s *Socket) NeedsSystem() {
	if s != nil && s.memory != nil {
		gate.Installed.Network.NeedsSystem()
	}
}

// setDeadlineInMemory takes a time on the caller's clock, which in a synctest bubble is not the program's.
//
//go:norace
func (s *Socket) setDeadlineInMemory(t time.Time, read, write bool) {
	var at site.Text
	if !t.IsZero() {
		at = caller()
		if now := time.Now(); isFake(now) {
			t = gate.Installed.Clock.Now().Add(min(t.Sub(now), century))
		}
	}
	s.memory.SetDeadline(at, t, read, write)
}
