package replayer

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// replayed is the replayer's state for one goroutine, and its [goroutine.Watcher].
type replayed struct {
	core     *replay.Goroutine
	replayer *Replayer
	goID     uint64
	parker   goroutine.Parker
	site     site.Text     // of its present or latest operation
	time     int64         // the latest that its recorded events so far have
	ignored  bool          // the replay does not follow that
	recorded *trace.Record // the event that it is to repeat
	asking   callers.Call  // where it makes its latest request of the system
	repeated *trace.Record // a copy of that once it is logged, until the tracker has seen it leave
}

// lock locks the mutex, and returns g's state.
//
//go:norace
func (r *Replayer) lock(g *goroutine.G) *replayed {
	r.mutex.Lock()
	if own, ok := g.Watcher.(*replayed); ok {
		return own
	}
	own := r.start(g)
	g.Watcher = own
	return own
}

//go:norace
func (r *Replayer) start(g *goroutine.G) *replayed {
	own := &replayed{core: r.core.Start(g.Number, g.Bubble), replayer: r, goID: g.ID}
	if r.tracker != nil {
		own.repeated = new(trace.Record)
	}
	r.goroutines = race.Extend(r.goroutines, g.Number)
	r.goroutines[g.Number] = own
	return own
}

// await parks the goroutine until the core lets it go on. It releases the mutex meanwhile.
//
//go:norace
func (g *replayed) await() {
	for !g.core.Ready() {
		g.parker.Prepare(g.core.Durable)
		g.replayer.unlock()
		g.parker.Park()
		g.replayer.mutex.Lock()
	}
}

//go:norace
func (g *replayed) place() job.Place {
	return job.Place{Goroutine: g.core.Number, Seq: g.core.Seq, State: g.core.State, Kind: g.core.Kind, Site: g.site}
}

// failOn ends the process if there is a divergence.
//
//go:norace
func (g *replayed) failOn(d *replay.Divergence) {
	if d == nil {
		return
	}
	g = g.replayer.goroutines[d.Goroutine.Number]
	place := g.place()
	if stack := quiesce.Look().Stack(g.goID); stack != nil {
		place.Stack = stack.Text
	}
	if call := callers.Nearest(); call != nil && isCaller(g.goID) && g.site.InLibrary() {
		place.Call, place.CallFile = call.Site, call.File
	}
	if d.Now != nil {
		place.Site, place.Call, place.CallFile, place.Now = g.asking.Site, "", g.asking.File, trace.DescribeRequest(d.Now)
	}
	if d.Recorded != nil {
		place.Recorded, place.RecordedSite = trace.DescribeRequest(d.Recorded), d.RecordedSite
	}
	g.replayer.fail(job.Result{Outcome: job.Diverged, Why: d.Why, Places: []job.Place{place}})
}

// isCaller reports whether the calling goroutine has Go's id. A receive may be logged by its sender.
func isCaller(goID uint64) bool {
	_, own := goroutine.Current()
	return own == goID
}

// Identify implements [gate.Controller].
//
//go:norace
func (r *Replayer) Identify(origin gate.Origin) uint64 {
	r.mutex.Lock()
	defer r.unlock()
	switch {
	case origin.Test:
		return r.core.Identify(replay.Arrival{Test: origin.Name})
	case origin.Timer != 0:
		return r.core.Identify(replay.Arrival{Timer: origin.Timer})
	}
	return r.core.Identify(replay.Arrival{Creator: origin.Name, Site: *r.siteID(origin.Site), Parent: origin.Parent, Socket: origin.Socket, Finalizer: origin.Finalizer})
}

