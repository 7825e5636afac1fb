// Package gatetest lets a test run the runtime's operations in its own process, under hooks of its own.
// The hooks are the whole process's, so such tests must not be parallel.
package gatetest

import (
	"bytes"
	"sync"
	"testing"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// Install installs hooks until the test ends, and returns the log of the events under them.
func Install(t testing.TB, hooks gate.Hooks) *Log {
	log := &Log{events: map[uint64][]trace.Record{}}
	hooks.Add(gate.Hooks{Observers: []goroutine.Observer{log}})
	gate.Install(hooks)
	t.Cleanup(func() { gate.Install(gate.Hooks{}) })
	return log
}

// Run runs body on a new goroutine, as a rewritten go statement does, and returns its number once it has ended.
func Run(body func()) (number uint64) {
	child, ended := gate.Spawn(""), make(chan struct{})
	go func() {
		defer close(ended)
		child.Run(func() {
			number = gate.Identified().Number
			body()
		})
	}()
	<-ended
	return number
}

// A Log keeps events in memory.
type Log struct {
	goroutine.NopObserver
	mutex  sync.Mutex
	events map[uint64][]trace.Record
}

// Logged implements [goroutine.Observer].
func (l *Log) Logged(g *goroutine.G, _ *object.Object, r trace.Record) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	r.Payload = bytes.Clone(r.Payload)
	l.events[g.Number] = append(l.events[g.Number], r)
}

// Events returns the events so far of the goroutine with a number.
func (l *Log) Events(number uint64) []trace.Record {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.events[number]
}
