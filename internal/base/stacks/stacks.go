// Package stacks takes and reads the goroutine dumps and crash reports that Go prints.
// It is the only reader of that text, for the runtime and for the tool.
package stacks

import (
	"slices"
	"strings"
)

// A Dump is a message and the stacks that follow it.
type Dump struct {
	Message    string // empty for a fatal error, whose message Go prints only to stderr
	Goroutines []*Goroutine
	// Err names the first part of the text that could not be read. Goroutines may then be
	// missing, so nothing may be concluded from the absence of one, or from what all of them do.
	Err error
}

// A Goroutine is one stack of a dump.
type Goroutine struct {
	ID      uint64 // Go's own; 0 for the stack of a thread
	State   string // such as "running" or "chan receive"
	Durable bool   // it waits in a synctest bubble, and only that bubble can wake it
	Bubble  uint64 // 0 outside a synctest bubble
	Frames  []Frame
	Creator Frame  // the go statement that started it
	Parent  uint64 // the goroutine that executed that statement, if any did
	Text    string // its part of the dump, heading included
}

// A Frame is a call. Those of a stack are listed innermost first.
type Frame struct {
	Function string // with its import path
	File     string
	Line     int
}

// In reports whether the frame's function begins with any of prefixes.
func (f Frame) In(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) })
}

// Calls reports whether any of g's functions begins with any of prefixes.
func (g *Goroutine) Calls(prefixes ...string) bool {
	return slices.ContainsFunc(g.Frames, func(f Frame) bool { return f.In(prefixes...) })
}

// Top returns the innermost frame that is not Go's own runtime or package sync.
func (g *Goroutine) Top() Frame {
	for _, frame := range g.Frames {
		if frame.Function != "panic" && !frame.In("runtime.", "sync.", "internal/") {
			return frame
		}
	}
	return Frame{}
}

// ByID indexes the dump's goroutines.
func (d Dump) ByID() map[uint64]*Goroutine {
	index := make(map[uint64]*Goroutine, len(d.Goroutines))
	for _, g := range d.Goroutines {
		index[g.ID] = g
	}
	return index
}

// Asleep reports whether the dump is that of Go's own "all goroutines are asleep".
func (d Dump) Asleep() bool {
	running := false
	for _, g := range d.Goroutines {
		if g.Calls("runtime.checkdead") {
			return true
		}
		running = running || g.State == "running" || g.State == threadState
	}
	return d.Err == nil && d.Message == "" && len(d.Goroutines) > 0 && !running
}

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
