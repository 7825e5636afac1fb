package gate

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// This file has the hooks that supply a program's inputs: what was recorded, the time, and random numbers.

// A Recording is the run that a replay repeats, for what an operation must know beyond the event
// that [Before] returns. It names objects by their numbers in that run.
type Recording interface {
	// Script returns what is known of the whole recording.
	Script() *replay.Script
	// Key returns the value of g's next note, which must be a Key.
	Key(g *goroutine.G, at site.Text) uint64
	// Repeated returns how many recorded events g has repeated.
	Repeated(g *goroutine.G) uint64
	// ChildStarted says that g has started a process, which runs by the real clock until ChildEnded is called.
	ChildStarted(g *goroutine.G)
	ChildEnded()
	// Expire rings a context's deadline once the time left has really passed, and no recorded event needs it alive.
	Expire(context uint64, left time.Duration, deadline Ringer)
	// Diverge ends the program, because g cannot do what the recording did.
	Diverge(g *goroutine.G, at site.Text, why string)
	// Warn tells the user of a way in which the replay may differ unnoticed.
	Warn(at site.Text, message string)
}

// Script is [Recording.Script], for an operation that is repeating an event.
//
//go:norace
func Script() *replay.Script { return Installed.Recording.Script() }

// Warn is [Recording.Warn]. It does nothing outside a replay.
//
//go:norace
func Warn(at site.Text, message string) {
	if Installed.Recording != nil {
		Installed.Recording.Warn(at, message)
	}
}

// A World is what a hermetic replay has in place of the system. Unlike the [Recording], it stays when a debugger branches.
// Only package edge makes requests of it.
type World interface {
	// File returns the recording.
	File() *trace.File
	// Ask returns once g may have the reply to a request, and Told must follow when g has acted on that.
	// It ends the program if the recording has another request there.
	Ask(g *goroutine.G, at callers.Call, request []byte, manner trace.Manner) replay.Reply
	Told(g *goroutine.G)
	// Expects reports whether the next request that g must make is that one.
	Expects(g *goroutine.G, request []byte) bool
	// Differ ends the program, because g's request, which has got the reply, puts out other data than it did or cannot take its answer.
	Differ(g *goroutine.G, at callers.Call, request []byte, reply replay.Reply, why string)
	// Lack ends the program, because the recording has no answer to a request. g may be nil.
	Lack(g *goroutine.G, at callers.Call, request string)
}

// Hermetic reports whether the process has a [World].
//
//go:norace
func Hermetic() bool { return Installed.World != nil }

// A Clock decides what time it is, and so when timers fire. Without one, time is real.
// A debugger keeps one in a replay too, though it rings nothing until the replay branches.
type Clock interface {
	// Now returns the calling goroutine's time.
	Now() time.Time
	// Set makes alarm ring once at such a time, in place of any earlier setting.
	Set(alarm *Alarm, when time.Time)
	// Clear keeps alarm from ringing.
	Clear(alarm *Alarm)
}

// An Alarm is something that happens at a time of a [Clock].
type Alarm struct {
	Site   site.Text // that made it
	Reset  site.Text // that has last set it again, or ""
	Ringer Ringer
	Period time.Duration // of a ticker
	// The rest belongs to the Clock.
	Setting, Rings uint64
	Due, Lag       time.Duration // its time on the program's clock, and how far behind that it is in virtual time
}

// A Ringer is what an alarm does.
type Ringer interface {
	// Ring is called on a goroutine of its own, which the race detector sees as following nothing.
	Ring()
}

// A Random makes the program's random choices repeatable.
type Random interface {
	// Random returns the calling goroutine's next number.
	Random() uint64
	// Secret is given the bytes that the calling goroutine has just read from crypto/rand at a site.
	// It replaces them only to repeat a failure that needs those of an earlier run.
	Secret(at site.Text, buffer []byte)
	// Shuffle returns the seed for the order of the map whose Range g has just logged.
	Shuffle(g *goroutine.G) uint64
}
