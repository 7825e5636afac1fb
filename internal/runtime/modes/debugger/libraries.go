package debugger

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A call into a library is one step. So a goroutine stops at the call's first operation, and at those on the user's objects.
// The rest are folded: whenever the console moves or halts the program, they go on until they wait or come to the user's code.
// Package stepping has the same rules for a recording.

// maxPassed is how many folded operations go on in one movement, so that a library that never rests can be halted too.
const maxPassed = 50_000

// A libraryState is where a goroutine stands with respect to libraries.
type libraryState struct {
	calls   site.CallTracker[site.Text, uint64]
	call    site.Text // the user's that has led to its operation, if that is in a library
	begins  bool      // the operation is the first of that call
	folded  bool
	started bool   // by a library
	named   bool   // its function is that of the user's which the library is running
	passed  uint64 // how many of its events were folded

	// Only the goroutine itself uses these.
	objects int             // how many libraries have made or first touched on it
	unnamed []libraryObject // those of them that its operation has made, and that have had no event
}

type libraryObject struct {
	number uint64
	count  int
}

// A route is how a goroutine has come to a site in a library. It is the zero value if no call of the user's has led there.
type route struct {
	call   site.Text
	frames uint64 // a hash of those within the call, which may pass the site with which it began again on another way
}

// routeTo is called by the goroutine that has come to the site.
func routeTo(at site.Text) (r route) {
	if !at.InLibrary() {
		return r
	}
	call := callers.Nearest()
	if call == nil {
		return r
	}
	r.call = call.Site
	var stack callers.Stack
	for frames := stack.Next(); frames != nil; frames = stack.Next() {
		for _, f := range *frames {
			if f.Own {
				return r
			}
			r.frames = wire.Mix(r.frames, f.Key())
		}
	}
	return r
}

// Declared implements [goroutine.Observer]. It counts as a run's history does.
func (d *debugger) Declared(g *goroutine.G, o *object.Object, at site.Text) {
	if gs := d.byNumber.Get(g.Number); gs != nil && at.InLibrary() {
		gs.library.objects++
		if o.Made {
			gs.library.unnamed = append(gs.library.unnamed, libraryObject{o.Number, gs.library.objects})
		}
	}
}

// The rest is called with the mutex held.

// takeCount returns the place of a new object among those of libraries, or 0 if the user's code has made it.
func (l *libraryState) takeCount(o *object.Object) (count int) {
	if i := slices.IndexFunc(l.unnamed, func(made libraryObject) bool { return made.number == o.Number }); i >= 0 {
		count = l.unnamed[i].count
		l.unnamed = slices.Delete(l.unnamed, i, i+1)
	}
	return count
}

// place works out the libraryState of a goroutine that has come to the gate.
func (d *debugger) place(gs *goroutineState, way route) {
	l, at, call := &gs.library, d.decoded(gs.at), way.call
	if gs.kind() == trace.Start {
		l.started = at.Library
	}
	if gs.kind() == trace.Start || gs.kind() == trace.End { // their sites are those of go statements
		call = ""
	} else if at.Library && call == "" { // between two handlers
		l.named = false
	} else if l.started && !l.named {
		l.named, gs.function = true, d.decoded(cmp.Or(call, gs.at)).Function
		if gs.function == "main" {
			gs.function = "main.func" // only a literal within main can run on another goroutine
		}
	}
	l.call, l.begins = call, l.calls.Begins(call, wire.Mix(way.frames, uint64(gs.kind()))) // one operation may have several events
	l.folded = at.Library && !l.begins && !slices.ContainsFunc(gs.options, d.isOnUsersObject)
}

func (d *debugger) isOnUsersObject(option gate.Option) bool {
	obj := d.objects[option.Object]
	return obj != nil && !obj.site.InLibrary() && protocol.IsInteraction(option.Kind)
}

// isFolded reports whether the console passes over a goroutine's operation.
func (d *debugger) isFolded(gs *goroutineState) bool { return gs.library.folded && !d.unfolded }

// isLibrarys returns [protocol.Goroutine.Library].
func (gs *goroutineState) isLibrarys() bool {
	return gs.library.started && gs.library.folded && gs.library.call == "" && gs.still()
}

// endsStep reports whether a step ends before the goroutine's operation.
func (d *debugger) endsStep(gs *goroutineState) bool {
	return !d.isFolded(gs) && (gs.library.begins || protocol.IsInteraction(gs.kind()))
}

// letLibrariesRun lets folded operations go on until the program is halted again.
func (d *debugger) letLibrariesRun() {
	d.allowance = maxPassed
	for gs := range d.goroutines {
		if gs.parked() && d.isFolded(gs) && !gs.hit {
			gs.release()
		}
	}
}

// passes reports whether the goroutine's operation is folded and may go on now.
func (d *debugger) passes(gs *goroutineState) bool {
	return d.allowance > 0 && d.isFolded(gs) && !gs.hit
}
