package findings

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// suspects gathers the events that may have led to a failure: those that another schedule would have made otherwise.
type suspects struct {
	*process
	latest  map[suspectKey]*suspect
	groups  map[history.Object]*groupUse
	unlocks map[history.Object]history.Ref // the latest release of each lock
	lamport []clock.Lamport                // of each goroutine's last event, by Goroutine.Index
}

// A suspectKey keeps one suspect for each site, and each test or other goroutine whose failure may need explaining.
type suspectKey struct {
	site  *trace.Site
	test  *history.Goroutine
	isOwn bool // it is that of the test's own goroutine, or of main
}

// A suspect is an event that may have led to a failure.
type suspect struct {
	history.Ref
	kind    suspectKind
	object  history.Object
	other   history.Ref // the other party
	within  *trace.Site // its select, if the trace names that
	closed  bool
	lamport clock.Lamport
}

// A suspectKind says what a suspect is. The earlier kinds are the more telling.
type suspectKind uint8

const (
	fault    suspectKind = iota // a dial, a write or a read that a search struck
	lateAdd                     // an Add that a Wait need not have waited for
	choice                      // a select's case, a failed TryLock, a timer's firing or a context's end
	handover                    // it took a value or a lock from another goroutine
)

// A groupUse is the past of a WaitGroup.
type groupUse struct {
	wait, done, add history.Ref
	early           *suspect // an Add with which a goroutine began, before any Wait
}

// A panickedOp is an operation that panicked.
type panickedOp struct {
	history.Ref
	object history.Object
	other  history.Ref
}

func newSuspects(p *process) *suspects {
	return &suspects{
		process: p, latest: map[suspectKey]*suspect{}, groups: map[history.Object]*groupUse{},
		unlocks: map[history.Object]history.Ref{}, lamport: make([]clock.Lamport, len(p.infos)),
	}
}

func (s *suspects) observe(e *history.Event) {
	s.lamport[e.Goroutine.Index] = e.Lamport
	switch {
	case e.Kind == trace.Add || e.Kind == trace.Done || e.Kind == trace.Wait:
		s.observeGroup(e)
	case e.Has(trace.Panicked) && e.Kind != trace.End:
		op := &panickedOp{Ref: e.Ref, object: e.Object}
		if e.State != nil {
			op.other = e.State.Closer
		}
		s.info(e.Goroutine).panicked = op
	case e.Kind == trace.Unlock || e.Kind == trace.RUnlock:
		if e.Seq+1 == e.Goroutine.Events { // a fatal error may have followed
			s.info(e.Goroutine).panicked = &panickedOp{e.Ref, e.Object, s.unlocks[e.Object]}
		}
		s.unlocks[e.Object] = e.Ref
		if e.State != nil && e.State.Final() {
			delete(s.unlocks, e.Object)
		}
	case e.Fault().Kind() != 0:
		s.keep(suspect{Ref: e.Ref, kind: fault, lamport: e.Lamport})
	case e.Folded || !e.Site.HasUserFrame(): // a library's steps would crowd out the user's
	case isChoice(e), e.Kind == trace.Busy, e.Kind == trace.Start && e.Goroutine.Origin == history.Fired, e.Kind == trace.Err && e.Value == 1:
		s.keep(s.suspectOf(e, choice))
	case e.Kind == trace.Recv, e.Kind == trace.Load, e.Kind == trace.Store, e.Kind == trace.Lock, e.Kind == trace.RLock:
		if found := s.suspectOf(e, handover); found.other.Exists() {
			s.keep(found)
		}
	}
}

func (s *suspects) suspectOf(e *history.Event, kind suspectKind) suspect {
	found := suspect{Ref: e.Ref, kind: kind, object: e.Object, other: e.From, closed: e.Has(trace.Closed), lamport: e.Lamport}
	if len(e.Synced) > 0 && !found.other.Exists() {
		if last := e.Synced[len(e.Synced)-1]; last.Kind != trace.Recv {
			found.other = last
		}
	}
	if found.other.Goroutine == e.Goroutine || kind == choice && found.other.Exists() && !found.other.Site.HasUserFrame() {
		found.other = history.Ref{}
	}
	if e.Select != nil {
		found.within = e.Select.Site
	}
	return found
}

func (s *suspects) keep(found suspect) {
	g := found.Goroutine
	key := suspectKey{found.Site, s.info(g).test, isMainOrTest(g)}
	kept := s.latest[key]
	if kept == nil {
		kept = new(suspect)
		s.latest[key] = kept
	}
	found.within = cmp.Or(found.within, kept.within)
	*kept = found
}

