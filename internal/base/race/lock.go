package race

import (
	"runtime"
	"sync"
	_ "unsafe" // for go:linkname
)

// A Mutex is a lock that orders nothing in the detector's eyes.
type Mutex struct{ mutex sync.Mutex }

//go:norace
func (m *Mutex) Lock() {
	Disable()
	m.mutex.Lock()
	Enable()
}

//go:norace
func (m *Mutex) Unlock() {
	Disable()
	m.mutex.Unlock()
	Enable()
}

// A SpinLock is a [Mutex] that is held only briefly, and never while the program blocks.
//
// Like the lock of a native channel, it keeps a waiting goroutine on its
// processor and is never handed over in turn. With a Mutex, a lone receiver
// would queue behind every runnable sender, and they would pile up.
type SpinLock struct {
	// state leaves free only by a compare-and-swap, which is what takes the lock, and only the holder sets it
	// to free again. A waiter may change held to stalled, which tells the others not to spin. Nobody is woken
	// by Unlock, so that can be a plain store: each waiter polls state, or queues for polling behind one that does.
	state   Uint64
	polling Mutex // lets all but one of those that have given up spinning sleep
}

const (
	free    = iota
	held    // by a goroutine that seems to be running
	stalled // by one that seems not to be
)

//go:norace
func (l *SpinLock) Lock() {
	if !l.state.CompareAndSwap(free, held) {
		l.wait()
	}
}

// TryLock is small enough to be inlined, as Lock is not.
//
//go:norace
func (l *SpinLock) TryLock() bool { return l.state.CompareAndSwap(free, held) }

//go:norace
func (l *SpinLock) Unlock() { l.state.Publish(free) }

//go:norace
func (l *SpinLock) wait() {
	for {
		for tries := 0; tries < Spins && l.state.Load() != stalled; tries++ {
			if l.state.Load() == free && l.state.CompareAndSwap(free, held) {
				return
			}
			Pause(tries)
		}
		l.state.CompareAndSwap(held, stalled)
		l.polling.Lock()
		for tries := Spins; l.state.Load() == stalled; tries++ {
			Pause(tries)
		}
		l.polling.Unlock() // may yield, so l must not be held yet
	}
}

// Spins is the number of tries after which [Pause] lets other goroutines run.
const Spins = 24

// Pause waits for a goroutine that is a few instructions from what is wanted of it.
// That one may be running, or its thread may lack a processor, or it may lack
// a thread, and as the tries add up, Pause allows for each in turn.
// It sets no timer, since those stand still in a synctest bubble.
//
//go:norace
func Pause(tries int) {
	switch {
	case tries < Spins/3:
		procyield(30)
	case tries < Spins:
		yieldThread()
	case tries < 2*Spins:
		runtime.Gosched()
	default:
		sleepThread()
		runtime.Gosched()
	}
}

//go:linkname procyield runtime.procyield
func procyield(cycles uint32)
