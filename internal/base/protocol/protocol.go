// Package protocol is what the console and the debugger in a process say to each other.
//
// A stored run holds the binary that made it, so these messages must stay readable in both directions. A field
// is known by its place in its struct, and a constant by its value: names may change, and new ones go last.
//
// The process speaks first, with a [Hello]. The console then sends [Request]s,
// and each gets one [Reply] with its ID. They are served in order, except that
// Ping is answered at once and that a waiting Halt ends the movement before it.
// No request names a file or a command.
//
// The first request takes control of the process. When the connection closes,
// or nothing has come for the length of its lease, the process runs on.
package protocol

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// Version changes when an older peer would misread a message. A new field or operation does not change it.
const Version = 1

// SocketSuffix ends the name of a listening process's socket, which begins with its process id.
const SocketSuffix = ".sock"

// MakeSocketDir makes the folder in which processes listen, and fails unless it is the user's alone.
func MakeSocketDir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || !owned(info) {
		return errors.New(dir + " must be a folder of yours that nobody else can use (mode 700); DDGEN_SOCKETS names another")
	}
	return nil
}

// A Hello introduces a process.
type Hello struct {
	Version int
	PID     int
	Program string // its executable's name, without the folder
	Trace   string // the absolute path of its trace, which lies in its run's folder; "" if it does not record
	Busy    bool   // another console is in control
	// The rest is as in the header of its trace.
	Args    []string
	Dir     string
	Started int64 // in Unix nanoseconds
}

// An Op is what a request asks for.
type Op uint8

// The operations. A movement is answered with a Stop once the process has halted again.
const (
	Ping     Op = 1 + iota // renews the lease, sets it if Lease is not 0, and is answered with [Stop.Events]
	Halt                   // a movement of no length
	Continue               // a movement, until a breakpoint
	Step                   // a movement of Goroutine, or of all if that is 0
	Seek                   // a movement of a replay, within Limits, to Awaited and until Goroutine stands at its next operation
	Scan                   // a Seek that lists the hits of its breakpoints
	Choose                 // lets option Index of Goroutine win

	SetBreakpoints
	SetLevel

	ListGoroutines // or only Goroutine
	ListObjects    // or only Object, or the channel that Expr is for Goroutine
	ListSites
	Stack     // of Goroutine
	Variables // of Goroutine
	Print     // Expr, for Goroutine

	Set     // Expr to Value, for Goroutine
	Insert  // Value into Object
	Extract // the message with Index from Object
	Forward // the same, and insert it into Target
	Branch  // ends a replay, with no change

	ListSockets // that are recorded
)

// A Request is one order of the console's. Its Op says which fields count.
type Request struct {
	ID             uint64
	Op             Op
	Goroutine      uint64
	Object, Target uint64 // see [Object.Number]
	Index          int
	Expr, Value    *eval.Node
	Text           string // the command that asked for a change, for the trace
	Breakpoints    []Breakpoint
	Limits         []Count // those that differ from the previous ones; at first all are 0
	Level          Level
	Lease          time.Duration
	Quiet          bool // a replay's output is dropped during this movement
	Values         bool // lists come with their variables and messages, as JSON
	Patient        bool // a Seek is never Stuck
	Check          bool // a change is only checked
	Unfinished     bool // a replay is of a process that is halted, so no goroutine will end it after its last event
	Watch          bool // a Continue ends as soon as any goroutine has come to another operation
	// Skip, unless it is 0, is how far a Step of all puts the clocks forward, in place of as far as the next timer.
	Skip    time.Duration
	Awaited []Count // the counts at which a Seek or a Scan has arrived
	Loose   bool    // Limits allow more than that, so they fall back to what has been done
	Unfold  bool    // with SetBreakpoints: from now on, steps and halts end at the operations within libraries too
}

// NoSkip is the [Request.Skip] that leaves the clocks alone.
const NoSkip time.Duration = -1

// MaxScanned is how many hits a Scan lists. One more says that there were others.
const MaxScanned = 1 << 20

// A Count is a number of one goroutine's events.
type Count struct{ Goroutine, Events uint64 }

// A Reply answers the request with its ID. One with no ID brings hits that did not halt the process.
type Reply struct {
	ID         uint64
	Error      string // if there is one, nothing has changed
	Stop       Stop
	Goroutines []Goroutine
	Objects    []Object
	Sites      []Site
	Variables  []Variable
	Text       string
	Omitted    int  // how many entries a list lacks, for its length
	Branched   bool // is unused, and keeps the place of the next field
	Sockets    []endpoint.State
}

// A Level is how far the debugger interferes with a program.
type Level uint8

// The levels.
const (
	PseudoRealTime Level = iota // each goroutine's clock stands still while it is halted
	FullControl                 // time goes on
	FreeRun                     // breakpoints only report, and nothing can be changed
)

// ErrFreeRun is the error of a change at the level [FreeRun].
var ErrFreeRun = errors.New("nothing can be changed at the level free; choose another with 'level'")

// A Reason is why a process has halted.
type Reason uint8

// The reasons.
const (
	Asked        Reason = iota // by a Halt
	Arrived                    // the step or the seek is done
	AtBreakpoint               // see [Stop.Hits]
	Deadlocked                 // nothing is in sight that could wake any goroutine
	Stuck                      // a replay cannot come to its limits without passing some
)

// A Stop is the end of a movement.
type Stop struct {
	Reason Reason
	Hits   []Hit
	Events uint64 // that the process has had
	// Counts says, where a replay did not arrive or was Loose, how many events each goroutine has had or begun.
	Counts []Count
	// Idle says that every goroutine waits. Timer is then how long until the next timer, or 0 if there is none.
	Idle  bool
	Timer time.Duration
	// Unfed says that a branch is Deadlocked while it waits on a recorded socket, to which nothing comes after the replay.
	Unfed bool
}

// A Hit is an event that a breakpoint applies to.
type Hit struct {
	Breakpoint int // its number, or 0 for a panic that ends the program
	Goroutine  uint64
	Name       string // the goroutine's id
	Seq        uint64
	Operation  Operation
	Done       bool   // the event has happened, and the program has yet to see its result
	Error      string // of the breakpoint's condition
}
