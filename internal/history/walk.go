package history

import (
	"iter"
	"slices"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/logging/trace"
)

// Options say what a [Walk] works out beside the edges.
type Options struct {
	// Vectors gives each event a vector clock. An event then costs time and
	// memory at worst in proportion to the goroutines in its past.
	Vectors bool
	// Counted, if not nil, holds the only goroutines that vectors count, which bounds that cost.
	Counted map[*Goroutine]bool
	// Live gives each event the vector clock that the program kept for it, if it kept any.
	Live bool
	// SyncedOnly leaves out the edges that are not in [Event.Synced]. The order that remains is the one that the program enforces.
	SyncedOnly bool
	// Unordered, if not nil, picks events that are to follow no other event of their object.
	Unordered func(*Event) bool
}

// A Walk is one pass over the events of a run.
type Walk struct {
	run      *Run
	options  Options
	progress []progress // by Goroutine.Index
	states   map[Object]*State
	spare    []*State
	event    Event
	after    []Ref // memory for event.After
	latest   []Ref // each goroutine's latest event, by Index, if any process namesWriters
	wanted   map[operation]waiters
	folds    bool

	restriction *restriction // or nil
	outflows    map[*Socket]*outflow
}

// progress is where a walk stands in one goroutine.
type progress struct {
	events    uint64
	enabler   Ref       // the go or the receive that comes before its next event
	noted     trace.Ref // the cause that a Follows note gave its next event
	vector    *clock.Vector
	notes     *liveReader
	message   *trace.Record // its latest Message note; the memory is reused
	blockedAt time.Duration
	selecting *Block // its latest select of several cases; the memory is reused
	folding   *folding
	inSelect  bool
	ticket    uint64 // its place among the waiters of the Cond that it last waited on
}

// Walk returns a walk that has not begun.
func (r *Run) Walk(options Options) *Walk {
	return &Walk{run: r, options: options, folds: r.HasLibraries(), after: make([]Ref, 0, 2*maxPhase)}
}

// Events yields every event from the run's beginning, each after all that happen before it.
func (w *Walk) Events() iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		w.progress, w.states = make([]progress, len(w.run.Goroutines)), map[Object]*State{}
		if slices.ContainsFunc(w.run.Processes, func(p *Process) bool { return p.namesWriters }) {
			w.latest = make([]Ref, len(w.run.Goroutines))
		}
		for next, err := range w.records() {
			if err != nil {
				yield(nil, err)
				return
			}
			p, r := next.process, next.Record
			g := *p.numbered.At(r.Goroutine)
			switch {
			case g == nil: // the file changed after the scan
			case r.Kind == trace.Block:
				w.progress[g.Index].block(p, r)
			case r.Kind == trace.Message:
				w.progress[g.Index].noteMessage(r)
			case r.Kind == trace.Follows:
				w.progress[g.Index].noted = r.Cause
			case r.Kind.IsEvent():
				w.link(g, r)
				if !yield(&w.event, nil) {
					return
				}
				w.release(w.event.State)
			}
		}
	}
}

func (own *progress) block(p *Process, r *trace.Record) {
	own.blockedAt, own.inSelect = time.Duration(r.Time), len(r.Waits) > 1
	if !own.inSelect {
		return
	}
	if own.selecting == nil {
		own.selecting = new(Block)
	}
	own.selecting.read(p, r)
}

// noteMessage keeps a Message note until its receive.
func (own *progress) noteMessage(r *trace.Record) {
	if own.message == nil {
		own.message = new(trace.Record)
	}
	*own.message = trace.Record{Kind: r.Kind, Seq: r.Seq, Value: r.Value, Payload: append(own.message.Payload[:0], r.Payload...)}
}

