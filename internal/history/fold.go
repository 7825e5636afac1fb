package history

import (
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/logging/trace"
)

// Libraries have most of a run's events, and people want to read of their own code. This file folds the rest away:
//
//   - What a library does within itself is folded; see [Ref.Folded].
//   - The folded events under one call of the user's get one line, if the call dealt with another goroutine; see [Call].
//   - A message that libraries pass on is traced back to the user's code that it came from; see [Event.Via].
//
// Folding only marks events. A walk yields them all, with all their edges, and [Walk.Restrict] gives the exact order among those shown.

// A Call is the folded events under one call of the user's into a library, such as http.Get. Its last event stands for it,
// and has the call's position and Callee in its Site. An event that is not folded ends it.
// The trace does not mark returns, so calls in a row from one place, with no event between them, are one.
//
// A call that only took locks of its own without much waiting, or used atomic variables, pools and the like, is not worth a line and has no Call.
type Call struct {
	First  uint64 // the Seq of its first event
	Events uint64
	Waited time.Duration // by all of them
	// Received says that the event's Via came during the call, as an answer does, and not before it, as a handler's request does.
	Received bool
}

// notableWait is how long a call must have waited for a library's locks to be worth a line for that alone.
const notableWait = time.Millisecond

// IsShown reports whether the event has a line unless people ask to unfold: as itself, or for its Call.
func (e *Event) IsShown() bool { return !e.Folded || e.Call != nil }

// IsUsers reports whether the event can be told in terms of the user's code: it is not folded, or lies under one of their calls.
func (r Ref) IsUsers() bool {
	return !r.Folded || r.Site.HasUserFrame() && r.Kind != trace.Start && r.Kind != trace.End
}

// HasLibraries reports whether the run reached any site in a library. If not, nothing is folded.
func (r *Run) HasLibraries() bool {
	return slices.ContainsFunc(r.Processes, func(p *Process) bool { return p.hasLibraries })
}

// isFolded defines [Ref.Folded]. What a library does to an object of the user's is not folded, and nor is the life of a goroutine that runs their code,
// or an event that a fault struck.
func isFolded(e *Event) bool {
	switch {
	case !e.Site.Library || e.Fault().Kind() != 0:
		return false
	case e.Kind == trace.Start || e.Kind == trace.End:
		return e.Goroutine.IsLibrary()
	case e.Kind == trace.Go:
		return !e.Site.HasUserFrame() || e.Child == nil || e.Child.IsLibrary()
	case !e.Object.Exists() || e.Object.IsLibrary() || e.Kind.IsNetwork():
		return true
	}
	// Contexts and connections are handed to libraries as a matter of course. Only the end of a context is news.
	return e.Object.Class() == trace.ClassContext && (e.Kind != trace.Cancel || e.Value != 1)
}

// callOf returns the site that stands for the user's call under which an event happened, or nil if there is none.
// A goroutine's Start and End have the site of its go statement, and so a call that is not on its own stack.
func (p *Process) callOf(kind trace.Kind, site *trace.Site) *trace.Site {
	if site.Inner == nil || site.Background || kind == trace.Start || kind == trace.End {
		return nil
	}
	return p.calls[site]
}

// readCalls finds the sites that share a call.
func (p *Process) readCalls() {
	type call struct {
		file, callee string
		line         int
	}
	first := map[call]*trace.Site{}
	p.calls = map[*trace.Site]*trace.Site{}
	for _, site := range p.sites {
		if site.Inner == nil {
			continue
		}
		key := call{site.File, site.Callee, site.Line}
		if first[key] == nil {
			first[key] = site
		}
		p.calls[site] = first[key]
	}
}

// noteCall notes where g's calls end, which a walk must know before it sees the next event. It comes before g.Last advances.
func (s *scanner) noteCall(g *Goroutine, r *trace.Record, site *trace.Site) {
	call := s.callOf(r.Kind, site)
	switch {
	case call == nil:
	case call == s.call && g.Last.Exists():
		g.callEnds[len(g.callEnds)-1] = r.Seq
	default:
		g.callEnds = append(g.callEnds, r.Seq)
	}
	s.call = call
}

// A source is the user's code on whose behalf a library works, or zero if there is none.
//
// It has the event before the latest too. A library that has read an answer often takes
// the question from a queue before it hands the answer on, and the asker is then the latest.
type source struct{ latest, earlier Ref }

// outside returns the latest of s that is not an event of g, if there is one.
func (s *source) outside(g *Goroutine) Ref {
	switch {
	case s.latest.Goroutine != g:
		return s.latest
	case s.earlier.Goroutine != g:
		return s.earlier
	}
	return Ref{}
}

// folding is where the fold stands in one goroutine.
type folding struct {
	call     Call        // so far
	notable  bool        // the call has dealt with another goroutine
	opening  *trace.Site // of the call's first event
	callEnds []uint64

	via     []Ref  // for its next event that is shown
	settled int    // how many of via are the answers of earlier calls in a row, and stay
	own     Ref    // its latest event in or under the user's code, if it has received nothing since
	source  source // of what it does, if it has no own
	holding bool   // it has not passed its source on yet
}

// fold fills in what e has of this file, once it has its edges.
func (w *Walk) fold(e *Event) {
	own := &w.progress[e.Goroutine.Index]
	if own.folding == nil {
		if !e.Site.Library && !e.From.Folded && !slices.ContainsFunc(foldableCauses(e), func(cause Ref) bool { return cause.Folded }) {
			return // the goroutine has had nothing to do with libraries so far
		}
		own.folding = &folding{callEnds: e.Goroutine.callEnds}
	}
	f := own.folding
	if f.call.Received && e.Site == f.opening { // it looks as if the call were made again
		f.settled = len(f.via)
	}
	f.receive(e)
	if e.Folded && e.IsUsers() {
		f.extendCall(e)
	}
	if e.IsShown() {
		if e.Kind != trace.End {
			e.Via = f.via
		}
		f.via, f.settled, f.call, f.notable = f.via[:0], 0, Call{}, false
	}
	f.give(e)
	if e.Seq+1 == e.Goroutine.Events {
		own.folding = nil
	}
}

