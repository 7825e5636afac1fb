package control

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// An actor is a goroutine that follows its part of the recording.
type actor struct {
	job.Place
	replayer *replayer
	cursor   *trace.Cursor
	bubble   uint64
	next     trace.Record // the event under way, if its Kind is not 0
	block    block        // that came before it
	exit     replay.Exit
	mayExit  bool
	ended    bool
	goID     uint64
	outlived struct{ context, era uint64 } // an event that it has logged, and has yet to carry out

	bed         bed
	patience    time.Duration // how long all may be idle before it stops waiting for time or for the end; 0 is for ever
	nextSleeper *actor

	latest trace.Record // the event that it has just repeated, if there is a crew
	leg
}

type block struct {
	noted   bool
	site    uint32
	since   int64
	durable bool // in testing/synctest's sense
}

//go:norace
func (r *replayer) actorOf(g *goroutine.G) *actor {
	if a, ok := g.Watcher.(*actor); ok {
		return a
	}
	a := &actor{replayer: r, cursor: r.file.Kept(g.Number), bubble: g.Bubble, goID: g.ID}
	a.Goroutine, a.State = g.Number, job.Running
	a.exit, a.mayExit = r.script.Exit(g.Number)
	g.Watcher = a
	r.mutex.Lock()
	r.enroll(a)
	if r.journey != nil {
		r.journey.enroll(a)
	}
	r.mutex.Unlock()
	return a
}

// read returns the actor's next event or Key, or nil. The mutex is held.
//
//go:norace
func (a *actor) read() *trace.Record {
	for !a.isSpent() {
		record := a.cursor.Next()
		switch {
		case record == nil || record.Kind.IsEvent() || record.Kind == trace.Key:
			return record
		case record.Kind == trace.Block:
			a.block = block{true, record.Site, record.Time, true}
			if len(record.Waits) > 0 {
				kind := record.Waits[0].Kind
				a.block.durable = kind != trace.Lock && kind != trace.RLock && kind != trace.Once
			}
			if replay.IsStep(record) {
				a.replayer.stepped(record.Era, a)
			}
		}
	}
	return nil
}

// Before implements [gate.Controller].
//
//go:norace
func (r *replayer) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	a := r.actorOf(g)
	if r.crew != nil {
		r.crew.Arrive(g)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a.Seq, a.Site, a.Kind = g.Seq, at, trace.Recv
	if len(options) > 0 {
		a.Kind = options[0].Kind
	}
	a.block = block{}
	record := a.read()
	if record == nil {
		a.pastTheEnd()
		return gate.Decision{}
	}
	a.next = *record
	decision := gate.Decision{Record: &a.next, Index: a.match(options)}
	a.Kind, a.Site = options[decision.Index].Kind, options[decision.Index].Site
	if r.journey != nil {
		a.travel(options[decision.Index])
	}
	if replay.WaitsForTime(record) && a.bubble == 0 {
		a.awaitEra()
	}
	if record.Object != 0 {
		a.awaitTurn()
	}
	if replay.EndsContext(record) {
		a.awaitDescendants()
	}
	if a.mayExit && a.exit.Certain && a.exit.Seq == record.Seq {
		a.awaitOthers(0)
	}
	a.State = job.Operating
	return decision
}

// match returns the option that is the actor's next event.
//
//go:norace
func (a *actor) match(options []gate.Option) int {
	r, next := a.replayer, &a.next
	index := 0
	switch next.Kind {
	case trace.Send, trace.Recv:
		index = int(next.Value)
	case trace.Default:
		index = len(options) - 1
	}
	if index < 0 || index >= len(options) {
		a.diverge("")
	}
	option := options[index]
	if !replay.CanBecome(option.Kind, next.Kind) || r.idOf(option.Site) != r.file.Site(next.Site).ID() {
		a.diverge("")
	}
	if next.Kind == trace.Send || next.Kind == trace.Recv || next.Kind == trace.Close && next.Object != 0 {
		a.Kind, a.Site = option.Kind, option.Site
		if option.Object == nil {
			a.diverge("its channel is nil now")
		} else if r.script.Exact(next.Object) && r.twins[next.Object] != option.Object.Number {
			a.diverge("it uses another channel than it did")
		}
	}
	return index
}

