package gate

import (
	"os"
	"runtime"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/logging/trace"
)

// numbers is the highest number that a goroutine has, or that is reserved for one.
var numbers race.Uint64

// An Origin describes a goroutine that no instrumented go statement started.
type Origin struct {
	Site   site.Text // of its first operation
	Name   string    // of the function that started it, or of the test that it runs
	Parent uint64    // the goroutine that called that function, if it is known
	Timer  uint64    // the timer that started it, as a recording numbers it
	Socket uint64    // that its first operation is on, as a recording numbers it
	Test   bool
	// Finalizer is the [goroutine.Finalizer.Ordinal] of the one that it runs, or 0.
	Finalizer uint64
}

// Current returns the calling goroutine, which is about to do the operation at a site.
// If uninstrumented code started it, it is adopted now.
//
//go:norace
func Current(at site.Text) *goroutine.G {
	g, id := goroutine.Current()
	if g.ID != id {
		adopt(g, at, 0)
	}
	for _, observer := range goroutine.Observers {
		observer.Arrive(g, at)
	}
	return g
}

// CurrentOn is [Current] for an operation on a socket, given by its number in the recording.
// A server starts a goroutine for each connection, and only that tells them apart.
//
//go:norace
func CurrentOn(at site.Text, socket uint64) *goroutine.G {
	if g, id := goroutine.Current(); g.ID != id {
		adopt(g, at, socket)
	}
	return Current(at)
}

// Identified is [Current] for a goroutine that has yet to come to the operation.
// It returns nil for one that is still to be adopted, which its first operation must do in every run.
//
//go:norace
func Identified() *goroutine.G {
	if g, id := goroutine.Current(); g.ID == id {
		return g
	}
	return nil
}

//go:norace
func adopt(g *goroutine.G, at site.Text, socket uint64) {
	self := stacks.Own()
	origin := Origin{Site: at, Name: self.Creator.Function, Parent: goroutine.NumberOf(self.Parent), Socket: socket}
	life := goroutine.Life{ID: self.ID, Bubble: self.Bubble}
	if f := g.Finalizer; f != nil {
		origin.Name, origin.Parent, origin.Finalizer, life.Cause = f.Setter, f.Parent, f.Ordinal, f.Cause
		f.LetOthersRun()
	}
	life.Number = Identify(origin)
	if origin.Finalizer != 0 && Installed.Recording != nil && life.Number > Installed.Reserved {
		runtime.Goexit() // the collector had not come to it when the recording ended
	}
	g.Begin(life)
	Before(g, trace.Start, at, nil)
	event := StartEvent(g, at)
	event.Flags, event.Payload = event.Flags|trace.Foreign, []byte(origin.Name)
	g.Log(nil, &event)
	if origin.Parent != 0 {
		g.Note(&trace.Record{Kind: trace.Parent, Value: int64(origin.Parent)})
	}
	if origin.Finalizer != 0 {
		g.Note(&trace.Record{Kind: trace.Finalizer, Value: int64(origin.Finalizer)})
	}
	After(g)
}

// Identify returns the number for a goroutine that no Go event announced.
func Identify(origin Origin) uint64 {
	if Installed.Controller != nil {
		if number := Installed.Controller.Identify(origin); number != 0 {
			return number
		}
	}
	return NewNumber()
}

// NewNumber returns a goroutine number that is higher than any so far.
func NewNumber() uint64 { return numbers.Add(1) }

// Begun reports whether [BeginMain] has been called, as it has in a program that links package rt.
func Begun() bool { return numbers.Load() != 0 }

// BeginMain makes the calling goroutine the first.
func BeginMain() {
	g, id := goroutine.Current()
	g.Begin(goroutine.Life{ID: id, Number: 1})
	numbers.CompareAndSwap(0, 1)
	start(g, "")
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeDevice == 0 {
		g.Note(&trace.Record{Kind: trace.Piped})
	}
}

// StartEvent returns g's first event, for the caller to add to and log.
//
//go:norace
func StartEvent(g *goroutine.G, at site.Text) trace.Record {
	event := trace.Record{Kind: trace.Start, Site: goroutine.Site(at), Value: int64(g.ID)}
	if g.Bubble != 0 {
		event.Flags = trace.Bubbled
	}
	return event
}

//go:norace
func start(g *goroutine.G, at site.Text) {
	Before(g, trace.Start, at, nil)
	event := StartEvent(g, at)
	g.Log(nil, &event)
	After(g)
}

// A Child is a goroutine that has been announced and has yet to start.
type Child struct {
	site           site.Text
	number, bubble uint64
	spawn          object.Stamp
	parent         logging.Interval
	cause          uint32
}

// Spawn logs that the caller is about to start a goroutine, which must then call [Child.Run] or [Child.Begin].
//
//go:norace
func Spawn(at site.Text) Child {
	g := Current(at)
	var number uint64
	if recorded := Before(g, trace.Go, at, nil); recorded != nil {
		number = uint64(recorded.Value)
	} else {
		number = NewNumber()
	}
	event, interval := trace.Record{Kind: trace.Go, Value: int64(number)}, g.Interval
	Log(g, at, nil, &event)
	After(g)
	// A library's own goroutine, such as a server's, stays in its first interval. If its children did too, all their messages would be logged.
	if goroutine.Origin(event.Site).Background {
		interval = goroutine.Policy.Start(number, goroutine.Epoch())
	}
	return Child{at, number, g.Bubble, object.Stamp{Clock: g.Clock, Color: g.Color}, interval, goroutine.Call(at)}
}

// Run runs body as the child.
//
//go:norace
func (c Child) Run(body func()) {
	g := c.Begin()
	start(g, c.site)
	RunToEnd(g, c.site, body)
}

// Begin makes the caller the child, whose next event must be its Start.
//
//go:norace
func (c Child) Begin() *goroutine.G {
	g, id := goroutine.Current()
	g.Begin(goroutine.Life{ID: id, Number: c.number, Bubble: c.bubble, Cause: c.cause})
	g.Follow(c.spawn)
	g.Interval = goroutine.Policy.Spawn(c.parent, c.number)
	return g
}

// RunToEnd runs body and then logs g's end, however that comes.
//
//go:norace
func RunToEnd(g *goroutine.G, at site.Text, body func()) {
	returned := false
	defer end(g, at, &returned)
	body()
	returned = true
}

//go:norace
func end(g *goroutine.G, at site.Text, returned *bool) {
	End(g, at, !*returned && Unwinding() == Panic)
}

// End logs g's last event.
//
//go:norace
func End(g *goroutine.G, at site.Text, panicked bool) {
	r := trace.Record{Kind: trace.End}
	if panicked {
		r.Flags = trace.Panicked
	}
	Pass(g, at, nil, &r)
	g.End()
}

// An Unwind is why deferred calls are running.
type Unwind int

// The reasons.
const (
	Return Unwind = iota
	Panic
	Goexit
)

// Unwinding tells a deferred function, or one that it calls, why it runs.
// It reads the stack, because recover would change how the program ends.
func Unwinding() Unwind {
	var callers [10]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch frame.Function {
		case "runtime.gopanic":
			return Panic
		case "runtime.Goexit":
			return Goexit
		}
	}
	return Return
}
