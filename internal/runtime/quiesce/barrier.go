package quiesce

import (
	"sync"
	"sync/atomic"
)

// A Barrier lets one goroutine read the program's memory while the others stand still.
// Reading a map while another goroutine writes it would end the process, and reading anything else could tear it.
//
// Each goroutine calls Arrive as it comes to the gate, and Depart before it goes back to the program's
// code. A reader that has arrived calls Lock and Stop, reads, and calls Unlock.
//
// Arrive and Depart take no lock. The invariant is that running counts the goroutines whose running
// flag is set, and that a goroutine executes the program's code only after it has set that flag and
// then seen stopped false. Stop sets stopped and then reads running. Go's atomics are sequentially
// consistent, so one of the two sees the other's write: either Depart waits or Stop does.
//
// The exception is a goroutine that Stop has found blocked in uninstrumented code, and has
// counted as arrived. Nothing can hold it if it wakes, until it comes to the gate again.
type Barrier struct {
	Patience Patience
	// WaitOnce makes Stop give up at its first view of a goroutine that was overdue before, and has not arrived since.
	WaitOnce bool
	System   System

	reader  sync.Mutex
	stopped atomic.Bool // set only while reader is held
	running atomic.Int64

	mutex sync.Mutex // guards known
	known map[*Goroutine]struct{}
}

// A Goroutine is what a barrier keeps of one. The zero value has arrived.
type Goroutine struct {
	id      atomic.Uint64 // Go's own, or 0 while it is not among the known
	running atomic.Bool
	overdue atomic.Bool
}

// Arrive says that g has stopped running the program's code. It does nothing if g has arrived already.
func (b *Barrier) Arrive(g *Goroutine) {
	if g.running.Swap(false) {
		b.running.Add(-1)
		g.overdue.Store(false)
	}
}

// Depart returns once g may run the program's code. It is called on that goroutine, whose id in Go is id.
func (b *Barrier) Depart(g *Goroutine, id uint64) {
	if g.id.Load() != id {
		b.register(g, id)
	}
	for {
		if !g.running.Swap(true) {
			b.running.Add(1)
		}
		if !b.stopped.Load() {
			return
		}
		b.Arrive(g)
		b.Lock()
		b.Unlock() //nolint:staticcheck // taking the lock is how it waits for the reader
	}
}

// Forget says that g has ended.
func (b *Barrier) Forget(g *Goroutine) {
	b.Arrive(g)
	b.register(g, 0)
}

func (b *Barrier) register(g *Goroutine, id uint64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	g.id.Store(id)
	switch {
	case id == 0:
		delete(b.known, g)
	case b.known == nil:
		b.known = map[*Goroutine]struct{}{g: {}}
	default:
		b.known[g] = struct{}{}
	}
}

// Lock makes the caller the only reader. It must have arrived, or the present reader would wait for it.
func (b *Barrier) Lock() { b.reader.Lock() }

// Unlock ends the reading, and lets the goroutines go on if they were stopped.
func (b *Barrier) Unlock() {
	b.stopped.Store(false)
	b.reader.Unlock()
}

// Stopped reports whether a reader holds goroutines at the gate.
func (b *Barrier) Stopped() bool { return b.stopped.Load() }

// Stop holds goroutines at the gate until Unlock, and waits until each is there or is blocked.
// It reports false if one is overdue. noSleep is as for a [Poller].
func (b *Barrier) Stop(noSleep bool) bool {
	b.stopped.Store(true)
	if b.running.Load() == 0 {
		return true
	}
	poller := NewPoller(b.System)
	poller.NoSleep = noSleep
	for ; b.running.Load() > 0; poller.Pause() {
		if poller.Due() {
			if verdict := b.judge(&poller); verdict != Moving {
				return verdict == AtRest
			}
		}
	}
	return true
}

// judge takes a view, counts the goroutines that are blocked as arrived, and returns the verdict on the others.
func (b *Barrier) judge(poller *Poller) (worst Verdict) {
	// Holding the mutex keeps out goroutines that are younger than the view, which would seem to have ended.
	b.mutex.Lock()
	defer b.mutex.Unlock()
	view, waited := poller.Look(), poller.Waited()
	for g := range b.known {
		if !g.running.Load() {
			continue
		}
		verdict := b.Patience.Judge(view.Activity(g.id.Load()), waited)
		if verdict == AtRest {
			b.Arrive(g)
		} else if b.WaitOnce && (verdict == Overdue || g.overdue.Load()) {
			g.overdue.Store(true)
			verdict = Overdue
		}
		worst = max(worst, verdict)
	}
	return worst
}
