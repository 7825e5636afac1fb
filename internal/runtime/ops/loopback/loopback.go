// Package loopback carries the connections within a program that is being searched. They are in memory and in virtual time.
//
// It does what Linux does for TCP over the loopback interface and for Unix streams, down to the errors, and what else
// the schedule asks for: see faults.go. Package network logs the events, as it does for a real socket.
//
// Start at [Listen] and [Dial], which the patch of package net calls. One lock guards everything here, and the race
// detector does not see it. A goroutine that has waited takes its turn again before it looks at what woke it.
package loopback

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// ErrClosed stands for net.ErrClosed, which this package must not import.
var ErrClosed = errors.New("use of closed network connection")

// A network is the state of the package.
type network struct {
	listeners  []*Listener // also those that are closed, whose addresses refuse
	conns      []*Conn     // that are open, or have bytes on their way
	partitions []*partition
	ports      struct{ listening, dialing int } // how many have been handed out
}

var (
	mutex race.Mutex
	world network
	// transfers stands for the edge that the race detector sees from each write call to each later read call.
	transfers atomic.Uint32
)

// enter locks the mutex, once the caller has the turn. It returns the caller, who must be in an operation of package network.
//
//go:norace
func enter() *goroutine.G {
	g := gate.Identified()
	gate.Installed.Network.Resume(g)
	mutex.Lock()
	return g
}

// A waiter is where the one goroutine waits that reads, writes, accepts or dials. It also has that one's deadline.
type waiter struct {
	parker  goroutine.Parker
	parked  bool
	expired bool
	alarm   gate.Alarm
}

// wait releases the mutex until something has changed, and g has the turn again.
//
//go:norace
func (w *waiter) wait(g *goroutine.G) {
	w.parker.Prepare(false)
	w.parked = true
	mutex.Unlock()
	gate.Installed.Network.InMemory(g)
	w.parker.Park()
	enter()
}

//go:norace
func (w *waiter) wake() {
	if w.parked {
		w.parked = false
		w.parker.Unpark()
	}
}

// failure returns the error of an operation that must not be tried, or nil.
//
//go:norace
func (w *waiter) failure(closed bool) error {
	switch {
	case closed:
		return ErrClosed
	case w.expired:
		return os.ErrDeadlineExceeded
	}
	return nil
}

// setDeadline takes the zero time for none.
//
//go:norace
func (w *waiter) setDeadline(at site.Text, due time.Time) {
	clock := gate.Installed.Clock
	clock.Clear(&w.alarm)
	w.expired = !due.IsZero() && !due.After(clock.Now())
	if w.expired {
		w.wake()
	} else if !due.IsZero() {
		w.alarm.Site, w.alarm.Ringer = at, w
		clock.Set(&w.alarm, due)
	}
}

// Ring implements [gate.Ringer].
//
//go:norace
func (w *waiter) Ring() {
	mutex.Lock()
	defer mutex.Unlock()
	w.expired = true
	w.wake()
}

// remove returns a shared list without an element.
//
//go:norace
func remove[T comparable](list []T, element T) []T {
	kept := 0
	for _, other := range list {
		if other != element {
			list[kept] = other
			kept++
		}
	}
	return list[:kept]
}
