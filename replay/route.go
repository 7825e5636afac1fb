package replay

import (
	"maps"
	"math"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A route is the state of a replay that leaves events out.
type route struct {
	parts    map[uint64]*part  // by goroutine
	gaps     map[uint64]uint64 // the last order of each, by the eventKey of the event before it
	frontier frontier
}

// A part is one goroutine's share of a route. Its Steps are those still to come, and its excerpt uses up its Jumps.
type part struct {
	checkpoint.Part
	step checkpoint.Step // of the event under way

	moments  []checkpoint.Moment // that it has yet to come to and others may wait for, in order
	slot     int                 // in the frontier's heap, or -1
	until    checkpoint.Moment   // what it needs the frontier to pass
	awaiting bool                // it is among the frontier's waiters
}

// newRoute also returns the script of the records that the plan executes.
func newRoute(file *trace.File, plan *checkpoint.Route, u *unfollowed) (*route, *Script, error) {
	r := &route{parts: map[uint64]*part{}, gaps: map[uint64]uint64{}}
	for _, gap := range plan.Gaps {
		r.gaps[eventKey(gap.Object, gap.After)] = gap.Last
	}
	for _, planned := range plan.Parts {
		r.parts[planned.Goroutine] = &part{Part: planned, slot: -1}
	}
	s, err := newScript(file, Options{}, slices.Values(slices.Sorted(maps.Keys(r.parts))), func(number uint64) source {
		return &excerpt{file.Kept(number), r.parts[number], u}
	})
	if err != nil {
		return nil, nil, err
	}
	for _, planned := range plan.Parts {
		r.parts[planned.Goroutine].passJumps(checkpoint.Never)
		r.frontier.update(r.parts[planned.Goroutine])
	}
	if kept := file.KeptGoroutines(); len(kept) > 0 {
		s.Goroutines = max(s.Goroutines, slices.Max(kept)+1)
	}
	if plan.Partial {
		s.Ending = Killed
	}
	return r, s, nil
}

func momentOf(r *trace.Record) checkpoint.Moment {
	return checkpoint.Moment{Era: r.Era & math.MaxUint32, Epoch: r.Epoch & math.MaxUint32, Tick: 2 * uint64(r.Lamport)}
}

// An excerpt is a cursor over the records that a part executes. It lists the part's moments as it goes.
type excerpt struct {
	*trace.Cursor
	*part
	unfollowed *unfollowed
}

// passJumps lists the moments of the jumps that end at or before an event.
func (p *part) passJumps(seq uint64) {
	for ; len(p.Jumps) > 0 && seq >= p.Jumps[0].Resume; p.Jumps = p.Jumps[1:] {
		p.moments = append(p.moments, p.Jumps[0].Leave, p.Jumps[0].Arrive)
	}
}

func (e *excerpt) Next() *trace.Record {
	for r := e.Cursor.Next(); r != nil; r = e.Cursor.Next() {
		seq := r.Seq
		if r.Kind == trace.Expiry { // it belongs to the event before it
			seq--
		}
		e.passJumps(seq)
		switch {
		case seq >= e.Limit:
			return nil
		case len(e.Jumps) > 0 && seq >= e.Jumps[0].Seq:
			e.SkipTo(e.Jumps[0].Resume)
		case e.unfollowed.has(r):
		default:
			if r.Kind.IsEvent() && seq < e.Cut {
				e.moments = append(e.moments, momentOf(r))
			}
			return r
		}
	}
	return nil
}

// pastGap returns how many of an object's events count as replayed once that many have been. r may be nil.
//
//go:norace
func (r *route) pastGap(object, order uint64) uint64 {
	if r == nil {
		return order
	}
	return max(order, r.gaps[eventKey(object, order)])
}

func (g *Goroutine) arriveOnRoute() {
	p := g.part
	// Others look for a channel as soon as the frontier has passed its making, so Logged reaches that moment.
	if !MakesChannel(&g.next) {
		g.replay.route.frontier.reach(p, momentOf(&g.next))
	}
	p.step = checkpoint.Step{}
	if len(p.Steps) > 0 && p.Steps[0].Seq == g.next.Seq {
		p.step, p.Steps = p.Steps[0], p.Steps[1:]
		p.until = p.step.After
		g.unmet |= frontierPassed
	}
}

// Step returns what its route says of the event that g is about to repeat. Between g's own calls it needs no lock.
func (g *Goroutine) Step() checkpoint.Step { return g.part.step }

// BeginJump says that g has come to a jump of its route. It is ready to restore
// the jump's state when nothing earlier than the end of the jump is left for others to do.
func (g *Goroutine) BeginJump(j *checkpoint.Jump) {
	g.replay.route.frontier.reach(g.part, j.Leave)
	g.part.until, g.unmet, g.whenReady = j.Arrive, frontierPassed, Running
}

// EndJump passes over the events that the jump leaves out.
func (g *Goroutine) EndJump(j *checkpoint.Jump) {
	g.cursor.SkipTo(j.Resume)
	for record := g.cursor.Next(); record != nil; record = g.cursor.Next() {
		if record.Kind != trace.Checkpoint {
			continue
		}
		if note, _ := checkpoint.ParseNote(record.Payload); note.Head == (checkpoint.Head{Loop: j.From.Loop, Round: j.Round}) {
			break
		}
	}
	g.Seq, g.exchanges = j.Resume, exchanges{cursor: new(*g.cursor), unbroken: true}
	g.replay.Progress++
	g.replay.route.frontier.reach(g.part, j.Arrive)
}

// MayExcuse reports whether a goroutine is [Following] others, and the end of no era can be what those wait for.
//
//go:norace
func (r *Replay) MayExcuse() bool {
	if r.route == nil || len(r.route.frontier.waiters) == 0 {
		return false
	}
	sleeper := r.earliestSleeper()
	return sleeper == nil || sleeper.next.Era > r.route.frontier.earliestWait().Era
}

// Excuse lets the earliest goroutine that is [Following] go on. Call it if MayExcuse holds and the program is at rest.
//
// The order of moments knows nothing of synchronisation in uninstrumented code. So a goroutine
// may be waiting there, short of an early moment, for one that waits for it in turn.
func (r *Replay) Excuse() {
	r.route.frontier.excuse()
	r.Progress++
}