// receive takes over the sources of the messages that e got.
func (f *folding) receive(e *Event) {
	if e.Folded && e.Has(trace.Foreign) && (e.IsDelivery() || e.Kind == trace.NetRead || e.Kind == trace.NetAccept) {
		f.own, f.source, f.holding = Ref{}, source{}, false // it now works for a timer, or for a peer outside the run
		if !e.IsUsers() {
			f.via, f.settled = f.via[:0], 0
		}
	}
	earlier := len(f.via)
	if e.From.Exists() {
		f.take(e, e.From)
	}
	for _, cause := range foldableCauses(e) {
		if carries(cause.Kind, e) {
			f.take(e, cause)
		}
	}
	// Only the last message counts. A call's earlier ones prepare for it, as when it is handed a connection that another has dialed.
	f.via = f.via[:earlier+len(slices.CompactFunc(f.via[earlier:], func(a, b Ref) bool { return a.Goroutine == b.Goroutine }))]
	if len(f.via) > earlier || f.call.Received && e.From.Folded && e.From.Goroutine != e.Goroutine {
		f.via, f.call.Received = slices.Delete(f.via, f.settled, earlier), e.Folded && e.IsUsers()
	}
}

// foldableCauses is e.Synced, except at a WaitGroup of the user's. No Done of that is folded, and at a barrier each of many waiters follows them all.
func foldableCauses(e *Event) []Ref {
	if e.Kind == trace.Wait && !e.Folded {
		return nil
	}
	return e.Synced
}

// take takes over the source of one message.
func (f *folding) take(e *Event, cause Ref) {
	if cause.Goroutine == e.Goroutine {
		return
	}
	from := source{latest: cause}
	if cause.source != nil {
		from = *cause.source
	}
	asker := from.outside(e.Goroutine)
	again := f.settled > 0 && f.via[f.settled-1] == asker // a further piece of one answer
	if asker.Exists() && !again && (e.Folded || cause.Folded) {
		f.via = append(f.via, asker)
	}
	if !e.Folded && e.Kind != trace.Start {
		return
	}
	if f.holding && !from.earlier.Exists() && f.source.latest.Goroutine != from.latest.Goroutine {
		from.earlier = f.source.latest
	}
	// The goroutine for whose sake a library starts a worker need not be the one that it serves first.
	f.own, f.source, f.holding = Ref{}, from, e.Kind != trace.Start
}

// carries reports whether an edge to e from an event of that kind is a message, and does more than keep order.
func carries(cause trace.Kind, e *Event) bool {
	switch cause {
	case trace.Cancel:
		return e.Kind == trace.Recv
	case trace.Arm:
		return e.Kind == trace.Start
	case trace.PipeWrite, trace.PipeClose:
		return e.Kind == trace.PipeRead
	}
	return gives(cause)
}

// gives reports whether events of that kind may hand another goroutine something to do.
func gives(kind trace.Kind) bool {
	switch kind {
	case trace.Go, trace.Send, trace.Close, trace.Done, trace.Signal, trace.Broadcast,
		trace.NetDial, trace.NetWrite, trace.NetClose, trace.PipeWrite, trace.PipeClose:
		return true
	}
	return false
}

// extendCall adds a folded event to the call under way, and gives it the Call if it is the last.
func (f *folding) extendCall(e *Event) {
	if f.call.Events == 0 {
		f.call.First, f.opening = e.Seq, e.Site
	}
	f.call.Events++
	f.call.Waited += e.Waited
	switch e.Kind {
	case trace.Lock, trace.RLock, trace.Unlock, trace.RUnlock:
		// Where the user calls a library's Lock or Unlock, the lock is theirs in all but its type.
		f.notable = f.notable || strings.HasSuffix(e.Site.Callee, "Lock") || strings.HasSuffix(e.Site.Callee, "Unlock")
	case trace.Recv, trace.Wait, trace.CondWake, trace.Sleep, trace.PipeRead:
		f.notable = true
	}
	f.notable = f.notable || f.call.Waited >= notableWait || gives(e.Kind) || e.Kind.IsNetwork() || e.Has(trace.Panicked)
	for len(f.callEnds) > 0 && f.callEnds[0] < e.Seq {
		f.callEnds = f.callEnds[1:]
	}
	if len(f.callEnds) > 0 && f.callEnds[0] > e.Seq {
		return
	}
	if f.notable || len(f.via) > 0 {
		e.call = f.call
		e.Call = &e.call
	}
	f.call, f.notable = Call{}, false
}

// give tells the effects of e on whose behalf it happened.
func (f *folding) give(e *Event) {
	if e.Kind != trace.Start && e.IsUsers() {
		f.own, f.holding = e.Ref, false
		f.own.source = nil
	}
	if e.source == nil {
		return
	}
	if f.own.Exists() {
		*e.source = source{latest: f.own}
	} else {
		*e.source = f.source
	}
	f.holding = f.holding && !gives(e.Kind)
}

// needsSource reports whether [carries] may hold for an edge from e. An event that is not folded is its own source.
func needsSource(e *Event) bool {
	return e.Folded && (gives(e.Kind) || e.Kind == trace.Cancel || e.Kind == trace.Arm)
}
