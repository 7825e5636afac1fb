package quiesce

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
)

// A View is what all goroutines but the caller were doing at one moment.
//
// Go's dump may be unreadable in part. A goroutine that is missing from such a
// view may be doing anything, so the methods then answer [stacks.Computing].
type View struct {
	dump stacks.Dump
	byID map[uint64]*stacks.Goroutine
}

// Look returns a view of this process. It stops the world.
func Look() View { return ViewOf(stacks.All()) }

// ViewOf returns the view that a dump gives.
func ViewOf(dump stacks.Dump) View { return View{dump, dump.ByID()} }

// Whole reports whether the view has every goroutine.
func (v View) Whole() bool { return v.dump.Err == nil }

// Stack returns the goroutine with Go's id, or nil.
func (v View) Stack(id uint64) *stacks.Goroutine { return v.byID[id] }

// Activity returns what the goroutine with Go's id is doing.
func (v View) Activity(id uint64) stacks.Activity {
	g := v.byID[id]
	if g == nil && !v.Whole() {
		return stacks.Computing
	}
	return g.Activity()
}

// Busiest returns the greatest activity of all goroutines but those that the
// caller has accounted for. Activities rise from Ended to Computing. accounted may be nil.
func (v View) Busiest(accounted func(*stacks.Goroutine) bool) stacks.Activity {
	if !v.Whole() {
		return stacks.Computing
	}
	busiest := stacks.Ended
	for _, g := range v.dump.Goroutines {
		if accounted == nil || !accounted(g) {
			busiest = max(busiest, g.Activity())
		}
	}
	return busiest
}

// Stuck reports whether no goroutine can go on unless another wakes it, apart from those that
// the caller has accounted for. A timer that has no goroutine yet, as of time.AfterFunc, shows in no view.
func (v View) Stuck(accounted func(*stacks.Goroutine) bool) bool {
	return v.Busiest(func(g *stacks.Goroutine) bool { return accounted != nil && accounted(g) || needsWaking(g) }) == stacks.Ended
}

// needsWaking reports whether only another goroutine can wake g. A receive or a select
// may be on a timer's channel, except in the packages that are known to have none.
func needsWaking(g *stacks.Goroutine) bool {
	if g.Activity() == stacks.Receiving && g.Top().In("io.(*pipe).") {
		return true
	}
	return g.Activity() == stacks.Parked || g.Durable || AwaitsTest(g)
}

// AwaitsTest reports whether g waits in package testing for a test to end or for its turn to run.
// The wait for the rest of an example's output does not count, since that comes from a pipe.
func AwaitsTest(g *stacks.Goroutine) bool {
	return g.State == "chan receive" && g.Top().In("testing.") && !g.Top().In("testing.runExample")
}

// A Patience says how long to wait for a goroutine to come to the gate, by what it is doing.
// One that has ended, or waits for another goroutine, is never waited for.
type Patience struct {
	Outside   time.Duration // it waits for the network, a file, a signal or real time
	Syscall   time.Duration // it is in a system call or in C code, which may return at any moment
	Computing time.Duration
}

// A Verdict says whether to go on waiting for a goroutine. The verdict on several is the greatest of theirs.
type Verdict uint8

// The verdicts.
const (
	AtRest  Verdict = iota // it is blocked, and is taken to stay so
	Moving                 // it is worth waiting for
	Overdue                // it still computes, and the patience for that has run out
)

// Judge returns the verdict on a goroutine that has been waited for so long.
func (p Patience) Judge(activity stacks.Activity, waited time.Duration) Verdict {
	switch {
	case activity == stacks.Computing && waited >= p.Computing:
		return Overdue
	case activity == stacks.Computing,
		activity == stacks.InSyscall && waited < p.Syscall,
		activity == stacks.Outside && waited < p.Outside:
		return Moving
	}
	return AtRest
}
