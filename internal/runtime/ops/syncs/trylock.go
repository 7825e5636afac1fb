package syncs

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// holders says who has a lock according to its events. An acquisition is logged after it and a
// release before it, so whoever is counted here really has the lock while its entry is locked.
type holders struct {
	waiting uint64 // the number of a goroutine that waits to write, and so keeps new readers out, or 0
	readers int32
	writer  bool
}

//go:norace
func (h *holders) count(g *goroutine.G, kind trace.Kind) {
	switch kind {
	case trace.Lock:
		h.writer = true
		if h.waiting == g.Number {
			h.waiting = 0
		}
	case trace.Unlock:
		h.writer = false
	case trace.RLock:
		h.readers++
	case trace.RUnlock:
		h.readers = max(h.readers-1, 0) // uninstrumented code may have taken it
	}
}

// queueWriter notes that g is about to wait for an RWMutex, since that alone makes a TryRLock fail.
//
//go:norace
func queueWriter(g *goroutine.G, entry *lockEntry) {
	entry.Lock()
	entry.State.waiting = g.Number
	g.Queue(&entry.Object)
	entry.Unlock()
}

// TryLock takes the lock if it is free.
//
//go:norace
func (l Lock) TryLock(at site.Text) bool {
	if l.address == nil {
		return l.try()
	}
	g, entry, acquire, _ := l.touch(at)
	taken := true
	switch recorded := gate.Before(g, acquire, at, &entry.Object); {
	case recorded == nil:
		taken = l.try() || l.retryOrLogBusy(g, at, entry)
	case recorded.Kind == trace.Busy:
		taken = false
		entry.Lock()
		l.logBusy(g, at, entry)
		entry.Unlock()
	default:
		// Its last holder has logged the release, but may not have done it yet.
		Lock{address: l.address, mode: l.mode}.lock()
	}
	if taken {
		logUse(g, at, entry, acquire)
	}
	gate.After(g)
	return taken
}

// unexplained counts the failures for which no recorded holder turned up, as where uninstrumented code has the lock.
var unexplained race.Uint64

// retryOrLogBusy follows a try that failed, and reports whether it has got the lock after all.
//
// A Busy must lie between its holder's two events, but the holder may have yet to log the first, or have logged the
// second already. So this tries again until it can be logged there. The wait is bounded, and each one in vain halves the next.
//
//go:norace
func (l Lock) retryOrLogBusy(g *goroutine.G, at site.Text, entry *lockEntry) bool {
	const mostTries = 1024
	patience := max(mostTries>>min(unexplained.Load(), 16), race.Spins/3)
	for tries := 0; ; tries++ {
		entry.Lock()
		// Readers keep a reader out only while a writer waits, and the first try may have met a writer that has gone.
		held := entry.State.writer || entry.State.readers > 0 && (l.mode != reading || tries > 0)
		if held || tries == patience || gate.Controlled() { // a controller has its own means of waiting
			l.logBusy(g, at, entry)
			entry.Unlock()
			if !held {
				unexplained.Add(1)
			}
			return false
		}
		entry.Unlock()
		race.Pause(tries)
		if (Lock{address: l.address, mode: l.mode}).try() {
			return true
		}
	}
}

// logBusy requires entry to be locked.
//
//go:norace
func (l Lock) logBusy(g *goroutine.G, at site.Text, entry *lockEntry) {
	var value int64
	if l.mode == reading && entry.State.writer {
		value = 1
	} else if l.mode == reading {
		value = 1 + int64(entry.State.waiting)
	}
	g.LogStep(&entry.Object, trace.Busy, 0, goroutine.Site(at), value, 0)
}
