package gate

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging"
)

// Hooks is all that the modes (replay, search, the debugger and so on) add to a plain recording.
// A mode's constructor returns the hooks that it offers. Package process joins them with [Hooks.Add] and calls [Install].
//
// With the zero Hooks the program is only recorded, and each hook costs an operation a test of one word.
type Hooks struct {
	// Controller decides who passes the gate, and which case a select takes.
	Controller Controller
	// Reserved is the highest goroutine number that Controller may give out. New goroutines get higher ones.
	Reserved uint64
	// Serial says that Controller runs one goroutine at a time, and that Clock moves only when all are blocked.
	// An operation then has no rival to wait for, and must leave no choice to chance or to real time.
	Serial bool

	// These supply what the program would otherwise get from Go or from the system.
	Recording  Recording
	World      World
	Clock      Clock
	Random     Random
	Network    Network
	GOMAXPROCS func(n int) int

	// Policy decides which messages are logged.
	Policy logging.Policy
	// Observers are told of every event, in this order.
	Observers []goroutine.Observer
	// HoldsUp says that an observer holds goroutines back, so that a replay should not wait long for an era to end.
	HoldsUp bool

	// These take part in channel operations.
	Piggyback      Piggyback
	Relay          Relay
	SelectObserver SelectObserver

	// EnterLoop is called as g begins its nth loop that has a checkpoint. It returns nil to leave the loop alone.
	EnterLoop func(g *goroutine.G, at site.Text, n uint64) LoopFollower
	// Variables returns the keeper of g's variables, or nil. It is asked only if there are Observers.
	Variables func(g *goroutine.G) Variables
	// TimerMade is given each real timer or ticker that the program makes outside a synctest bubble.
	TimerMade func(*time.Timer)
	// SignalSent is called when the program has sent one, to itself or to another process.
	SignalSent func()
	// TestDeadline is given the time at which package testing will end the process.
	TestDeadline func(time.Time)

	// Start is what must wait until the hooks are installed, such as starting a mode's own goroutines.
	Start []func()
}

// Installed is what [Install] was given. Nothing but Install and [Branch] may write it.
//
// It is read without synchronisation. That is safe because Install comes before the first event and before any
// goroutine of the program's or a mode's, and Branch is called while they are all halted.
var Installed Hooks

// Add appends the lists of later to those of h. Each other hook that later has takes the place of h's.
func (h *Hooks) Add(later Hooks) {
	later.Observers, later.Start = slices.Concat(h.Observers, later.Observers), slices.Concat(h.Start, later.Start)
	to, from := reflect.ValueOf(h).Elem(), reflect.ValueOf(later)
	for i := range from.NumField() {
		if !from.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
}

// Install puts the program under h. Package process calls it once, before the first event.
// A test may call it again while no operation is under way.
//
//go:norace
func Install(h Hooks) {
	Installed, unbranched = h, nil
	goroutine.Observers, goroutine.Policy = h.Observers, h.Policy // that package lies below this one
	numbers.Store(max(numbers.Load(), h.Reserved))
	if h.Recording != nil && h.Clock != nil {
		unbranched = new(sync.RWMutex)
		unbranched.Lock()
	}
	for _, start := range h.Start {
		start()
	}
}

// A replay that also has a [Clock] is a debugger's, which may end it at any event and let the program go on.
// unbranched is locked until it does. It is nil if the process is not such a replay.
var unbranched *sync.RWMutex

// MayBranch reports whether the process began as a replay that a debugger may end.
//
//go:norace
func MayBranch() bool { return unbranched != nil }

// Branch ends the replay. All goroutines must be halted.
//
//go:norace
func Branch() {
	Installed.Recording = nil
	unbranched.Unlock()
}

// AwaitBranch returns true once a debugger has ended the replay, and false at once if none may.
//
//go:norace
func AwaitBranch() bool {
	if MayBranch() {
		unbranched.RLock()
		defer unbranched.RUnlock()
	}
	return MayBranch()
}
