package trace

import "strconv"

// A Kind says what a [Record] is. Kinds below 128 are events; the rest are
// notes, which do not count towards a goroutine's Seq. A later release may add
// kinds, and readers should pass over those that they do not know.
type Kind uint8

// The events. Each comment gives the meaning of the record's optional fields.
const (
	// Start is a goroutine's first event. Value is Go's own id for it. A Go
	// event names the goroutine as its child, with these exceptions. Goroutine 1
	// is main. If Foreign, uninstrumented code started it: Payload names the
	// function that did, and a Parent note may follow. If Object is a timer, that
	// timer fired, and Cause armed it. If Object is the tests, Payload is a test's
	// name, and Cause is what let it begin.
	Start   Kind = 1 + iota
	End          // the goroutine ended; if Panicked, by a panic
	Go           // Value is the child's number
	Make         // Object is the new channel
	Send         // Value is the index of the select's case. If Direct, Object's next event is its Recv
	Recv         // Value as for Send. Cause is the Send, or if Closed the Close or Cancel
	Close        // if Panicked, Cause is the earlier Close
	Default      // a select took its default. See [Record.Observed] for its channels

	Lock    // of a Mutex or RWMutex
	Unlock  // perhaps by another goroutine than the one that locked
	RLock   // of an RWMutex
	RUnlock // of an RWMutex
	Busy    // TryLock failed, or TryRLock if Value is not 0. A Value above 1 is one more than the number of a goroutine that waited to write

	Add       // to a WaitGroup: Value is the delta, which is not negative
	Done      // Value is the delta, which is negative
	Wait      // a WaitGroup's Wait returned. If Foreign, the recorded deltas do not account for that
	CondWait  // Cond.Wait began. The Unlock and Lock of its Locker follow as events
	CondWake  // Cond.Wait returned. Cause is the Signal or Broadcast, absent if Foreign
	Signal    // of a Cond
	Broadcast // of a Cond
	Once      // Value is 1 if this call runs the function. Otherwise Cause is the OnceDone
	OnceDone  // the function ended

	Load  // of an atomic variable or a sync.Map. Cause is the latest Store. Value is a number read, or 1 if a key was found
	Store // any change to one, with Cause and Value as for Load. [Kind.Action] tells them apart
	Put   // into a sync.Pool
	Get   // from a sync.Pool. Cause is the Put, absent if the pool had nothing

	Now    // the clock was read. Payload is the time, as it is on a timer's Recv
	Sleep  // a sleep of Value nanoseconds ended
	Arm    // a timer or ticker was made or reset, for Value nanoseconds. Payload is 1 if it was pending
	Stop   // a timer or ticker was stopped. Payload as for Arm
	Random // Value or Payload was drawn at random
	Len    // Value is the length of a channel
	Range  // iteration over a map of Value entries, or 0 for a sync.Map, began. A Key follows for each step, and Key 0 at the end
	Input  // Value or Payload came from outside, such as from the standard input

	// Context declares that Object is a new context, and also its Done channel.
	// Payload is its deadline, and Value the nanoseconds to that if it is its own.
	// Cause is its parent's Context; if Foreign, uninstrumented code can cancel
	// its parent. If it is born dead, Cause and flags are as for Err instead.
	Context
	Cancel // a context's cancel function was called. Value is 1 if that ended it; otherwise as for Err
	// Err asked a context for its error, and Value is 1 if it had one. Then, as
	// on a Recv from its channel, Cause is the Cancel that ended it, or if Expired
	// the Context whose deadline did. If it had none, see [Record.Observed].
	Err

	Parallel // a test called t.Parallel
	Resume   // t.Parallel returned
	Join     // t.Run returned. Cause is the subtest's TestEnd or Parallel
	TestEnd  // a test and its subtests ended. Value is 1 if it failed
	Quit     // the program ends, by os.Exit or main's return. Value is the status
)

