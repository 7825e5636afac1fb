package findings

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A loan is something that a library has handed out and needs back: a connection of database/sql's pool, or
// the body of an HTTP response. No object stands for it, so it is told from where the library's events happen.
// If a release of Go renames those functions, no loans are found, and the waits are judged like any other library's.
type loan struct {
	history.Ref                // at which the borrower got it
	pool        history.Object // the lock of the DB, or none for a body
	connected   bool           // the pool is known to have handed a connection over
	returned    bool
	bit         int // in an objectSet, once the walk has come to it
}

// loans are those that were not returned by the end, in a process in which somebody waits for one. It may be nil.
type loans struct {
	open   []*loan
	at     map[eventID]*loan
	bodies map[*history.Goroutine]*loan // by the transport's goroutine that waits for it
	pools  map[history.Object][]*loan

	asked     map[*history.Goroutine]*loan // its latest request to a pool, until it uses a connection
	poolOf    map[*history.Goroutine]history.Object
	onLoan    map[history.Object]*loan     // by the lock of the connection
	using     map[*history.Goroutine]*loan // the one whose connection it locked last
	lastReads map[*history.Goroutine]history.Object
}

// An eventID names an event in any walk.
type eventID struct {
	goroutine *history.Goroutine
	seq       uint64
}

func idOf(r history.Ref) eventID { return eventID{r.Goroutine, r.Seq} }

func isIn(site *trace.Site, importPath, function string) bool {
	return site.Library && site.Actual().Function == function && site.Actual().Package == importPath
}

func waitsForPool(g *history.Goroutine) bool {
	return len(wantsOf(g)) > 1 && isIn(g.Block.Site, "database/sql", "DB.conn")
}

// waitsForHost reports whether g waits for an HTTP connection, which MaxConnsPerHost makes a pool.
func waitsForHost(g *history.Goroutine) bool {
	return len(wantsOf(g)) > 1 && isIn(g.Block.Site, "net/http", "Transport.getConn")
}

func waitsForBody(g *history.Goroutine) bool {
	return slices.ContainsFunc(wantsOf(g), func(want history.Want) bool {
		return want.Site.Name == "waitForBodyRead" && isIn(want.Site, "net/http", "persistConn.readLoop")
	})
}

// findLoans takes a walk of its own, so that the next knows which loans to follow. Few runs need it.
func (a *analysis) findLoans() error {
	needed := false
	for _, p := range a.processes {
		if p.Trace.Whole() && slices.ContainsFunc(p.Goroutines, func(g *history.Goroutine) bool { return waitsForPool(g) || waitsForBody(g) }) {
			p.loans, needed = newLoans(), true
		}
	}
	if !needed {
		return nil
	}
	for e, err := range a.run.Walk(history.Options{}).Events() {
		if err != nil {
			return err
		}
		if l := a.processOf[e.Goroutine.Process].loans; l != nil && e.Site.Library {
			l.observeBody(e)
			l.observePool(e)
		}
	}
	for _, p := range a.processes {
		if p.loans != nil {
			p.loans.finish(p.Goroutines)
		}
	}
	return nil
}

func newLoans() *loans {
	type byGoroutine = map[*history.Goroutine]*loan
	return &loans{
		at: map[eventID]*loan{}, bodies: byGoroutine{}, pools: map[history.Object][]*loan{},
		asked: byGoroutine{}, poolOf: map[*history.Goroutine]history.Object{}, onLoan: map[history.Object]*loan{},
		using: byGoroutine{}, lastReads: map[*history.Goroutine]history.Object{},
	}
}

// observeBody notes the last response that each waiting goroutine of the transport handed over.
func (l *loans) observeBody(e *history.Event) {
	if e.Kind == trace.NetRead && waitsForBody(e.Goroutine) {
		l.lastReads[e.Goroutine] = e.Object
	}
	if e.From.Exists() && isIn(e.Site, "net/http", "persistConn.roundTrip") && waitsForBody(e.From.Goroutine) {
		l.bodies[e.From.Goroutine] = &loan{Ref: e.Ref}
	}
}

