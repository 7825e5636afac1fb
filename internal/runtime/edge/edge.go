// Package edge stands between a program and its operating system. It records each request with its answer, and in a
// hermetic replay gives that answer again and leaves the system alone.
//
// The patched standard packages call [Hooks], and nothing else reaches the system unnoticed. Most requests are system calls,
// which the table in calls_linux.go describes. The stack says whose a request is; see [identify]. Whatever cannot be recorded
// makes the trace unclosed, which ends the recording of exchanges.
package edge

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// These types are declared again in each patched package, and must be identical there.
type (
	// A Call is one system call. Go moves stacks, and does not adjust an address that is held as a number.
	// So an argument that points into the goroutine's stack is in OnStack too, and is valid only there.
	Call = struct {
		Trap        uintptr
		Args        [6]uintptr
		OnStack     [6]*byte
		Result      uintptr
		Errno       uintptr
		WantsResult bool // Leave must follow
	}
	// An Answer is the result of work that is recorded as a whole.
	Answer = struct {
		Numbers [3]int
		Texts   []string
	}
	// Hooks is all that the patched packages call. It keeps no pointer that it is given, since most lead into a stack.
	Hooks = interface {
		// Enter comes before a system call. If it reports true it has set the result, and the call must not be made.
		Enter(*Call) (answered bool)
		Leave(*Call)
		// Ask comes before work that is recorded as a whole, with no regard to its system calls. Unless it is answered, do that and call Tell.
		Ask(name string, number int, texts []string) (answer Answer, answered bool)
		Tell(Answer)
		// Observe records memory that has just been filled from a harmless source, such as the clock. A replay overwrites it.
		Observe(source string, memory []byte)
		// Getenv is told of each variable that is read.
		Getenv(name, value string, set bool)
		// Open says how package poll is to treat a new descriptor: whether to call Check, and whether it only stands in for a recorded one.
		Open() (checked, standIn bool)
		// Check returns the failure, or 0, with which a descriptor has been locked or waited for.
		Check(failure int, polled bool) int
	}
)

// installed is shared with the patched packages.
//
//go:linkname installed ddgen.edge
var installed Hooks

type hooks struct{}

// The patch of package runtime shares these.
var (
	// stackBounds returns those of the calling goroutine's stack, or zeros where no Go code may run, as in a signal handler.
	//
	//go:linkname stackBounds ddgen.stackBounds
	stackBounds func() (low, high uintptr)
	//go:linkname observed ddgen.observed
	observed func(source string, memory []byte)
	//go:linkname seed ddgen.seed
	seed [32]byte
)

// The patched packages can call no hook where Go code may not run, as between a fork and an exec.
var (
	// unseenCall is set by a system call that is made there.
	//
	//go:linkname unseenCall ddgen.unseenCall
	unseenCall bool
	// hermetic has them refuse it.
	//
	//go:linkname hermetic ddgen.hermetic
	hermetic bool
)

// linkedWithout says why the build has left out a patch that the edge needs, with an underscore for each space. The tool has the linker set it.
//
//go:linkname linkedWithout ddgen.edgeLacks
var linkedWithout string

var (
	world    gate.World  // in a hermetic replay
	noting   race.Uint64 // 1 while exchanges are written to the trace
	unclosed race.Uint64 // 1 once the trace says so
	// initialised leads from the making of this package's tables, for ddgen's goroutines that the race detector sees as following nothing.
	initialised *race.Edge
)

// Install has the patched packages call this one. It comes after [gate.Install], and before the program's own code.
// It returns an error if the replay is hermetic, and the program cannot be.
//
//go:norace
func Install(environment []string) error {
	world, givenVariables = gate.Installed.World, map[string]string{}
	for _, variable := range slices.Backward(environment) { // the first of a name counts
		name, value, _ := strings.Cut(variable, "=")
		givenVariables[name] = value
	}
	initialised, installed = race.Release(), &hooks{}
	why := whyNoEdge()
	if why == "" && gate.Installed.Recording != nil && world == nil {
		why = "it was saved from a replay with --live"
	}
	switch {
	case why != "" && world != nil:
		return errors.New("this build cannot do without the real world, since " + why)
	case why != "":
		unclose(why)
		return nil
	case goroutine.IsRecording() && (world == nil || gate.MayBranch()): // nobody replays any other replay
		noting.Store(1)
	}
	if world != nil {
		adoptFacts(world.File().Facts)
		hermetic = true
	}
	observed, calledC = installed.Observe, noteCallOfC
	return nil
}

func whyNoEdge() string {
	switch {
	case len(systemCalls) == 0:
		return "ddgen does not record files on " + runtime.GOOS + "/" + runtime.GOARCH
	case linkedWithout != "":
		return strings.ReplaceAll(linkedWithout, "_", " ")
	case stackBounds == nil:
		return "it was built without the patch of package runtime"
	}
	return ""
}

// isActive reports whether requests are recorded or answered.
//
//go:norace
func isActive() bool {
	initialised.Acquire()
	return world != nil || noting.Load() != 0
}

// unclose notes why the trace cannot hold all of the process's input. Further exchanges would serve nobody.
//
//go:norace
func unclose(why string) {
	noting.Store(0)
	if unclosed.CompareAndSwap(0, 1) {
		goroutine.NoteFact(trace.Fact{Key: trace.UnclosedFact, Value: why})
	}
}

// Seed returns that of Go's runtime, or nil if no replay can use it.
func Seed() []byte {
	if whyNoEdge() != "" {
		return nil
	}
	return seed[:]
}

// Finish notes what only the end of the process can tell.
//
//go:norace
func Finish() {
	if noting.Load() != 0 && world == nil {
		checkUnseenCalls()
		checkMappedFiles()
	}
}
