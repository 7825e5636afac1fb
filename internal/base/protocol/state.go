package protocol

import (
	"cmp"
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
)

// A State is where a goroutine is while its process is halted.
type State uint8

// The states.
const (
	Running State = iota // it has not come to an operation in the time allowed
	Before               // it is about to do one of its options
	Blocked              // it has begun them, and waits
	After                // it has done one, and has yet to see the result
	Outside              // it waits in uninstrumented code
)

// A Goroutine is one that has not ended.
type Goroutine struct {
	Number   uint64 // as in the trace
	ID       string
	Function string
	GoID     uint64
	Events   uint64
	State    State
	Status   string    // Go's own word for what it waits for, if it is Outside
	Site     site.Text // of its operation as a whole
	Options  []Operation
	Since    uint64        // orders those that are Blocked
	Latest   Operation     // its latest interaction
	Clock    time.Duration // its private clock, since the process began
	Calls    []Operation   // that are under way, the outermost first
	Values   string        // its variables, as a snapshot has them
	Inner    site.Text     // as in [Operation]
	Library  bool          // a library has started it, and it stands in that with none of the user's code on its stack
	Folded   uint64        // how many of its Events were within libraries, and no steps of their own
}

// An Operation is an event that a goroutine has had, or may have next.
type Operation struct {
	Kind    trace.Kind
	Site    site.Text
	Object  uint64 // 0 if it has none
	Name    string // of the object
	Message string // as Go source
	Closed  bool   // a receive found the channel closed
	// Inner is its site if that is in a library, under a call of the user's. Site is then that call, and is named after what it calls.
	Inner  site.Text
	Begins bool // it is the first of that call
}

// Place returns the Site and the Inner of an operation at a site. call is the user's that has led there, or "".
func Place(at, call site.Text) (shown, inner site.Text) {
	if call == "" {
		return at, ""
	}
	return call, at
}

// An Object is a channel, a lock or a wait group that the program still has.
type Object struct {
	Number uint64 // holds only in this process
	ID     string // of a channel that instrumented code made
	Class  trace.Class
	Site   site.Text // where it was made, or else first used
	Events uint64

	Element          string
	Length, Capacity int
	Closed, Foreign  bool
	Sent, Received   uint64
	Messages         []string // the first in the buffer: as Go source, or as JSON if Values were asked for

	Holders []Holder
	Counter int64
}

// IsLibrary reports whether o is a library's own: the user's code did not make it, and has had no operation on it.
func (o Object) IsLibrary() bool { return o.Site.InLibrary() }

// Name returns what the source calls the object, or else its id or its class.
func (o Object) Name() string {
	made, _ := o.Site.Decode()
	return cmp.Or(NameAt(&made), o.ID, o.Class.String())
}

// NameAt returns the name that a site gives its object. A library's begins with the package.
func NameAt(at *site.Site) string {
	if at.Library && at.Name != "" {
		return site.Qualify(at.Package, at.Name)
	}
	return at.Name
}

// A Holder has taken a lock.
type Holder struct {
	Goroutine uint64
	ID        string
	Site      site.Text
	Reading   bool
}

// A Site is a place in the program that has an event, whether or not it has been reached.
// With no Line, it only says that the user has a file of that name.
type Site struct {
	File  string // base name
	Line  int
	Name  string
	Makes bool // its line makes something
	// Its line begins a function or a select, or is a //ddgen:mark.
	Function, Select, Mark bool
	Library                bool
}

// A Variable is one that a goroutine shows at its operation.
type Variable struct {
	Name, Type, Value string
	Settable          bool
}

// IsTransfer reports whether an event of that kind is a send or a receive.
func IsTransfer(kind trace.Kind) bool { return kind == trace.Send || kind == trace.Recv }

// IsInteraction reports whether a step ends before an event of that kind.
// The other events concern no other goroutine.
func IsInteraction(kind trace.Kind) bool {
	switch kind {
	case trace.Start, trace.End, trace.Make, trace.Now, trace.Arm, trace.Stop, trace.Random, trace.Len, trace.Range,
		trace.Input, trace.Context, trace.Err, trace.Put, trace.Get, trace.OnceDone:
		return false
	}
	return true
}

// Editor is the Payload of the Start of a goroutine that makes one of the console's changes.
const Editor = "ddgen.console"

// An Edit is the Payload of the note that follows such a Start.
type Edit struct {
	Request        Request
	Object, Target Count    // the goroutine that made each channel, and its events before that
	After          []uint64 // the goroutines that stood [After] their operations
}
