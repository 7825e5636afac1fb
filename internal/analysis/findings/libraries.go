package findings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// Nearly all goroutines meet at some lock of a library, and some goroutine of a library always goes on. If those counted
// like the user's own, no wait would ever be stuck. This file has the rules that keep them apart:
//
//   - A library's locks and channels carry only objects that libraries made; see [waits.cargoOf].
//   - A goroutine that is not in the user's code can end only waits for those; see [waits.reachOf].
//   - A library's goroutine that waits for work is in no finding; see [process.isIdleInLibrary].

// A libraryInfo is what more is known of a goroutine that a library started.
type libraryInfo struct {
	callsUser     bool      // it had an event in the user's code, or started a goroutine that had
	ranAlone      bool      // it had one with none of the user's code on its stack
	lastAlone     uint64    // the Seq of the latest such event
	dispatches    bool      // the library chose what to run on it, as a server or a pool of workers does
	readsRequests bool      // it read from a connection with none of the user's code on its stack
	made          objectSet // in a call of the user's code
	used          objectSet // by the library's own code
}

// isStandard reports whether a site's operation is in the standard library.
func isStandard(site *trace.Site) bool { return site.Library && !strings.Contains(rootOf(site), ".") }

// rootOf returns the first element of the import path in which a site's operation stands.
func rootOf(site *trace.Site) string {
	root, _, _ := strings.Cut(site.Actual().Package, "/")
	return root
}

// objectsOf returns the objects that the library code at a site can be expected to know.
func objectsOf(site *trace.Site) objectSet {
	if isStandard(site) {
		return standardObjects
	}
	return libraryObjects
}

func makerOf(o history.Object) maker {
	switch site := o.Site(); {
	case !site.Library || !o.Made() && !o.IsLibrary():
		return byUser
	case isStandard(site):
		return byStandard
	}
	return byDependency
}

// cargoOf returns the objects that can pass from goroutine to goroutine through o. The set may grow later.
func (w *waits) cargoOf(o history.Object) *objectSet {
	switch class := o.Class(); {
	case !o.IsLibrary():
		return &allObjects
	case class == trace.ClassPool || class == trace.ClassOnce:
		return &noObjects
	case class != trace.ClassChannel && isStandard(o.Site()): // the lock of package log guards nothing of net/http's
		return w.objectsUnder(rootOf(o.Site()))
	}
	return &libraryObjects
}

var noObjects objectSet

func (w *waits) objectsUnder(root string) *objectSet {
	if w.byRoot[root] == nil {
		w.byRoot[root] = new(objectSet)
	}
	return w.byRoot[root]
}

// libraryInfoOf is for goroutines that a library started.
func (w *waits) libraryInfoOf(g *history.Goroutine) *libraryInfo {
	own := w.info(g)
	if own.library == nil {
		own.library = new(libraryInfo)
	}
	return own.library
}

// observeLibraryGoroutine follows how the user's objects come to a goroutine that a library started.
func (w *waits) observeLibraryGoroutine(e *history.Event, own *goroutineInfo) {
	g := e.Goroutine
	if e.From.Exists() && e.From.Site.HasUserFrame() && !e.Site.HasUserFrame() { // it may be a task that the user submitted
		own.mayHold.merge(w.info(e.From.Goroutine).mayHold)
	}
	library := w.libraryInfoOf(g)
	switch {
	case e.Site.Library:
		if !e.Site.HasUserFrame() && e.Kind != trace.Start {
			library.ranAlone, library.lastAlone = true, e.Seq
			library.readsRequests = library.readsRequests || e.Kind == trace.NetRead
		}
	case !library.callsUser:
		library.callsUser = true
		library.dispatches = library.ranAlone || !g.Site.HasUserFrame()
		if library.dispatches { // nothing shows how it came by the user's function, or what that refers to
			own.mayHold.merge(*w.mainMayHold)
			own.mayHold.merge(w.info(cmp.Or(g.Parent, g)).mayHold)
		}
	}
}

// observeCall notes, for a goroutine that waits in a library at the end, which call had taken a lock of that library just before its own did.
// Where a library keeps its own queue of waiters, nothing else shows whom they wait for.
func (w *waits) observeCall(e *history.Event) {
	g := e.Goroutine
	if e.Kind == trace.Lock && e.Site.HasUserFrame() {
		before := w.lastCalls[e.Object]
		if g.Block != nil && samePlace(g.Block.Site, e.Site) && g.Block.Site.Actual().Package == e.Site.Actual().Package &&
			before.Exists() && before.Goroutine != g && !samePlace(before.Site, e.Site) {
			w.callBefore[g] = before
		}
		w.lastCalls[e.Object] = e.Ref
	}
	if e.State.Final() {
		delete(w.lastCalls, e.Object)
	}
}

func samePlace(a, b *trace.Site) bool { return a.File == b.File && a.Line == b.Line }

// hold notes that g has an object in hand at a site. isNew says that it comes into being there.
func (w *waits) hold(g *history.Goroutine, site *trace.Site, bit int, isNew bool) {
	w.info(g).mayHold.add(bit)
	switch {
	case !g.Site.Library:
	case !site.HasUserFrame():
		w.libraryInfoOf(g).used.add(bit)
	case isNew:
		w.libraryInfoOf(g).made.add(bit)
	}
}

