package replay_test

import (
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

func wholePart(goroutine uint64) checkpoint.Part {
	return checkpoint.Part{Goroutine: goroutine, Limit: checkpoint.Never, Cut: checkpoint.Never}
}

// relay has goroutine 3 load a variable after all of 2's events, and then 4 store to it. The route leaves the load out.
// If ordered is set, 4 waits for all that is earlier in its place.
func relay(t *testing.T, ordered bool) *driver {
	file := recording(t, func(p *process) {
		variable := p.Main.Touch(trace.ClassAtomic)
		first, second, third := p.Main.Go(), p.Main.Go(), p.Main.Go()
		for range 4 {
			first.Do(trace.Now, nil)
		}
		second.Do(trace.Load, variable, first.Do(trace.Now, nil))
		third.Do(trace.Store, variable)
	})
	route := &checkpoint.Route{
		Parts:   []checkpoint.Part{wholePart(1), wholePart(2), wholePart(3), wholePart(4)},
		Gaps:    []checkpoint.Gap{{Object: 1, After: 0, Last: 1}},
		Partial: true,
	}
	route.Parts[2].Limit = 1
	if ordered {
		route.Parts[3].Steps = []checkpoint.Step{{Seq: 1, After: checkpoint.Moment{Tick: 2 * 10}}}
	}
	return newDriver(t, file, route)
}

func TestRoutePassesOverAGap(t *testing.T) {
	d := relay(t, false)
	d.expect("4:store 2:now 2:now 2:now 2:now 2:now", 1, 4, 3, 2)
	d.expectState(3, replay.Beyond)
	if d.CompletedBy != 2 || d.Judge(100*ms) != replay.Stopped {
		t.Errorf("completed by %d, with status %v", d.CompletedBy, d.Judge(100*ms))
	}
}

func TestFrontierOrdersWhatTheGapDid(t *testing.T) {
	d := relay(t, true)
	d.expect("", 1, 4, 3)
	d.expectState(4, replay.Following)
	// It is enough that goroutine 2 has come to its last event.
	d.expect("2:now 2:now 2:now 2:now 4:store 2:now", 4, 2)
}

func TestExcuse(t *testing.T) {
	d := relay(t, true)
	if d.MayExcuse() {
		t.Fatal("nobody waits for the frontier")
	}
	d.expect("", 1, 4, 3)
	if !d.MayExcuse() {
		t.Fatal("goroutine 4 waits for the frontier")
	}
	d.Excuse()
	d.expect("4:store 2:now 2:now 2:now 2:now 2:now", 4, 2)
}

func TestJump(t *testing.T) {
	const loop = 1
	file := recording(t, func(p *process) {
		variable, other := p.Main.Touch(trace.ClassAtomic), p.Main.Go()
		other.Do(trace.Now, nil)
		for round := range uint64(4) {
			note := checkpoint.Note{Head: checkpoint.Head{Loop: loop, Round: round}}
			p.Main.Note(record{Kind: trace.Checkpoint, Payload: note.Append(nil)})
			p.Main.Log(record{Kind: trace.Store, Value: int64(round)}, variable)
		}
	})
	jump := checkpoint.Jump{
		From: checkpoint.Head{Loop: loop}, Round: 3, Seq: 2, Resume: 5,
		Leave: checkpoint.Moment{Tick: 2 * 3}, Arrive: checkpoint.Moment{Tick: 2*5 + 1},
	}
	route := &checkpoint.Route{Parts: []checkpoint.Part{wholePart(1), wholePart(2)}, Gaps: []checkpoint.Gap{{Object: 1, Last: 3}}}
	route.Parts[0].Jumps = []checkpoint.Jump{jump}
	d := newDriver(t, file, route)
	main := d.tasks[1]
	for d.tasks[2] == nil {
		d.step(main)
	}
	main.BeginJump(&jump)
	main.parked = !main.Ready()
	d.expectState(1, replay.Following)
	d.expect("2:now", 2)
	if main.parked || !main.Ready() {
		t.Fatal("the jump waits although nothing earlier is left")
	}
	main.EndJump(&jump)
	main.left = main.left[3:]
	d.expect("1:store", 1)
	if last := d.logged[len(d.logged)-1]; last.Value != 3 || main.Seq != 6 || d.CompletedBy != 1 {
		t.Errorf("after the jump it stores %d, has had %d events, and %d completes the replay", last.Value, main.Seq, d.CompletedBy)
	}
}
