package debugengine

import (
	"context"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file finds where the breakpoints apply in a recording.

// A location is one such place: an event, or else a cut.
type location struct {
	breakpoint *breakpoint
	event      eventgraph.Node
	cut        history.Cut
	problem    string // with the breakpoint's condition, or with its cut
	rank       uint64 // orders locations by Lamport time
	overran    bool   // as in [Reached]
}

// A search is what is known of one breakpoint in one recording.
type search struct {
	events   []eventgraph.Node
	problems map[eventgraph.Node]string
	cut      *location // or nil
	passed   uint64    // the rank up to which continue has gone. A reset line may leave earlier events undone.
}

func (r *recording) rank(event eventgraph.Node) uint64 {
	return uint64(r.Lamport(event))<<32 | r.Number(r.Index(event))
}

func (r *recording) cutLocation(b *breakpoint, c history.Cut, problem string) *location {
	return &location{breakpoint: b, cut: c, problem: problem, rank: uint64(r.Latest(c))<<32 | math.MaxUint32}
}

// line returns the cut at which the session stands for the location, if it comes from an earlier one.
func (l *location) line(r *recording, from history.Cut) history.Cut {
	if l.cut != nil {
		return l.cut
	}
	return r.ResetLine(from, l.event)
}

// rewind makes every breakpoint apply again to all that lies ahead.
func (r *recording) rewind() {
	r.location, r.wentBack = nil, false
	for _, found := range r.searches {
		found.passed = 0
	}
}

func (s *Session) search(ctx context.Context, b *breakpoint) (found *search, err error) {
	r := s.past
	found = r.searches[b]
	if found != nil {
		return found, nil
	}
	found = new(search)
	switch {
	case b.cut != nil:
		if cut, caveat, err := s.resolveCut(r, *b.cut); err == nil { // it may lie beyond what a live program has recorded
			found.cut = r.cutLocation(b, cut, caveat)
		}
	case b.event != nil:
		// The trace has no values, and gives a select the line of the case that it took.
		needsReplay := b.event.Condition != nil || b.event.Type != ""
		found.events = r.eventsOf(b.event)
		if needsReplay && len(found.events) > 0 || b.onSelect {
			err = s.refine(ctx, b, found)
		}
	}
	if err == nil {
		r.searches[b] = found
	}
	return found, err
}

// eventsOf returns the events that agree with all of a breakpoint but its values.
func (r *recording) eventsOf(b *protocol.Breakpoint) (events []eventgraph.Node) {
	type class struct {
		label      uint32
		object     int
		beginsCall bool
	}
	covered := map[class]bool{}
	for n := eventgraph.Node(1); int(n) <= r.Len(); n++ {
		key := class{label: r.LabelNumber(n)}
		if len(b.Channels) > 0 || r.Label(n).Site.Library && !r.IsFolded(n) && r.Objects[r.ObjectOf(n)].Class <= trace.ClassWaitGroup {
			key.object = r.ObjectOf(n)
		}
		key.beginsCall = r.BeginsCall(n)
		covers, known := covered[key]
		if !known {
			at, id, made := shortSite(r.Label(n).Site), "", new(site.Site)
			if object := &r.Objects[key.object]; key.object != 0 {
				o := r.process.ObjectNumbered(object.Number)
				id, made = r.process.Local(o.ID()), shortSite(r.process.SiteNumbered(object.Site))
				if made.Library && !o.IsLibrary() { // it goes by the user's name
					made.Library, made.Name = false, o.Name()
				}
			}
			covers = b.Covers(r.Label(n).Kind, at) && b.CoversChannel(at, id, made) || key.beginsCall && b.CoversCall(callSite(r.Label(n).Site))
			covered[key] = covers
		}
		if covers && !r.IsEdit(n) {
			events = append(events, n)
		}
	}
	return events
}

// refine replaces the events that the trace suggests by those that a replay finds.
func (s *Session) refine(ctx context.Context, b *breakpoint, found *search) error {
	hits, err := s.scan(ctx, b.event)
	found.events, found.problems = nil, map[eventgraph.Node]string{}
	for _, hit := range hits {
		g := s.past.process.GoroutineNumbered(hit.Goroutine)
		if g == nil {
			continue
		}
		if n := s.past.At(g.Index, hit.Seq); n != eventgraph.None {
			found.events = append(found.events, n)
			if hit.Error != "" {
				found.problems[n] = hit.Error
			}
		}
	}
	return err
}

// nextLocation returns the earliest that lies ahead, or nil.
func (s *Session) nextLocation(ctx context.Context) (next *location, err error) {
	r := s.past
	for _, b := range s.breakpoints {
		found, err := s.search(ctx, b)
		if err != nil {
			return nil, err
		}
		var candidate *location
		if b.predicate != nil {
			candidate, err = s.nextWitness(ctx, b, r.at)
			if err != nil {
				return nil, err
			}
		} else if l := found.cut; l != nil && l.rank > found.passed && !r.at.Includes(l.cut) {
			candidate = l
		}
		for _, event := range found.events {
			if rank := r.rank(event); rank > found.passed && !r.Holds(r.at, event) && (candidate == nil || rank < candidate.rank) {
				candidate = &location{breakpoint: b, event: event, problem: found.problems[event], rank: rank}
			}
		}
		if candidate != nil && (next == nil || candidate.rank < next.rank) {
			next = candidate
		}
	}
	return next, nil
}

// previousLocation returns the latest that lies behind, or nil.
func (s *Session) previousLocation(ctx context.Context, inPresent bool) (previous *location, err error) {
	r := s.past
	behind := func(l location) bool {
		switch {
		case r.location != nil:
			return l.rank < r.location.rank
		case l.cut != nil:
			return r.at.Includes(l.cut) && !slices.Equal(r.at, l.cut)
		}
		return r.Holds(r.at, l.event) && (!inPresent || s.justHit != protocol.Count{Goroutine: r.goroutineOf(l.event).Number(), Events: r.Seq(l.event)})
	}
	var best location
	consider := func(l location) bool {
		isBehind := behind(l)
		if isBehind && l.rank > best.rank {
			best, previous = l, &best
		}
		return isBehind
	}
	for _, b := range s.breakpoints {
		found, err := s.search(ctx, b)
		if err != nil {
			return nil, err
		}
		for _, event := range found.events {
			consider(location{breakpoint: b, event: event, problem: found.problems[event], rank: r.rank(event)})
		}
		if found.cut != nil {
			consider(*found.cut)
		}
		for from := r.Start(); b.predicate != nil; {
			witness, err := s.nextWitness(ctx, b, from)
			if err != nil {
				return nil, err
			} else if witness == nil || !consider(*witness) {
				break
			}
			from = witness.cut
		}
	}
	return previous, nil
}

// stopAt reports the location that the session has come to.
func (s *Session) stopAt(ctx context.Context, l *location) error {
	r := s.past
	r.location = l
	for _, found := range r.searches {
		found.passed = max(found.passed, l.rank)
	}
	l.breakpoint.Hits++
	if l.cut != nil {
		l.breakpoint.settled = true
		s.emit(Reached{Breakpoint: l.breakpoint.Breakpoint, Caveat: l.problem, Overran: l.overran})
		return s.stopped(ctx, Stopped{})
	}
	s.selected = r.goroutineOf(l.event).Number()
	hit := protocol.Hit{
		Breakpoint: l.breakpoint.Number, Name: r.goroutineID(r.goroutineOf(l.event)), Operation: r.operation(l.event),
		Goroutine: s.selected, Seq: r.Seq(l.event), Error: l.problem,
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListGoroutines, Goroutine: s.selected})
	hit.Done = r.Holds(r.at, l.event)
	if err != nil {
		return err
	}
	for _, g := range reply.Goroutines {
		for _, option := range g.Options {
			if decoded, _ := option.Site.Decode(); !hit.Done && option.Kind == hit.Operation.Kind && decoded.Encode() == hit.Operation.Site {
				hit.Operation.Message = option.Message
			}
		}
	}
	s.emit(Hit{hit, s.level != protocol.FreeRun})
	if s.level == protocol.FreeRun {
		return nil
	}
	return s.stopped(ctx, Stopped{Reason: AtEvent})
}