// The events of package net. An operation that fails is a NetError instead.
// All but NetLookup are on a socket, which is Unsure once the program has used its descriptor directly.
const (
	NetListen  Kind = 43 + iota // Object is the new listener, and Payload its endpoint
	NetDial                     // a dial began. Object is the new connection, and Payload the network, a space and the address
	NetConnect                  // the dial ended, or the program made a connection of a file. Payload is its endpoint
	NetAccept                   // Object is the new connection, and Payload its endpoint
	NetRead                     // Value bytes were read, and begin the Payload; a datagram's sender may follow. If Closed, the peer writes no more
	NetWrite                    // a write of Value bytes began. Payload is the first [WrittenKept] of them
	NetWritten                  // a write that had to wait ended, with Value bytes left unwritten
	NetClose                    // Value is 0, [ShutWrite] or [ShutRead]
	NetError                    // Payload is the error's text, a zero byte and its parts. Value as for NetWritten. If Expired, it timed out
	NetLookup                   // a name was resolved. Payload is the answers, each after a zero byte
)

// WrittenKept is how many bytes of each write a trace holds.
const WrittenKept = 256

// The values of a NetClose that closes one direction.
const (
	ShutWrite = 1 + iota
	ShutRead
)

// The events of the functions that --calls names. Their sites' Function says which.
const (
	Call   Kind = 53 // the function was entered
	Return Kind = 54 // it was left, after its own deferred calls. Value is 1 if by a panic
)

// Mark is the event of a //ddgen:mark comment, whose name is its site's. Payload is a JSON object of its values, if it has any.
const Mark Kind = 56

// The events of a pipe that os.Pipe made. Its reads and writes are events only until it is [Exposed]; see [Awaited].
// One that moves no bytes is Closed if it found the other end closed, Expired if it timed out, and neither if it failed otherwise.
const (
	PipeOpen  Kind = 70 + iota // Object is the new pipe
	PipeWrite                  // a write of Value bytes began. Cause is the write before it
	// PipeRead read Value bytes, and Payload may say [Drained] or [MadeRoom]. Cause is the write of the last, or if Closed the PipeClose.
	// A read that moves no bytes is an event on any pipe.
	PipeRead
	PipeClose // Value is [ShutWrite] or [ShutRead]. Cause is the last write, if that end was closed
)

// OSSignal says that package os/signal got signal number Value.
const OSSignal Kind = 74

// The notes of waits that the system ends. Unlike a Block, such a wait need not end in an event, and a replay need not repeat it.
const (
	// AwaitRead says that the goroutine waits, until its next record, to read from the pipe Object. Value is its timeout, or 0.
	AwaitRead Kind = 160 + iota
	// AwaitWrite is the same for a write, which cannot end before Order bytes have been read from the pipe in all.
	AwaitWrite
	AwaitExit   // it waits for the child process Object
	AwaitSignal // it is package os/signal's, and waits for any
	// Awaited ends a wait that has no event. Payload is the Kind of the wait. Value bytes were read or written, and
	// Order counts the reads of the pipe that moved any. A second byte of Payload says that a write failed, with flags as for an event.
	Awaited
	// Exposed says that bytes may pass through the pipe Object unseen. Value is [ToPrints] or [ToAnybody].
	Exposed
)

// The values of an Exposed.
const (
	ToPrints  = 1 + iota // it has been written to as the standard output or error
	ToAnybody            // a descriptor of it has been handed out, as it is for a child process
)

