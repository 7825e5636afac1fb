package probe

import (
	"math"
	"reflect"
	"runtime"
	"slices"
	"sort"
	"strings"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// testDeadline is when package testing's alarm ends the process, on Go's monotonic clock, or 0.
var testDeadline race.Uint64

// noteDeadline tells the probe of the tests' deadline. No timer that is due from then on can save them.
//
//go:norace
func noteDeadline(deadline time.Time) {
	now := monotonic.Now() // read first, so that the sum is not later than the alarm
	testDeadline.Store(uint64(now + int64(time.Until(deadline))))
}

// allAsleep reports whether nothing can ever wake a goroutine of dump, which has all but the caller.
// These are the terms of Go's own check: each waits for another goroutine, and no timer is pending.
//
//go:norace
func (p *probe) allAsleep(dump stacks.Dump) bool {
	if !allWait(dump) {
		return false
	}
	if p.nextTimer == nil {
		p.nextTimer = findNextTimer()
	}
	horizon := horizonOf(dump)
	if p.nextTimer() < horizon || usesCgo && mayRunInC(dump) {
		return false
	}
	// Go collects garbage every two minutes even in an idle process, and a finalizer may wake a goroutine.
	runtime.GC()
	for pause := 100 * time.Microsecond; !p.isStill(horizon); pause *= 2 { // the collector takes a moment to go back to sleep
		if pause > interval {
			return false
		}
		time.Sleep(pause)
	}
	return allWait(stacks.All()) && p.nextTimer() >= horizon
}

func allWait(dump stacks.Dump) bool {
	return quiesce.ViewOf(dump).Busiest(nil) <= stacks.Receiving
}

// horizonOf returns the moment from which timers no longer matter.
func horizonOf(dump stacks.Dump) int64 {
	underAlarm := func(g *stacks.Goroutine) bool { return g.Calls("testing.runTests", "testing.runFuzzTests") }
	if deadline := testDeadline.Load(); deadline != 0 && slices.ContainsFunc(dump.Goroutines, underAlarm) {
		return int64(deadline)
	}
	return math.MaxInt64
}

// isStill reports whether nothing else runs and no timer is due before horizon. A timer may fire, and its goroutine
// set the next, between a look at the timers and one at the processors, but not in step with each of so many looks.
//
//go:norace
func (p *probe) isStill(horizon int64) bool {
	for range 100 {
		if p.nextTimer() < horizon || !quiesce.IsIdle() {
			return false
		}
	}
	return true
}

// mayRunInC reports whether a thread of C's, which no dump shows, could call into Go or is what main leaves the work to.
func mayRunInC(dump stacks.Dump) bool {
	if main := dump.ByID()[1]; main != nil && main.State == "select (no cases)" {
		return true
	}
	for name := range functions {
		if strings.HasPrefix(name, "_cgoexp_") || strings.HasSuffix(name, "/purego.callbackWrap") {
			return true
		}
	}
	return false
}

// functions yields the name and the address of each function of the program, from the last to the first.
func functions(yield func(name string, entry uintptr) bool) {
	known := reflect.ValueOf(runtime.Gosched).Pointer()
	length := sort.Search(1<<30, func(offset int) bool { return runtime.FuncForPC(known+uintptr(offset)) == nil })
	for f := runtime.FuncForPC(known + uintptr(length) - 1); f != nil; f = runtime.FuncForPC(f.Entry() - 1) {
		// At any other address than its entry, a function may go by the name of one that is inlined there.
		if !yield(runtime.FuncForPC(f.Entry()).Name(), f.Entry()) {
			return
		}
	}
}

// findNextTimer returns a function that tells when Go's earliest timer is due, or [math.MaxInt64] if there is none.
//
// That is runtime.timeSleepUntil, which the linker lets nobody name. A func value is a pointer to a word that holds
// the code's address, so one can be made for it. That is safe only while it takes no argument, returns an int64 and
// may be called on any goroutine, as is so in the versions named here. In others, a timer always seems to be due.
func findNextTimer() func() int64 {
	if version := runtime.Version(); strings.HasPrefix(version, "go1.26") || strings.HasPrefix(version, "go1.27") {
		for name, entry := range functions {
			if name == "runtime.timeSleepUntil" {
				code := &entry
				return *(*func() int64)(unsafe.Pointer(&code))
			}
		}
	}
	return func() int64 { return 0 }
}