func (s *suspects) observeGroup(e *history.Event) {
	use := s.groups[e.Object]
	if use == nil {
		use = new(groupUse)
		s.groups[e.Object] = use
	}
	if e.Has(trace.Panicked) && e.Kind == trace.Wait {
		s.info(e.Goroutine).panicked = &panickedOp{e.Ref, e.Object, use.add}
	} else if e.Has(trace.Panicked) {
		s.info(e.Goroutine).panicked = &panickedOp{e.Ref, e.Object, use.done}
	} else if e.Kind == trace.Add {
		use.add = e.Ref
	}
	switch g := e.Goroutine; {
	case e.Kind == trace.Done:
		use.done = e.Ref
	case e.Kind == trace.Wait:
		use.wait = e.Ref
		if use.early != nil && use.early.Goroutine != g {
			use.early.other = e.Ref
			s.keep(*use.early)
		}
	case isMainOrTest(g), e.Site.Library:
	case use.wait.Exists() && use.wait.Goroutine != g && !g.SpawnedAfter(use.wait):
		s.keep(suspect{Ref: e.Ref, kind: lateAdd, object: e.Object, other: use.wait, closed: true, lamport: e.Lamport})
	case e.Seq == 1:
		use.early = &suspect{Ref: e.Ref, kind: lateAdd, object: e.Object, lamport: e.Lamport}
	}
	if e.State != nil && e.State.Final() {
		delete(s.groups, e.Object)
	}
}

// to returns the suspects in the failure of g, the most telling first.
func (s *suspects) to(g *history.Goroutine) (found []*suspect) {
	test := s.info(g).test
	for key, kept := range s.latest {
		own := kept.Goroutine == g
		if key.test == test && (own || kept.kind <= lateAdd || kept.lamport <= s.lamport[g.Index]) {
			found = append(found, kept)
		}
	}
	rank := func(x *suspect) int {
		if x.Goroutine == g || x.kind == lateAdd {
			return 2 * int(x.kind)
		}
		return 2*int(x.kind) + 1
	}
	slices.SortFunc(found, func(a, b *suspect) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.lamport, a.lamport), a.Goroutine.Index-b.Goroutine.Index)
	})
	return found
}

// maxSuspects bounds the suspects that a finding shows.
const maxSuspects = 4

// addSuspects adds what may have led to the failure of g, and reports whether any of it is more than a handover.
func (d *draft) addSuspects(g *history.Goroutine) (telling bool) {
	telling = d.addLatecomers(g)
	found := d.suspects.to(g)
	found = found[:min(len(found), maxSuspects)]
	for _, x := range found {
		d.partyTo(x.Ref, d.describeSuspect(x)).guessed = x.kind != lateAdd
		if x.kind == choice {
			d.blame(cmp.Or(x.within, d.sources.selectOf(x.Site)))
		}
		telling = telling || x.kind != handover
	}
	for _, x := range found {
		if x.other.Exists() {
			d.blame(x.other.Site)
		}
	}
	if len(found) > 0 {
		d.Doubts = append(d.Doubts, lastSteps)
	}
	return telling
}

const lastSteps = "these are the last steps that depended on the schedule; the trace cannot tell which of them mattered"

// DropGuesses leaves out the parties that only took the last steps before a failure, for a caller that knows what decided it.
func (f *Finding) DropGuesses() {
	f.Parties = slices.DeleteFunc(slices.Clone(f.Parties), func(p Party) bool { return p.guessed })
	f.Doubts = slices.DeleteFunc(slices.Clone(f.Doubts), func(doubt string) bool { return doubt == lastSteps })
}

// addLatecomers adds the goroutines that had yet to do the Add with which they begin, when g had already waited.
func (d *draft) addLatecomers(g *history.Goroutine) (found bool) {
	seen := map[*trace.Site]bool{}
	for _, late := range d.Goroutines {
		if late.Origin != history.Spawned || late.Events > 1 || late.Block != nil || seen[late.Site] || d.info(late).test != d.info(g).test {
			continue
		}
		seen[late.Site] = true
		if add := d.sources.openingAdd(late.Site); add != nil {
			d.party(late, add, "had not got as far as this Add, so no Wait could wait for it", "started at "+d.at(late.Site))
			d.blame(late.Site)
			found = true
		}
	}
	return found
}

func (p *process) describeSuspect(x *suspect) string {
	name, by := "", ""
	if x.object.Exists() {
		name = p.nameAt(x.Site, x.object)
	}
	if x.other.Exists() {
		by = p.whoDid(x.other) + " at " + p.at(x.other.Site)
	}
	with := func(text, link string) string {
		if by == "" {
			return text
		}
		return text + link + by
	}
	switch {
	case x.kind == fault:
		return "the search struck here: " + display.Fault(x.Fault())
	case x.kind == lateAdd && x.closed:
		return with("added to "+name+" too late", ", after the Wait of ")
	case x.kind == lateAdd:
		return with("adds to "+name+" only once it runs", ", which may be after the Wait of ")
	case x.Kind == trace.Start:
		return "its timer fired"
	case x.Kind == trace.Busy:
		return "found " + name + " locked"
	case x.Kind == trace.Err:
		return with("found its context ended", ", by the one of ")
	case x.kind == choice && x.closed:
		return with("took "+caseName(x.Ref), ", closed by ")
	case x.kind == choice:
		return with("took "+caseName(x.Ref), ", with a value from ")
	case x.Kind == trace.Recv && x.closed:
		return with("found "+name+" closed", " by ")
	case x.Kind == trace.Recv:
		return with("received from "+name, " the value of ")
	case x.Kind == trace.Lock || x.Kind == trace.RLock:
		return with("locked "+name, " after ")
	}
	return with("used "+name, " after the store of ")
}