// The notes.
const (
	// Declare comes before the first event of Object. Value is its [Class], and
	// Order a channel's capacity. If Foreign, this goroutine only touched it first;
	// otherwise it made it, at Site.
	Declare Kind = 128 + iota
	// Block says that the goroutine waits, until its next event, for any of
	// Waits. With none, it waits for ever. Value is a sleep's duration.
	Block
	// Parent gives in Value the goroutine whose call led uninstrumented code to start this one.
	Parent
	// Key gives in Value what identifies a map's key.
	Key
	// Snapshot holds in Payload, as JSON, the snapshot whose cut is the events of a Color below Value.
	Snapshot
	// Variables holds in Payload, as JSON, the goroutine's variables at Site, for the snapshots that cut it here.
	Variables
	// Vector holds in Payload the vector clock of the goroutine's latest event, as a
	// difference from an earlier event's; see docs/trace-format.md.
	Vector
	// Checkpoint begins the goroutine's next interval, at the head of the loop at Site.
	// Value is the interval's epoch, and Payload the goroutine's state if that is flat.
	Checkpoint
	// Message comes just before the Recv of a message that the logging policy picked.
	// If Value is 0, the message could not be kept. Otherwise see [File.AppendMessage].
	Message
	// Follows gives in Cause a second cause of the event after the note: the Cancel that ended
	// a context, before the Start of its AfterFunc or before a Stop that came too late.
	Follows
	// Callers comes just before a Block, and gives the user's calls that led to the
	// user's function in which the goroutine waits. See [Record.Callers]. Not every wait has one.
	Callers Kind = 145
	// Refusal says that an epoch ended while the goroutine was in the loop at
	// Site, which cannot be checkpointed. The site's Name is "!" and the reason.
	Refusal Kind = 140
	// Edit follows the Start of a goroutine that makes a change for the console.
	// Payload describes the change, so that a replay can make it again.
	Edit Kind = 153
	// Fault says what a search did to a connection: Value is a kind in its low byte, and above that what decides its size.
	// It comes before a read that it cuts short, and otherwise after the dial or the write that it struck.
	// Payload is the address of a listener that a partition sets apart together with this goroutine, if there is one.
	Fault Kind = 154
)

// The notes that only a replay reads.
const (
	// Piped follows main's Start if the standard input was a pipe, a socket or a file.
	Piped Kind = 192 + iota
	// Expiry gives in Value the context whose deadline explains the event before it: the
	// Start of a context's AfterFunc, or a Cancel that found its context alive and yet came too late.
	// It also follows a Context that was born past its own deadline, and then Cause is the parent.
	Expiry
	// Finalizer follows the Parent note of a goroutine that runs a finalizer or a cleanup. Value counts those that the parent had set.
	Finalizer
	// Getenv gives in Payload the name of an environment variable that the process read for the first time, at Site.
	Getenv
	// Exchange holds a request to the system and its answer; see [Record.Exchange]. Value is its [Manner].
	Exchange
	// Stored holds in Payload a piece of the answer of the next Exchange, to which later ones may refer too. Value is its number.
	Stored
	// Turn says that a search has had the goroutine go on with the program's code, after another did. Value counts those from 1.
	Turn
)

// IsEvent reports whether k is an event rather than a note.
func (k Kind) IsEvent() bool { return k < Declare }

// IsNetwork reports whether k is one of the events of package net.
func (k Kind) IsNetwork() bool { return NetListen <= k && k <= NetLookup }

// IsPipe reports whether k is one of the events of a pipe of the system's.
func (k Kind) IsPipe() bool { return PipeOpen <= k && k <= PipeClose }

// IsAwait reports whether k begins a wait that the system ends.
func (k Kind) IsAwait() bool { return AwaitRead <= k && k <= AwaitSignal }

