package history

import (
	"cmp"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
)

// Function returns what people call the goroutine: the function that it runs, or its test.
// One that a library started goes by the first of the user's functions that it was seen in.
// A library's own has the package, as in "http.persistConn.readLoop". So has one with several [Goroutine.Handlers], whose events go by [Ref.Function].
func (g *Goroutine) Function() string {
	switch {
	case g.Origin == Main:
		return "main"
	case g.Origin == Test:
		return g.label
	case g.goesByLibrary() && g.Origin == Fired:
		return g.Process.qualify(g.Site, cmp.Or(g.Site.Name, "AfterFunc"))
	case g.goesByLibrary() && g.Origin == Spawned:
		return g.Process.qualify(g.Site, cmp.Or(g.Site.Name, "func"))
	case g.goesByLibrary():
		return g.Process.qualify(g.Site, g.Site.Actual().Function)
	case g.Site.Library:
		return g.handlerName(g.seenAt)
	case g.Origin == Fired:
		return cmp.Or(g.Site.Name, "AfterFunc")
	case g.Origin == Spawned:
		return cmp.Or(g.Site.Name, g.seenFunction(), "func")
	case g.Origin == Orphaned && g.Last.Kind == trace.End && g.Last.Site.Name != "" && !g.Last.Site.Library:
		return g.Last.Site.Name // an End has the site of the go statement, and what was seen first may be a callee
	}
	return cmp.Or(g.seenFunction(), g.label, "unknown")
}

func (g *Goroutine) goesByLibrary() bool { return g.IsLibrary() || g.HasHandlers() }

// handlerName returns the name of the user's code that a library ran on g, and that was seen at a site.
func (g *Goroutine) handlerName(seenAt *trace.Site) string {
	if function := seenAt.Function; function == "main" || g.Process.testRuns[function] > 0 || g.isStartedFrom(function) {
		return function + ".func" // the function itself runs on another goroutine, so this is a literal within it
	}
	return seenAt.Function
}

// isStartedFrom reports whether a library started g for a call in function, made by a goroutine that is named after that function.
// So it is with a literal that is handed to errgroup's Go, or to a server.
func (g *Goroutine) isStartedFrom(function string) bool {
	const maxBetween = 8 // of the library's own goroutines; a damaged trace may have a cycle of them
	if g.Origin != Spawned || g.Site.Inner == nil || g.Site.Function != function {
		return false
	}
	caller := g.Parent
	for range maxBetween {
		if caller.Origin == Spawned && caller.IsLibrary() {
			caller = caller.Parent
		}
	}
	if caller.Site.Library {
		return false
	}
	name, _, _ := strings.Cut(caller.Function(), "/") // a subtest's code is in its test
	return name == function || strings.HasPrefix(name, function+".func")
}

func (g *Goroutine) seenFunction() string {
	switch {
	case g.seenAt == nil:
		return ""
	case g.seenAt.Function == "main":
		return "main.func" // only a literal within main can run on another goroutine
	}
	return g.seenAt.Function
}

// Package returns the import path of the code that [Goroutine.Function] is named from, or "".
func (g *Goroutine) Package() string {
	if g.Site.Library && g.seenAt != nil && !g.HasHandlers() {
		return g.seenAt.Package
	}
	return g.Site.Actual().Package
}

// Name returns what the source calls o where it is made, or else where it is first used. An object with no name goes by its class.
// The user's name comes before a library's. A library's own object has the package, as in "http.pc.mu".
func (o Object) Name() string {
	if socket := o.Socket(); socket != nil {
		return socket.Name()
	}
	at, name := o.namingSite(), "object"
	if at != nil {
		name = at.Name
	} else if o.Class() != 0 {
		name = o.Class().String()
	}
	if o.IsLibrary() && o.Class() != trace.ClassChild { // which goes by its program
		return o.process.qualify(cmp.Or(at, o.Site()), name)
	}
	return name
}

// Package returns the import path of the code that [Object.Name] is from, or "".
func (o Object) Package() string { return cmp.Or(o.namingSite(), o.Site()).Actual().Package }

// namingSite returns the site that gives o its name, or nil.
func (o Object) namingSite() *trace.Site {
	made, used := o.process.site(o.declaration().site), o.process.site(o.record().nameSite)
	switch {
	case made.Name != "" && o.Made() && (!made.Library || used.Library || used.Name == ""):
		return made
	case used.Name != "":
		return used
	}
	return nil
}

type qualifiedName struct {
	site *trace.Site
	name string
}

// qualify returns a name with the package in which a site's operation stands. Reports ask for each event, so it keeps its answers.
func (p *Process) qualify(at *trace.Site, name string) string {
	key := qualifiedName{at, name}
	qualified, known := p.qualified[key]
	if !known {
		qualified = site.Qualify(at.Actual().Package, name)
		p.qualified[key] = qualified
	}
	return qualified
}
