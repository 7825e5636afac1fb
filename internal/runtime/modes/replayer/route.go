package replayer

import (
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// checkChannel rejects an operation on a stand-in for a channel, unless the route has planned for that. o may be nil.
func (g *replayed) checkChannel(o *object.Object) {
	r := g.replayer
	if _, planned := r.route.Capacities[g.recorded.Object]; !planned && o != nil && o.Class == trace.ClassChannel && r.tracker.IsStandIn(o) {
		g.reject("", "it uses a channel that cannot be made again")
	}
}

// BeginJump implements [restore.Replayer].
func (r *Replayer) BeginJump(g *goroutine.G, j *checkpoint.Jump) {
	own := r.lock(g)
	defer r.unlock()
	if !own.core.PassTo(j.Seq) {
		own.reject("", "it comes to the head of a loop after other events than it did")
	}
	own.core.BeginJump(j)
	own.await()
}

// EndJump implements [restore.Replayer].
func (r *Replayer) EndJump(g *goroutine.G, j *checkpoint.Jump) {
	r.lock(g).core.EndJump(j)
	g.Seq = j.Resume
	r.unlock()
}

// Step implements [restore.Replayer].
func (r *Replayer) Step(g *goroutine.G) checkpoint.Step { return g.Watcher.(*replayed).core.Step() }

// Reject implements [restore.Replayer].
func (r *Replayer) Reject(g *goroutine.G, loop site.Text, why string) { r.lock(g).reject(loop, why) }

func (g *replayed) reject(loop site.Text, why string) {
	place := job.Place{Goroutine: g.core.Number, Seq: g.core.Seq, State: g.core.State, Site: loop}
	g.replayer.fail(job.Result{Outcome: job.Unverified, Why: why, Places: []job.Place{place}})
}