// link makes w.event from a record, and brings the walk up to date with it.
func (w *Walk) link(g *Goroutine, r *trace.Record) {
	p, own, e := g.Process, &w.progress[g.Index], &w.event
	previous := e.State
	*e = Event{
		Ref:   Ref{Goroutine: g, Seq: r.Seq, Kind: r.Kind, Site: p.site(r.Site)},
		Flags: r.Flags, Lamport: r.Lamport, Color: r.Color, Time: time.Duration(r.Time),
		Value: r.Value, Payload: r.Payload, Object: p.ObjectNumbered(r.Object), After: w.after[:0], Epoch: r.Epoch,
	}
	if note := own.message; note != nil && note.Seq == e.Seq && e.IsDelivery() {
		e.Logging, e.message = Logged, note
		if note.Value == 0 {
			e.Logging = Withheld
		}
	}
	if w.options.Vectors {
		e.vector = new(clock.Vector) // filled in last, when every copy of the Ref already points to it
	}
	if w.options.Live && p.liveVectors {
		e.live = new(liveVector)
	}
	if w.restriction != nil {
		e.past = new(keptPast)
	}
	if e.Kind == trace.Go && r.Value > 0 {
		e.Child = childOf(e, *p.numbered.At(uint64(r.Value)))
	}
	e.Folded = isFolded(e)
	if needsSource(e) {
		e.source = new(source) // filled in last, as the vector is
	}
	if own.blockedAt != 0 && e.Time > own.blockedAt {
		e.Waited = e.Time - own.blockedAt
	}
	if own.inSelect {
		e.Select, own.inSelect = own.selecting, false
	}
	if own.enabler.Exists() {
		e.After = append(e.After, own.enabler)
	} else if e.Seq == 0 {
		e.Lost = g.Origin == Orphaned || g.Origin == Spawned
	}
	enablers := len(e.After)
	own.events, own.enabler, own.blockedAt = e.Seq+1, Ref{}, 0

	e.State = previous
	if previous == nil || previous.Object != e.Object {
		e.State = w.state(e.Object)
	}
	w.linkCause(e, r.Cause)
	if r.Kind.IsNetwork() {
		w.linkSocket(e)
	}
	if own.noted.Object != 0 {
		w.linkCause(e, own.noted)
		own.noted = trace.Ref{}
	}
	w.after = e.After
	if e.State != nil {
		e.State.advance(e, r.Order, own)
	}
	if w.options.Unordered != nil && w.options.Unordered(e) {
		e.After = e.After[:enablers]
	}
	e.Synced = slices.Clip(e.After)
	w.linkOutcome(e, r)
	if w.latest != nil {
		w.latest[g.Index] = e.Ref
	}
	if e.Child != nil && w.progress[e.Child.Index].events == 0 {
		w.progress[e.Child.Index].enabler = e.Ref
	}
	if w.folds {
		w.fold(e)
	}
	if w.options.Vectors {
		stamp(e, own, w.options.Counted == nil || w.options.Counted[g])
	}
	if e.live != nil {
		own.readLive(e)
	}
	if w.restriction != nil {
		w.restriction.classify(w.run, e)
	}
}

// linkCause adds the edge that the record itself names.
func (w *Walk) linkCause(e *Event, cause trace.Ref) {
	if cause.Object == 0 {
		e.Lost = e.Lost || e.IsDelivery() && !e.Has(trace.Foreign|trace.Unsure)
		return
	}
	state := e.State
	if object := e.Goroutine.Process.ObjectNumbered(cause.Object); object != e.Object {
		state = w.state(object)
		defer w.release(state)
	}
	if e.Kind == trace.Context && e.State != nil {
		e.State.scope = &scope{parent: state.scope}
	}
	found := state.find(cause.Order)
	switch {
	case found == nil:
		e.Lost = true
	case !e.IsDelivery() || e.Has(trace.Foreign) && found.Kind != trace.Send:
		e.After = append(e.After, found.Ref)
	case e.Has(trace.Foreign):
	case found.undelivered && state == e.State:
		e.From, found.undelivered = found.Ref, false
		if sender := &w.progress[found.Goroutine.Index]; found.direct && sender.events == found.Seq+1 {
			sender.enabler = e.Ref
		}
	default:
		e.Lost = true
	}
}

// childOf returns child if the Go event e is what started it, else nil.
func childOf(e *Event, child *Goroutine) *Goroutine {
	if child == nil || child.Parent != e.Goroutine || child.spawn != e.Seq || child.Origin == Adopted {
		return nil
	}
	return child
}

// stamp works out the event's vector clock from its edges.
func stamp(e *Event, own *progress, counted bool) {
	vector := e.From.Vector()
	if own.vector != nil {
		vector = own.vector.Merge(vector)
	}
	*e.vector = vector.Merge(mergeAll(e.After, Ref.Vector, clock.Vector.Merge))
	if counted {
		*e.vector = e.vector.Tick(uint64(e.Goroutine.Index))
	}
	own.vector = e.vector
	if own.events == e.Goroutine.Events {
		own.vector = nil
	}
}

// mergeAll merges the values of refs. It goes by halves, since one Wait may follow a great many Dones.
func mergeAll[T any](refs []Ref, value func(Ref) T, merge func(T, T) T) (merged T) {
	switch len(refs) {
	case 0:
		return merged
	case 1:
		return value(refs[0])
	}
	half := len(refs) / 2
	return merge(mergeAll(refs[:half], value, merge), mergeAll(refs[half:], value, merge))
}

// state returns the state of object, which it begins if there is none yet.
func (w *Walk) state(object Object) *State {
	if !object.Exists() {
		return nil
	}
	state := w.states[object]
	if state == nil {
		if last := len(w.spare) - 1; last >= 0 {
			state, w.spare = w.spare[last], w.spare[:last]
		} else {
			state = new(State)
		}
		state.begin(object)
		w.states[object] = state
	}
	return state
}

// release counts one use of state, and drops it after the last, unless it is a lock that is still held or a poll is yet to come.
func (w *Walk) release(state *State) {
	if state == nil || state.uses == forever {
		return
	}
	state.uses--
	w.dropIfUnused(state)
}

// releasePolled is release for an event that only looked at the object.
func (w *Walk) releasePolled(state *State) {
	if state.polls != forever {
		state.polls--
		w.dropIfUnused(state)
	}
}

func (w *Walk) dropIfUnused(state *State) {
	if state.uses == 0 && state.polls == 0 && !state.isHeld() {
		delete(w.states, state.Object)
		state.Object = Object{number: forever} // equal to no event's
		w.spare = append(w.spare, state)
	}
}
