package gate

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/replay"
)

// A Replayer is a [Controller] that follows a recording, and so knows what is to come.
// It names objects by their numbers in the recording.
type Replayer interface {
	// Key returns the value of g's next note, which must be a Key.
	Key(g *goroutine.G, at site.Text) uint64
	// Firings returns how many goroutines a timer started.
	Firings(timer uint64) int
	// Script returns what is known of the whole recording.
	Script() *replay.Script
	// Expire rings a context's deadline once the time left has really passed, and no recorded event needs it alive.
	Expire(context uint64, left time.Duration, deadline Ringer)
	// Diverge ends the program, because g cannot do what the recording did.
	Diverge(g *goroutine.G, at site.Text, why string)
	// Warn tells the user of a way in which the replay may differ unnoticed.
	Warn(at site.Text, message string)
}

// A Scheduler is a [Controller] that runs one goroutine at a time, in virtual time.
type Scheduler interface {
	// Now returns the virtual time.
	Now() time.Time
	// Set makes alarm ring once, at a virtual time, in place of any earlier setting.
	Set(alarm *Alarm, when time.Time)
	// Clear keeps alarm from ringing.
	Clear(alarm *Alarm)
	// Random returns the next of the numbers that the schedule's seed gives the program.
	Random() uint64
	// Secret is given the bytes that the calling goroutine has just read from crypto/rand at a site.
	// It replaces them only to repeat a failure that needs those of an earlier run.
	Secret(at site.Text, buffer []byte)
	// Shuffle returns the seed for the order of the map whose Range g has just logged.
	Shuffle(g *goroutine.G) uint64
}

// An Alarm is something that happens in virtual time.
type Alarm struct {
	Site   site.Text
	Ringer Ringer
	Period time.Duration // of a ticker
	// The rest belongs to the Scheduler.
	Setting, Rings uint64
	Due, Lag       time.Duration // its time on the program's clock, and how far behind that it is in virtual time
}

// A Ringer is what an alarm does.
type Ringer interface {
	// Ring is called on a goroutine of its own, which the race detector sees as following nothing.
	Ring()
}

var (
	replayer  Replayer
	scheduler Scheduler
)

// HeldUp says that an observer holds goroutines back, so that a replay should not wait long for an era to end.
// It must be set before the first event.
var HeldUp bool

// Replaying returns the controller if it is a Replayer, or nil.
//
//go:norace
func Replaying() Replayer { return replayer }

// Scheduling returns the controller if it is a Scheduler, or nil.
//
//go:norace
func Scheduling() Scheduler { return scheduler }