// pastTheEnd holds a goroutine that has come to an operation after its last recorded event.
// It returns only if the recording ended in a deadlock, which the goroutine must then really join.
//
//go:norace
func (a *actor) pastTheEnd() {
	r := a.replayer
	a.State = job.Beyond
	if a.block.noted {
		a.State = job.Blocked
		if r.idOf(a.Site) != r.file.Site(a.block.site).ID() {
			a.diverge("")
		}
	}
	// A reader may have been blocked only by a waiting writer, and could get ahead of that now. It waits here instead.
	for a.State != job.Blocked || a.Kind == trace.RLock || r.script.Ending != replay.Deadlocked || r.remaining > 0 {
		a.sleep(a.block.durable)
	}
}

// Logged implements [goroutine.Watcher].
//
//go:norace
func (a *actor) Logged(got trace.Record, o *object.Object) {
	r, recorded := a.replayer, &a.next
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if recorded.Kind == 0 {
		a.diverge("it was blocked here for good, and now goes on")
	}
	if why := replay.Difference(*recorded, got, r.script.Exact(recorded.Object) && r.journey == nil); why != "" {
		a.diverge(why)
	}
	if recorded.Kind == trace.Make {
		r.twins[recorded.Object] = got.Object
	}
	if r.crew != nil {
		a.tellCrew(o)
	}
	if recorded.Object != 0 {
		r.passTurn(recorded.Object, recorded.Order, a)
	}
	a.ended = recorded.Kind == trace.End
	if r.script.Outlived(recorded) {
		a.outlived.context, a.outlived.era = recorded.Object, recorded.Era
	} else {
		r.stepped(recorded.Era, a)
	}
	a.Seq, a.State, recorded.Kind = a.Seq+1, job.Running, 0
}

// After implements [gate.Controller].
//
//go:norace
func (r *replayer) After(g *goroutine.G) {
	a := r.actorOf(g)
	if r.crew != nil {
		defer a.depart(g)
	}
	held := a.mayExit && !a.exit.Certain && a.exit.Seq+1 == g.Seq
	if !held && !a.ended && a.outlived.context == 0 {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if a.outlived.context != 0 {
		a.finishOutlived()
	}
	if held {
		a.awaitOthers(min(300*time.Millisecond+2*r.script.LongestRun, r.timeout/2))
		a.State = job.Running
	}
	if a.ended {
		r.actors[a.Goroutine] = nil
	}
}

// Key implements [gate.Recording].
//
//go:norace
func (r *replayer) Key(g *goroutine.G, at site.Text) uint64 {
	a := r.actorOf(g)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a.Seq, a.Site, a.Kind, a.block = g.Seq, at, trace.Key, block{}
	record := a.read()
	if record == nil {
		a.pastTheEnd()
	}
	if record == nil || record.Kind != trace.Key {
		a.diverge("")
	}
	r.progress++
	return uint64(record.Value)
}

// Diverge implements [gate.Recording].
//
//go:norace
func (r *replayer) Diverge(g *goroutine.G, at site.Text, why string) {
	a := r.actorOf(g)
	r.mutex.Lock()
	a.Site = at
	a.diverge(why)
}

// diverge ends the program. An empty reason means that the operation is another than was recorded.
//
//go:norace
func (a *actor) diverge(why string) {
	if why == "" && a.next.Kind == trace.Key {
		why = "in the recording it was still iterating over a map, or inserting in one"
	}
	a.replayer.fail(job.Result{Outcome: job.Diverged, Why: why, Places: []job.Place{a.Place}})
}