// mayBeInUserCode reports whether the user's code was, or may have been, on g's stack at the end.
func mayBeInUserCode(g *history.Goroutine) bool {
	switch {
	case !g.Site.Library:
		return true
	case g.Block != nil:
		return g.Block.Site.HasUserFrame()
	case g.Last.Kind == trace.End:
		return false
	case g.Events > 1 && g.Last.Site.HasUserFrame():
		return true
	}
	return !isStandard(g.Site) && (g.Events <= 1 || g.Last.Kind == trace.Recv) // a worker that has just got its task
}

// reachOf returns the objects that g could still use, and whether the user's code may yet run on it or on one that it starts.
func (w *waits) reachOf(g *history.Goroutine) (reach objectSet, runsUserCode bool) {
	own := w.info(g)
	if mayBeInUserCode(g) {
		return own.mayHold, true
	}
	library := w.libraryInfoOf(g)
	reach = own.mayHold.within(objectsOf(g.Site))
	if g.Block != nil { // the standard library may have started it to run a dependency's code
		reach.merge(own.mayHold.within(objectsOf(g.Block.Site)))
	}
	reach.merge(library.used)
	if library.callsUser { // what a call made and kept to itself went with it
		reach.merge(own.mayHold.without(library.made.without(w.published)))
	}
	return reach, library.callsUser
}

// creditStarters lets a goroutine that has started callbacks, as a server does, hold what they did. It may start another.
func (w *waits) creditStarters() {
	for _, g := range w.Goroutines {
		library := w.info(g).library
		if library == nil || !library.callsUser || g.Origin != history.Spawned || g.Site.HasUserFrame() || mayBeInUserCode(g) {
			continue
		}
		reach, _ := w.reachOf(g)
		if !g.Parent.Site.Library {
			w.info(g.Parent).mayHold.merge(reach)
			continue
		}
		starter := w.libraryInfoOf(g.Parent)
		starter.callsUser = true
		starter.used.merge(reach)
	}
}

// waitsForUser reports whether a waiting goroutine is the user's: their code started it, or is on its stack.
func waitsForUser(g *history.Goroutine) bool { return !g.IsIdle() }

// isIdleInLibrary reports whether g is a library's goroutine that waits for work, and keeps nobody from theirs.
func (p *process) isIdleInLibrary(g *history.Goroutine) bool {
	if waitsForUser(g) || isHeldUp(g) || waitsOnUsersPipe(g) {
		return false
	}
	if lent := p.loans.lentBy(g); lent != nil {
		return p.info(lent.Goroutine).liveness == stuck // then the borrower has merely not got round to it
	}
	return !slices.ContainsFunc(p.info(g).holds, func(h hold) bool { return p.waits.awaited[h.lock] != nil })
}

// waitsOnUsersPipe reports whether g waits to use an io.Pipe that the user made, or to write to such a net.Pipe.
// One that reads from a net.Pipe is like the reader of any idle connection.
func waitsOnUsersPipe(g *history.Goroutine) bool {
	if g.Block == nil {
		return false
	}
	site := g.Block.Site
	if !isIn(site, "io", "pipe.read") && !isIn(site, "io", "pipe.write") && !isIn(site, "net", "pipe.write") {
		return false
	}
	return slices.ContainsFunc(g.Block.Wants, func(want history.Want) bool {
		return want.Object.Exists() && want.Object.Site().HasUserFrame() && lastName(want.Object.Site().Callee) == "Pipe"
	})
}

// concernsUser reports whether a stuck goroutine is the user's, or waits for something that they owe it.
func (p *process) concernsUser(g *history.Goroutine) bool {
	return waitsForUser(g) || p.loans.lentBy(g) != nil ||
		waitsTo(g, trace.Send) && g.Block.Wants[0].Object.Exists() && !g.Block.Wants[0].Object.IsLibrary()
}

// mayLeak reports whether g's wait is worth a walk of the run. Nearly every service leaves some that are not.
func mayLeak(g *history.Goroutine) bool {
	return g.Block != nil && (waitsForUser(g) && !serves(g) || waitsForBody(g) || waitsTo(g, trace.Send))
}

// servingNames begin the names of functions that are meant to wait for as long as nobody stops them.
var servingNames = []string{"Serve", "Listen", "Accept", "Run", "Start"}

// serves reports whether a goroutine of the user's waits for work on a library's behalf: it has called a
// library's main loop, or a library reads through a type of the user's that wraps a connection.
func serves(g *history.Goroutine) bool {
	site := g.Block.Site
	if !site.Library || waitsForLock(g) || waitsTo(g, trace.Send) {
		return false
	}
	begins := func(prefix string) bool { return strings.HasPrefix(lastName(site.Callee), prefix) }
	return slices.ContainsFunc(servingNames, begins) ||
		g.Site.Library && (lastName(site.Function) == "Read" || lastName(site.Function) == "Accept")
}

// lastName returns Do for http.Client.Do.
func lastName(function string) string { return function[strings.LastIndexByte(function, '.')+1:] }

// ordersByChance reports whether e follows others only because all goroutines share some cache or log.
func ordersByChance(e *history.Event) bool {
	if !e.Folded || !e.Object.Exists() {
		return false
	}
	return e.Object.Class() == trace.ClassPool || e.Object.Class() == trace.ClassOnce || rootOf(e.Site) == "log"
}