var kindNames = [256]string{
	Start: "start", End: "exit", Go: "go", Make: "make", Send: "send", Recv: "recv", Close: "close", Default: "default",
	Lock: "lock", Unlock: "unlock", RLock: "rlock", RUnlock: "runlock", Busy: "busy",
	Add: "add", Done: "done", Wait: "wait", CondWait: "cond-wait", CondWake: "cond-wake",
	Signal: "signal", Broadcast: "broadcast", Once: "once", OnceDone: "once-done",
	Load: "load", Store: "store", Put: "put", Get: "get",
	Now: "now", Sleep: "sleep", Arm: "arm", Stop: "stop", Random: "random", Len: "len", Range: "range", Input: "input",
	Context: "context", Cancel: "cancel", Err: "err",
	Parallel: "parallel", Resume: "resume", Join: "join", TestEnd: "test-end", Quit: "quit",
	NetListen: "net-listen", NetDial: "net-dial", NetConnect: "net-connect", NetAccept: "net-accept", NetRead: "net-read",
	NetWrite: "net-write", NetWritten: "net-written", NetClose: "net-close", NetError: "net-error", NetLookup: "net-lookup",
	PipeOpen: "pipe-open", PipeWrite: "pipe-write", PipeRead: "pipe-read", PipeClose: "pipe-close", OSSignal: "os-signal",
	AwaitRead: "await-read", AwaitWrite: "await-write", AwaitExit: "await-exit", AwaitSignal: "await-signal", Awaited: "awaited", Exposed: "exposed",
	Call: "call", Return: "return", Mark: "mark",
	Declare: "declare", Block: "block", Parent: "parent", Key: "key", Snapshot: "snapshot", Variables: "variables", Vector: "vector",
	Checkpoint: "checkpoint", Message: "message", Follows: "follows", Refusal: "refusal", Callers: "callers", Edit: "edit", Fault: "fault",
	Piped: "piped", Expiry: "expiry", Finalizer: "finalizer", Getenv: "getenv", Exchange: "exchange", Stored: "stored", Turn: "turn",
}

func (k Kind) String() string {
	if name := kindNames[k]; name != "" {
		return name
	}
	return "kind-" + strconv.Itoa(int(k))
}

// operations gives the words for the methods of package sync/atomic and of sync.Map:
// for a call that changed its object, which is a Store, and for one that did not, which is a Load.
var operations = map[string]struct{ store, load string }{
	"Add":              {"atomic-add", ""},
	"And":              {"atomic-and", ""},
	"Or":               {"atomic-or", ""},
	"Swap":             {"swap", ""},
	"CompareAndSwap":   {"compare-and-swap", "failed-compare-and-swap"},
	"CompareAndDelete": {"compare-and-delete", "failed-compare-and-delete"},
	"Delete":           {"delete", "delete"},
	"LoadAndDelete":    {"load-and-delete", "load-and-delete"},
	"LoadOrStore":      {"load-or-store", "load-or-store"},
	"Clear":            {"clear", ""},
	"Range":            {"", "map-range"},
}

// Action returns the word for an event of kind k at a site with that [Site.Operation].
// It is k's own name, unless that would call an add or a Delete a "store".
func (k Kind) Action(operation string) string {
	if operation != "" {
		switch words := operations[operation]; {
		case k == Store && words.store != "":
			return words.store
		case k == Load && words.load != "":
			return words.load
		}
	}
	return k.String()
}

// A Class says what an object is.
type Class uint8

// The classes of object.
const (
	ClassChannel Class = 1 + iota
	ClassMutex
	ClassRWMutex
	ClassWaitGroup
	ClassCond
	ClassOnce
	ClassAtomic
	ClassMap        // a sync.Map
	ClassPool       // a sync.Pool
	ClassTimer      // a timer or ticker with its channel, or the registration of an AfterFunc
	ClassContext    // a context with its Done channel
	ClassTests      // the one object on which a process's tests begin and end
	ClassConnection // one end of a TCP or Unix stream
	ClassListener
	ClassDatagram // a UDP, unixgram or unixpacket socket
	ClassPipe     // both ends of an os.Pipe
	ClassChild    // a process that this one started or waits for
)

var classNames = [256]string{
	ClassChannel: "channel", ClassMutex: "mutex", ClassRWMutex: "rwmutex", ClassWaitGroup: "waitgroup",
	ClassCond: "cond", ClassOnce: "once", ClassAtomic: "atomic", ClassMap: "map", ClassPool: "pool",
	ClassTimer: "timer", ClassContext: "context", ClassTests: "tests", ClassConnection: "connection", ClassListener: "listener",
	ClassDatagram: "datagram",
	ClassPipe:     "pipe", ClassChild: "child",
}

func (c Class) String() string {
	if name := classNames[c]; name != "" {
		return name
	}
	return "class-" + strconv.Itoa(int(c))
}
