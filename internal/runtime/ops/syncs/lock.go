// Package syncs performs the operations of packages sync and sync/atomic.
//
// The program's own mutexes, wait groups and so on still do the work, so they
// can be shared with uninstrumented code, and the race detector sees them as ever.
// An acquisition is logged after it and a release before it, which puts them in their true order.
package syncs

import (
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

var locks object.Table[holders]

type lockEntry = object.Entry[holders]

// A Lock is a Mutex, or one side of an RWMutex.
type Lock struct {
	address unsafe.Pointer // of a sync.Mutex if mode is plain, and otherwise of a sync.RWMutex
	mode    mode
	// through, if not nil, is a value that embeds the lock. Its methods are
	// called, so that the program is unchanged even if they are not the lock's.
	through sync.Locker
}

type mode uint8

const (
	plain mode = iota
	writing
	reading
)

// Mutex returns the Lock of m.
func Mutex(m *sync.Mutex) Lock { return Lock{address: unsafe.Pointer(m)} }

// Writing returns the Lock that writers of m take.
func Writing(m *sync.RWMutex) Lock { return Lock{address: unsafe.Pointer(m), mode: writing} }

// Reading returns the Lock that readers of m take.
func Reading(m *sync.RWMutex) Lock { return Lock{address: unsafe.Pointer(m), mode: reading} }

// IsOwn reports whether l only calls a method of the program's own.
func (l Lock) IsOwn() bool { return l.address == nil && l.through != nil }

func (l Lock) try() bool {
	switch {
	case l.through != nil:
		return l.through.(interface{ TryLock() bool }).TryLock()
	case l.mode == plain:
		return (*sync.Mutex)(l.address).TryLock()
	case l.mode == writing:
		return (*sync.RWMutex)(l.address).TryLock()
	}
	return (*sync.RWMutex)(l.address).TryRLock()
}

func (l Lock) lock() {
	switch {
	case l.through != nil:
		l.through.Lock()
	case l.mode == plain:
		(*sync.Mutex)(l.address).Lock()
	case l.mode == writing:
		(*sync.RWMutex)(l.address).Lock()
	default:
		(*sync.RWMutex)(l.address).RLock()
	}
}

func (l Lock) unlock() {
	switch {
	case l.through != nil:
		l.through.Unlock()
	case l.mode == plain:
		(*sync.Mutex)(l.address).Unlock()
	case l.mode == writing:
		(*sync.RWMutex)(l.address).Unlock()
	default:
		(*sync.RWMutex)(l.address).RUnlock()
	}
}

//go:norace
func (l Lock) touch(at site.Text) (g *goroutine.G, entry *lockEntry, acquire, release trace.Kind) {
	class, acquire, release := trace.ClassRWMutex, trace.Lock, trace.Unlock
	switch l.mode {
	case plain:
		class = trace.ClassMutex
	case reading:
		acquire, release = trace.RLock, trace.RUnlock
	}
	g, entry = gate.Touch(&locks, at, l.address, class)
	return g, entry, acquire, release
}

// Lock takes the lock.
//
//go:norace
func (l Lock) Lock(at site.Text) {
	if l.address == nil { // a nil pointer, which panics, or a Locker of the program's own
		l.lock()
		return
	}
	g, entry, acquire, _ := l.touch(at)
	gate.Before(g, acquire, at, &entry.Object)
	if l.through != nil || !l.try() {
		if l.mode == writing {
			queueWriter(g, entry)
		}
		g.BlockOn(acquire, goroutine.Site(at), &entry.Object)
		l.lock()
	}
	logUse(g, at, entry, acquire)
	gate.After(g)
}

// Unlock releases the lock.
//
//go:norace
func (l Lock) Unlock(at site.Text) {
	if l.address == nil {
		l.unlock()
		return
	}
	g, entry, _, release := l.touch(at)
	gate.Before(g, release, at, &entry.Object)
	logUse(g, at, entry, release)
	l.unlock()
	gate.After(g)
}

//go:norace
func logUse(g *goroutine.G, at site.Text, entry *lockEntry, kind trace.Kind) {
	number := goroutine.Site(at)
	entry.Lock()
	entry.State.count(g, kind)
	g.LogStep(&entry.Object, kind, 0, number, 0, 0)
	entry.Unlock()
}
