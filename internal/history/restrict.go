package history

import (
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/logging/trace"
)

// Restrict makes a walk that has not begun tell the events that keep accepts from
// the rest, which are hidden. It still yields both. A kept event gets Through,
// so that the kept ones have the same order among themselves as in the whole run.
//
// It costs about twice what [Options.Vectors] does, and 24 bytes for each kept event.
func (w *Walk) Restrict(keep func(*Event) bool) {
	w.restriction = &restriction{keep: keep, goroutines: make([]keptGoroutine, len(w.run.Goroutines))}
}

// IsHidden reports whether r comes from a restricted walk that did not keep it.
func (r Ref) IsHidden() bool { return r.past != nil && !r.past.kept }

// KeptVector is [Ref.Vector] in a restricted walk, counting only the events that were kept.
func (r Ref) KeptVector() clock.Vector {
	if r.past == nil {
		return clock.Vector{}
	}
	return r.past.seen
}

type restriction struct {
	keep       func(*Event) bool
	goroutines []keptGoroutine // by Goroutine.Index
	through    []Ref           // memory for Event.Through
}

type keptGoroutine struct {
	latest *keptPast
	events []keptEvent
}

type keptEvent struct {
	seq    uint64
	site   *trace.Site
	kind   trace.Kind
	folded bool
}

// A keptPast counts kept events. Those that are seen and not covered are the
// latest in the event's past, with no other kept event between.
type keptPast struct {
	seen    clock.Vector // they happen before the event, or are it
	covered clock.Vector // they happen before one that is seen
	kept    bool
}

func (p keptPast) merge(other keptPast) keptPast {
	return keptPast{seen: p.seen.Merge(other.seen), covered: p.covered.Merge(other.covered)}
}

// classify fills in e.past and e.Through, once e has its edges.
func (r *restriction) classify(run *Run, e *Event) {
	index := e.Goroutine.Index
	own, past := &r.goroutines[index], mergeAll(e.After, func(cause Ref) keptPast { return *cause.past }, keptPast.merge)
	for _, other := range [...]*keptPast{own.latest, e.From.past} {
		if other != nil {
			past = other.merge(past)
		}
	}
	past.kept = r.keep(e)
	if past.kept {
		r.findThrough(run, e, past)
		past.covered, past.seen = past.seen, past.seen.Tick(uint64(index))
		own.events = append(own.events, keptEvent{e.Seq, e.Site, e.Kind, e.Folded})
	}
	*e.past = past
	own.latest = e.past
	if e.Seq+1 == e.Goroutine.Events {
		own.latest = nil
	}
}

func (r *restriction) findThrough(run *Run, e *Event, past keptPast) {
	r.through = r.through[:0]
	var direct map[*Goroutine]uint64
	if len(e.After) > smallSet {
		direct = make(map[*Goroutine]uint64, len(e.After))
		for _, cause := range e.After {
			direct[cause.Goroutine] = max(direct[cause.Goroutine], cause.Seq+1)
		}
	}
	for index, count := range past.seen.Beyond(past.covered) {
		g, latest := run.Goroutines[index], r.goroutines[index].events[count-1]
		is := func(cause Ref) bool { return cause.Goroutine == g && cause.Seq == latest.seq }
		if g != e.Goroutine && !is(e.From) && direct[g] != latest.seq+1 && (direct != nil || !slices.ContainsFunc(e.After, is)) {
			r.through = append(r.through, Ref{Goroutine: g, Seq: latest.seq, Kind: latest.kind, Folded: latest.folded, Site: latest.site})
		}
	}
	e.Through = r.through
}
