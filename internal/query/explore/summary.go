package explore

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A traceSummary is what a search learns from a trace.
type traceSummary struct {
	events    int
	steps     [schedule.NumScopes]int // the events within each scope
	sites     []uint64                // in order of first appearance
	pairs     []pair                  // likewise
	conflicts []pair                  // see [conflicts]
	visits    map[uint64]visits
	scopes    map[uint64]schedule.Scope // as in [orderings]
	choices   bool                      // another schedule could go otherwise
	timed     bool                      // it read the clock or waited for it
	race      bool
	parallel  int // calls of t.Parallel

	transfers  int // dials, writes and reads
	listeners  int
	unanswered bool // a goroutine waits at a listener that nobody has dialed

	ownShared, libraryShared bool // as in [orderings]
}

// A use is an event on an object.
type use struct {
	goroutine uint64
	site      uint64
	call      uint64 // the site with which the call into a library began, or else site if that is the user's, or else 0
	library   bool
	reads     bool
}

// maxUses is how many of the latest sites of an object a use is paired with.
const maxUses = 8

// A summarizer is the state of [summarize].
type summarizer struct {
	traceSummary
	process    *history.Process
	keys       map[*trace.Site]uint64
	goroutines map[uint64]*goroutineSummary
	uses       map[uint64][]use // by object
	paired     map[pair]bool
	conflicted map[pair]bool
}

type goroutineSummary struct {
	calls  history.CallTracker
	call   uint64 // as in its latest use
	visits map[uint64]int
}

func summarize(process *history.Process) (traceSummary, error) {
	s := &summarizer{
		traceSummary: traceSummary{visits: map[uint64]visits{}, scopes: map[uint64]schedule.Scope{}, race: process.Trace.Header.Race},
		process:      process, keys: map[*trace.Site]uint64{}, goroutines: map[uint64]*goroutineSummary{}, uses: map[uint64][]use{}, paired: map[pair]bool{},
		conflicted: map[pair]bool{},
	}
	for r, err := range process.Trace.Causal() {
		if err != nil {
			return s.traceSummary, err
		} else if r.Kind.IsEvent() {
			s.add(r, process.SiteNumbered(r.Site))
		}
	}
	s.choices, s.unanswered = s.choices || s.parallel > 1, slices.ContainsFunc(process.Goroutines, awaitsFirstDial)
	return s.traceSummary, nil
}

func awaitsFirstDial(g *history.Goroutine) bool {
	if g.Block == nil || len(g.Block.Wants) != 1 || g.Block.Wants[0].Kind != trace.NetAccept {
		return false
	}
	return !slices.ContainsFunc(g.Process.Sockets(), func(s *history.Socket) bool { return s.Peer != nil })
}

func (s *summarizer) add(r *trace.Record, at *trace.Site) {
	g := s.goroutines[r.Goroutine]
	if g == nil {
		g = &goroutineSummary{visits: map[uint64]int{}}
		s.goroutines[r.Goroutine] = g
	}
	scope := s.scopeOf(g, r.Kind, at)
	s.count(r, at, scope)
	if s.keys[at] == 0 {
		s.keys[at] = schedule.SiteKey(*at)
	}
	key := s.keys[at]
	if scope != schedule.Everywhere {
		g.call = key
	} else if !at.HasUserFrame() {
		g.call = 0
	}
	// A goroutine that is held at an unlock keeps the others out, and the rest concern no other goroutine.
	if isRelease(r.Kind) || slices.Contains([]trace.Kind{trace.Make, trace.Go, trace.End, trace.Now, trace.Random, trace.Context, trace.Quit}, r.Kind) {
		return
	}
	v, known := s.visits[key]
	if !known {
		s.sites = append(s.sites, key)
	}
	g.visits[key]++
	s.visits[key], s.scopes[key] = visits{v.all + 1, max(v.byOne, g.visits[key])}, max(s.scopes[key], scope)
	librarysPool := at.Library && (r.Kind == trace.Get || r.Kind == trace.Put) // it only saves allocations
	if r.Object != 0 && !librarysPool {
		s.use(r.Object, use{r.Goroutine, key, g.call, at.Library, r.Kind == trace.Load || r.Kind == trace.RLock})
	}
}

// scopeOf returns the narrowest scope in which the scheduler asks before g's next event.
func (s *summarizer) scopeOf(g *goroutineSummary, kind trace.Kind, at *trace.Site) schedule.Scope {
	if at.Library && schedule.IsLocal(kind) {
		return schedule.Everywhere
	}
	switch begins := g.calls.Begins(s.process, kind, at); {
	case !at.Library || kind == trace.OSSignal:
		return schedule.InOwnCode
	case begins || kind == trace.Start:
		return schedule.AtCalls
	}
	return schedule.Everywhere
}

func (s *summarizer) count(r *trace.Record, at *trace.Site, narrowest schedule.Scope) {
	s.events++
	for scope := range narrowest + 1 {
		s.steps[scope]++
	}
	s.timed = s.timed || r.Kind == trace.Now || r.Kind == trace.Sleep || r.Kind == trace.Arm || r.Flags&trace.Expired != 0 || r.Kind == trace.Context && r.Value != 0
	switch r.Kind {
	case trace.Go, trace.OSSignal:
		s.choices = true
	case trace.Range, trace.Random, trace.Arm, trace.Context, trace.Send, trace.Recv:
		s.choices = s.choices || at.HasUserFrame() // and not only a library's initialisation
	case trace.Start:
		s.choices = s.choices || r.Flags&trace.Foreign != 0
	case trace.Parallel:
		s.parallel++
	case trace.NetListen:
		s.listeners++
	case trace.NetDial, trace.NetWrite, trace.NetRead:
		s.choices, s.transfers = true, s.transfers+1
	}
}

// use pairs a use of an object with those that other goroutines have made before, and their calls likewise.
func (s *summarizer) use(object uint64, now use) {
	s.conflict(s.uses[object], now)
	for _, before := range s.uses[object] {
		library := before.library || now.library
		if before.goroutine == now.goroutine || library && before.reads && now.reads {
			continue
		}
		s.ownShared, s.libraryShared = s.ownShared || !library, s.libraryShared || library
		for _, p := range [...]pair{{before.site, now.site}, {before.call, now.call}} {
			if p.first != 0 && p.second != 0 && !s.paired[p] {
				s.paired[p], s.pairs = true, append(s.pairs, p)
			}
		}
	}
	others := slices.DeleteFunc(s.uses[object], func(u use) bool { return u.site == now.site && u.call == now.call })
	s.uses[object] = append(others[max(0, len(others)+1-maxUses):], now)
}

// conflict notes the latest of an object's uses that now conflicts with, if that is another goroutine's.
func (s *summarizer) conflict(uses []use, now use) {
	for _, before := range slices.Backward(uses) {
		if before.reads && now.reads {
			continue
		}
		for _, p := range [...]pair{{before.site, now.site}, {before.call, now.call}} {
			if before.goroutine != now.goroutine && p.first != 0 && p.second != 0 && !s.conflicted[p] {
				s.conflicted[p], s.conflicts = true, append(s.conflicts, p)
			}
		}
		return
	}
}
