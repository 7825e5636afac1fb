package quiesce

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
)

// A Yielder waits for rest in a process that has one processor, and takes no view for that. Whenever its caller
// runs, no other goroutine does, so all are blocked if Go counts none as runnable or in a system call.
// It belongs to one goroutine. The zero Yielder is ready for use.
type Yielder struct {
	samples []metrics.Sample
	// So many goroutines have been running, or in system calls, for so long that they are no longer waited for.
	running, calling uint64
}

// UseOneProcessor readies the process for a [Yielder], before it has other goroutines. It returns how many processors it had.
func UseOneProcessor() int {
	// Package time sets itself up at the first timer. To the race detector that would order all later ones after its goroutine.
	time.NewTimer(time.Hour).Stop()
	return runtime.GOMAXPROCS(1)
}

// A Turn is the goroutine for which a [Yielder] chiefly waits.
type Turn interface {
	// TurnIsOver reports whether it is back at the gate.
	TurnIsOver() bool
	// LongestCall returns how long to wait for a system call.
	LongestCall() time.Duration
}

const (
	// A goroutine that computes is waited for this long, and for this many of Go's time slices.
	longRun, longRunSlices = 300 * time.Millisecond, 25
	// One that yields this often is waiting in a loop of runtime.Gosched.
	manyYields = 3000
)

// Yield lets the other goroutines run until each is blocked, or until it gives up on those that are not.
// worked says that the wait was for a system call or a long computation, and not only for Go's scheduler.
//
//go:norace
func (y *Yielder) Yield(turn Turn) (worked, gaveUp bool) {
	var began time.Time
	var calm, yields, sleeps int
	for !gaveUp {
		runtime.Gosched()
		runnable, calling := y.count()
		y.running, y.calling = min(y.running, runnable), min(y.calling, calling)
		if runnable == y.running && calling == y.calling {
			// A goroutine on its way out of a system call, or a timer that is due, is in neither count for a moment.
			calm++
			if calm > 1 || turn.TurnIsOver() {
				break
			}
			continue
		}
		calm, yields = 0, yields+1
		switch {
		case began.IsZero():
			began = time.Now()
		case runnable > y.running:
			gaveUp = time.Since(began) > longRun && yields > longRunSlices || yields-sleeps > manyYields
		default:
			gaveUp = time.Since(began) > turn.LongestCall()
		}
		if gaveUp {
			y.running, y.calling = runnable, calling
		} else if runnable == y.running {
			sleeps++
			// Package os/signal is in one system call for good.
			if sleeps == 2 && y.calling == 0 && slices.ContainsFunc(stacks.All().Goroutines, (*stacks.Goroutine).AwaitsSignals) {
				y.calling++
			}
			Sleep(20 * time.Microsecond)
		}
	}
	return sleeps > 0 || yields > 2, gaveUp
}

// AnyComputes reports whether a goroutine that Yield has given up on was still running at the latest call.
//
//go:norace
func (y *Yielder) AnyComputes() bool { return y.running > 0 }

func (y *Yielder) count() (runnable, calling uint64) {
	if y.samples == nil {
		y.samples = []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/sched/goroutines/not-in-go:goroutines"}}
	}
	race.Disable()
	metrics.Read(y.samples)
	race.Enable()
	return y.samples[0].Value.Uint64(), y.samples[1].Value.Uint64()
}

// The race detector sees Go fill in its table of metrics at the first reading, and sees each later one look there.
// The runtime hides the lock between them, so the first must come before any other goroutine.
func init() {
	if race.Enabled {
		IsIdle()
	}
}

// IsIdle reports whether only the caller wants a processor, of however many there are.
func IsIdle() bool {
	samples := [...]metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples[:])
	return samples[0].Value.Uint64()+samples[1].Value.Uint64() <= 1
}

// Sleep is time.Sleep, unseen by the race detector, for which a timer would order the caller after others that have set one.
func Sleep(duration time.Duration) {
	race.Disable()
	time.Sleep(duration)
	race.Enable()
}