// Before implements [gate.Controller].
//
//go:norace
func (r *Replayer) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	if r.tracker != nil {
		r.tracker.Arrive(g)
	}
	own := r.lock(g)
	defer r.unlock()
	own.ignored = r.leavesPackages && at.InLibrary() && own.core.Ignores(r.siteID(at), firstKind(options))
	if own.ignored || own.isAdded(at, firstKind(options)) {
		own.recorded = nil
		return gate.Decision{}
	}
	recorded, index, d := own.core.Arrive(r.siteID(at), r.convert(options))
	own.recorded, own.site = recorded, at
	if index >= 0 {
		own.site = options[index].Site
	}
	own.failOn(d)
	if recorded != nil && r.route != nil {
		own.checkChannel(options[index].Object)
	}
	if recorded != nil {
		own.time = max(own.time, recorded.Time)
	}
	timed := recorded != nil && replay.WaitsForTime(recorded) && g.Bubble == 0
	if timed && r.realTime {
		r.pause(time.Duration(recorded.Time - goroutine.Now()))
	}
	own.await()
	if timed { // a child may have started meanwhile
		r.keepPace(recorded.Time)
	}
	return gate.Decision{Record: recorded, Index: max(index, 0)}
}

// firstKind is 0 for an empty select.
//
//go:norace
func firstKind(options []gate.Option) trace.Kind {
	if len(options) == 0 {
		return 0
	}
	return options[0].Kind
}

// isAdded reports whether an edit has added the operation. It first passes over the events that an edit has removed.
//
//go:norace
func (g *replayed) isAdded(at site.Text, kind trace.Kind) bool {
	for g.replayer.aligns {
		edit, d := g.core.Align(g.replayer.siteID(at), kind)
		g.failOn(d)
		if edit != replay.Removed {
			return edit == replay.Added
		}
		g.await()
		g.failOn(g.core.Skip())
	}
	return false
}

// convert returns the options as the core takes them. They are valid while the mutex is held.
//
//go:norace
func (r *Replayer) convert(options []gate.Option) []replay.Option {
	if len(options) > len(r.options) {
		r.options = make([]replay.Option, len(options))
	}
	for i := range options {
		from, to := &options[i], &r.options[i]
		to.Kind, to.Site, to.Object = from.Kind, r.siteID(from.Site), 0
		if from.Object != nil {
			to.Object = from.Object.Number
		}
	}
	return r.options[:len(options)]
}

// Logged implements [goroutine.Watcher].
//
//go:norace
func (g *replayed) Logged(got trace.Record, o *object.Object) {
	if g.ignored {
		return
	}
	r := g.replayer
	r.mutex.Lock()
	defer r.unlock()
	if r.tracker != nil && g.recorded != nil {
		*g.repeated = *g.recorded
	}
	g.failOn(g.core.Logged(&got))
	if r.tracker != nil {
		r.tracker.Logged(g.repeated, o)
	}
}

// After implements [gate.Controller]. Some operations pass it twice.
//
//go:norace
func (r *Replayer) After(g *goroutine.G) {
	own, ok := g.Watcher.(*replayed)
	if !ok {
		return
	}
	if own.core.MustLeave() {
		r.mutex.Lock()
		own.core.Leave()
		own.await()
		if own.core.Ended {
			r.goroutines[g.Number] = nil
		}
		r.unlock()
	}
	if r.tracker != nil {
		r.tracker.Depart(g, own.repeated)
		*own.repeated = trace.Record{}
	}
}

// Key implements [gate.Recording].
//
//go:norace
func (r *Replayer) Key(g *goroutine.G, at site.Text) uint64 {
	own := r.lock(g)
	defer r.unlock()
	own.site = at
	own.isAdded(at, trace.Key) // which it never is
	key, d := own.core.Key(r.siteID(at))
	own.failOn(d)
	if key == nil {
		own.await()
		own.failOn(&replay.Divergence{Goroutine: own.core})
		return 0
	}
	return uint64(key.Value)
}

// Repeated implements [gate.Recording].
//
//go:norace
func (r *Replayer) Repeated(g *goroutine.G) uint64 {
	own := r.lock(g)
	defer r.unlock()
	return own.core.Repeated
}

// Diverge implements [gate.Recording].
//
//go:norace
func (r *Replayer) Diverge(g *goroutine.G, at site.Text, why string) {
	own := r.lock(g)
	own.site = at
	own.failOn(&replay.Divergence{Goroutine: own.core, Why: why})
}