// observePool knows a connection by its lock, which is taken for each use.
func (l *loans) observePool(e *history.Event) {
	g, site := e.Goroutine, e.Site.Actual()
	if site.Package != "database/sql" {
		return
	}
	switch function := site.Function; {
	case e.Kind == trace.Lock && function == "DB.conn":
		l.asked[g] = &loan{Ref: e.Ref, pool: e.Object, connected: e.Site.Callee == "sql.DB.Conn"}
		if waitsForPool(g) {
			l.poolOf[g] = e.Object
		}
	case e.Kind == trace.Recv && function == "DB.conn" && e.Has(trace.Closed): // it gave up
		delete(l.asked, g)
	case e.Kind == trace.Lock && slices.Contains([]string{"withLock", "driverConn.resetSession", "driverConn.validateConnection"}, function):
		if lent := l.asked[g]; lent != nil && (l.onLoan[e.Object] == nil || l.onLoan[e.Object].returned || l.onLoan[e.Object].Goroutine != g) {
			lent.connected, l.onLoan[e.Object] = true, lent
			delete(l.asked, g)
		}
		l.using[g] = l.onLoan[e.Object]
	case e.Kind == trace.Unlock && (function == "DB.putConn" || function == "driverConn.finalClose") && l.using[g] != nil:
		l.using[g].returned = true
		delete(l.using, g)
	}
}

func (l *loans) finish(goroutines []*history.Goroutine) {
	reading := map[history.Object]bool{}
	for _, g := range goroutines {
		if waitsTo(g, trace.NetRead) {
			reading[g.Block.Wants[0].Object] = true
		}
	}
	for g, lent := range l.bodies {
		if reading[l.lastReads[g]] || !lent.Site.HasUserFrame() { // it is being read, or is a library's affair
			delete(l.bodies, g)
			continue
		}
		l.open = append(l.open, lent)
	}
	for _, lent := range l.onLoan {
		if !lent.returned {
			l.open = append(l.open, lent)
		}
	}
	for g, lent := range l.asked {
		if !waitsForPool(g) && (lent.connected || g.Last.Kind != trace.End) { // it may be connecting
			l.open = append(l.open, lent)
		}
	}
	slices.SortFunc(l.open, func(a, b *loan) int { return cmp.Or(byIndex(a.Goroutine, b.Goroutine), cmp.Compare(a.Seq, b.Seq)) })
	for _, lent := range l.open {
		l.at[idOf(lent.Ref)], l.pools[lent.pool] = lent, append(l.pools[lent.pool], lent)
	}
}

// lentBy returns the body that a goroutine of the transport waits to get back, or nil.
func (l *loans) lentBy(g *history.Goroutine) *loan {
	if l == nil {
		return nil
	}
	return l.bodies[g]
}

// awaitedBy returns the loans of which g needs any one to be returned, if only that can end its wait.
func (l *loans) awaitedBy(g *history.Goroutine) []*loan {
	switch {
	case l == nil:
	case l.bodies[g] != nil:
		return []*loan{l.bodies[g]}
	case l.poolOf[g].Exists():
		return l.pools[l.poolOf[g]]
	}
	return nil
}

// loansBefore returns the loans that keep g waiting, as far as they are known.
func (p *process) loansBefore(g *history.Goroutine) (found []*loan) {
	if p.loans == nil {
		return nil
	}
	if !waitsForHost(g) {
		return slices.DeleteFunc(slices.Clone(p.loans.awaitedBy(g)), func(lent *loan) bool { return lent.pool.Exists() && !lent.connected })
	}
	// The trace does not tell which transport a body is of.
	return slices.DeleteFunc(slices.Clone(p.loans.pools[history.Object{}]), func(lent *loan) bool {
		return p.topLevelTest(lent.Goroutine) != p.topLevelTest(g)
	})
}

// observeLoan lets the borrower hold a loan, which then spreads like any object.
func (w *waits) observeLoan(e *history.Event) {
	if lent := w.loans.at[idOf(e.Ref)]; lent != nil {
		lent.bit = w.bitFor(objectOrigin{e.Site, w.info(e.Goroutine).test}, byDependency) // the user may pass it to one
		w.hold(e.Goroutine, e.Site, lent.bit, true)
	}
}

// poolIsRefilled reports whether a wait for a pool may end without any loan's being returned.
func (p *process) poolIsRefilled() bool {
	return slices.ContainsFunc(p.Goroutines, func(g *history.Goroutine) bool { return p.info(g).liveness == runnable && refillsPool(g) })
}

// refillsPool reports whether g, which goes on, is one of database/sql's that is about to provide a
// connection: it opens one, or will end a query or a transaction whose context is done.
func refillsPool(g *history.Goroutine) bool {
	site := g.Site.Actual()
	return g.Site.Library && site.Package == "database/sql" && site.Function != "DB.startCleanerLocked"
}
