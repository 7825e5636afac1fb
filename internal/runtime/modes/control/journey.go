package control

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A journey is a replay that follows a route, and so leaves events out. The replayer's mutex guards it.
type journey struct {
	route      *checkpoint.Route
	gaps       map[uint64]uint64 // the last order of each, by the place of the event before it
	travellers map[uint64]*traveller
	frontier
}

// A leg is an actor's share of a journey.
type leg struct {
	part      *checkpoint.Part // nil if it is not to run
	traveller *traveller
	steps     []checkpoint.Step // to come
	step      checkpoint.Step   // of the event under way
	following bool              // it waits for the frontier
}

// loadScript reads the whole recording, or what the job's route has of it.
func (r *replayer) loadScript(asked job.Replay) (err error) {
	if asked.Route != "" {
		return r.loadRoute(asked.Route)
	}
	if r.file.Horizon != 0 {
		return errors.New("the trace dropped its oldest epochs to keep to its size, so that it cannot be replayed from its start")
	}
	r.script, err = replay.NewScript(r.file)
	if err == nil && asked.Index != "" {
		r.crew, err = restore.Index(r.file, r.script.Goroutines, asked.Index, strings.Join(asked.Avoid, "\n"))
	}
	return err
}

func (r *replayer) loadRoute(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	j := &journey{gaps: map[uint64]uint64{}, travellers: map[uint64]*traveller{}}
	j.route, err = checkpoint.ParseRoute(data)
	if err != nil {
		return err
	}
	var arrivals map[uint64][]checkpoint.Moment
	r.script, arrivals, err = replay.NewExcerpt(r.file, j.route)
	if err != nil {
		return err
	}
	for _, gap := range j.route.Gaps {
		j.gaps[place(gap.Object, gap.After)] = gap.Last
	}
	for _, part := range j.route.Parts {
		j.travellers[part.Goroutine] = &traveller{arrivals: arrivals[part.Goroutine]}
		j.enter(j.travellers[part.Goroutine])
	}
	r.journey, r.crew = j, restore.Follow(j.route, r.script.Goroutines, r)
	return nil
}

// pastGap returns how many of an object's events count as replayed once that many have been. j may be nil.
//
//go:norace
func (j *journey) pastGap(object, order uint64) uint64 {
	if j == nil {
		return order
	}
	return max(order, j.gaps[place(object, order)])
}

func (j *journey) enroll(a *actor) {
	a.part, a.traveller = j.route.Part(a.Goroutine), j.travellers[a.Goroutine]
	if a.part != nil {
		a.steps = a.part.Steps
	}
}

// isSpent reports whether the route has no more for the actor to do.
//
//go:norace
func (a *actor) isSpent() bool {
	return a.replayer.journey != nil && (a.part == nil || a.Seq >= a.part.Limit)
}

// travel is the part of Before that is special to a journey.
func (a *actor) travel(option gate.Option) {
	r, next := a.replayer, &a.next
	if _, planned := r.journey.route.Capacities[next.Object]; !planned && option.Object != nil && option.Object.Class == trace.ClassChannel && r.crew.IsStandIn(option.Object) {
		r.reject(a, "", "it uses a channel that cannot be made again")
	}
	if !restore.Makes(next) { // others may look for a channel as soon as it is known to have been come to
		r.journey.come(a.traveller, replay.MomentOf(next))
	}
	a.step = (checkpoint.Step{})
	if len(a.steps) > 0 && a.steps[0].Seq == next.Seq {
		a.step, a.steps, a.State = a.steps[0], a.steps[1:], job.Following
		r.journey.await(a, a.step.After)
	}
}

// tellCrew is the part of Logged that is special to a replay with a crew.
func (a *actor) tellCrew(o *object.Object) {
	r := a.replayer
	a.latest = a.next
	r.crew.Logged(&a.latest, o)
	if r.journey != nil && restore.Makes(&a.latest) {
		r.journey.come(a.traveller, replay.MomentOf(&a.latest))
	}
}

// depart is the same of After, which some operations pass twice.
func (a *actor) depart(g *goroutine.G) {
	a.replayer.crew.Depart(g, &a.latest)
	a.latest = trace.Record{}
}

// BeginJump implements [restore.Stage].
func (r *replayer) BeginJump(g *goroutine.G, j *checkpoint.Jump) {
	a := r.actorOf(g)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if g.Seq != j.Seq {
		r.reject(a, "", "it comes to the head of a loop after other events than it did")
	}
	a.State = job.Following
	r.journey.come(a.traveller, j.Leave)
	r.journey.await(a, j.Arrive)
	a.State = job.Running
}

// EndJump implements [restore.Stage].
func (r *replayer) EndJump(g *goroutine.G, j *checkpoint.Jump) {
	a := r.actorOf(g)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a.cursor.SkipTo(j.Resume)
	for record := a.cursor.Next(); record != nil; record = a.cursor.Next() {
		if record.Kind != trace.Checkpoint {
			continue
		}
		if note, _ := checkpoint.ParseNote(record.Payload); note.Head == (checkpoint.Head{Loop: j.From.Loop, Round: j.Round}) {
			break
		}
	}
	g.Seq, a.Seq = j.Resume, j.Resume
	r.progress++
	r.journey.come(a.traveller, j.Arrive)
}

// Step implements [restore.Stage].
func (r *replayer) Step(g *goroutine.G) checkpoint.Step { return r.actorOf(g).step }

// Reject implements [restore.Stage].
func (r *replayer) Reject(g *goroutine.G, loop site.Text, why string) {
	a := r.actorOf(g)
	r.mutex.Lock()
	r.reject(a, loop, why)
}

func (r *replayer) reject(a *actor, loop site.Text, why string) {
	r.fail(job.Result{Outcome: job.Unverified, Why: why, Places: []job.Place{{Goroutine: a.Goroutine, Seq: a.Seq, State: a.State, Site: loop}}})
}

// longWait is how long a goroutine may wait for the system before it is taken to wait for another goroutine.
const longWait = time.Second

// excuseStragglers reports whether it has ended a wait for the frontier that nothing else can end.
//
// The order of moments knows nothing of synchronisation in uninstrumented code. So a goroutine
// may be waiting there, short of an early moment, for one that waits for it in turn.
//
//go:norace
func (r *replayer) excuseStragglers(idle time.Duration) bool {
	if r.journey == nil || len(r.journey.waiters) == 0 {
		return false
	}
	earliest, activities := r.journey.waiters[len(r.journey.waiters)-1].until, stacks.All().Activities()
	if activities.AnyComputes() {
		return false
	}
	if slices.ContainsFunc(r.actors, func(a *actor) bool {
		if a == nil {
			return false
		}
		activity := activities.Of(a.goID)
		outside := activity == stacks.Outside || activity == stacks.InSyscall
		return outside && idle < longWait || a.State == job.Sleeping && a.next.Era <= earliest.Era
	}) {
		return false
	}
	r.journey.excuse()
	r.progress++
	return true
}
