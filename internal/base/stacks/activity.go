package stacks

// An Activity sorts Go's states by what can end them.
type Activity uint8

// The activities, from the most settled to the least.
const (
	Ended     Activity = iota // the goroutine is not in a dump that was read whole
	Parked                    // only another goroutine can wake it
	Receiving                 // it is in a receive or a select, which another goroutine or a timer can end
	Outside                   // it waits for the network, a file, a signal or time
	InSyscall                 // it is in a system call or in C code
	Computing                 // or it may be: this is also the answer for a state that is not known
)

// Activity returns what g is doing. The goroutine may be nil.
func (g *Goroutine) Activity() Activity {
	if g == nil {
		return Ended
	}
	switch g.State {
	case "chan send", "chan send (nil chan)", "chan receive (nil chan)", "select (no cases)",
		"sync.Mutex.Lock", "sync.RWMutex.Lock", "sync.RWMutex.RLock", "sync.WaitGroup.Wait", "sync.Cond.Wait",
		"coroutine", "synctest.Run", "synctest.Wait", "finalizer wait", "cleanup wait":
		return Parked
	case "semacquire": // Go's runtime waits so too, as for a collection that it is about to start
		if g.Calls("sync.", "internal/poll.") && !g.Calls("runtime.gcStart", "runtime.GC", "runtime.Stack", "runtime.ReadMemStats") {
			return Parked
		}
	case "chan receive", "select":
		return Receiving
	case "IO wait", "sleep":
		return Outside
	case "syscall":
		if g.AwaitsSignals() {
			return Outside
		}
		return InSyscall
	}
	return Computing
}

// WaitsForOthers reports whether g waits on a channel, in package sync, or for a coroutine or a bubble.
func (g *Goroutine) WaitsForOthers() bool {
	activity := g.Activity()
	return activity == Parked || activity == Receiving
}

// AwaitsSignals reports whether g is the goroutine of package os/signal, which is in one system call for good.
func (g *Goroutine) AwaitsSignals() bool { return g.Calls("os/signal.signal_recv") }
