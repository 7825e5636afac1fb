package planner_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/replay/planner"
)

const epochs = 10

// pingPong records two loops that take a checkpoint in each epoch, and then pass one
// message. The sender takes its own first, so each message crosses from an interval
// into the receiver's previous one. Only if logged is set are they in the log.
func pingPong(t *testing.T, logged bool) *planner.Planner {
	p := historytest.Start(t, t.TempDir(), "app")
	channel, loop := p.Main.Make(0), p.Site(1, "=sum", "for {")
	sender, receiver := p.Main.At(loop), p.Main.Go().At(loop)
	for epoch := range uint64(epochs) {
		head := func(g *historytest.Goroutine, entered uint64) {
			if note := (checkpoint.Note{Head: checkpoint.Head{Loop: 1, Round: epoch + 2}, Entered: entered, First: 1, Loops: 1, Flat: true}); epoch > 0 {
				g.Note(trace.Record{Kind: trace.Checkpoint, Epoch: epoch, Payload: note.Append(nil)})
			}
		}
		head(sender, 3)
		send := sender.Log(trace.Record{Kind: trace.Send, Epoch: epoch}, channel)
		if logged {
			receiver.Note(trace.Record{Kind: trace.Message, Epoch: epoch, Value: 1, Payload: []byte{7}})
		}
		receiver.Log(trace.Record{Kind: trace.Recv, Epoch: epoch}, channel, send)
		head(receiver, 1)
	}
	plans, err := planner.NewPlanner(historytest.Open(t, p.Path).Processes[0].Trace)
	if err != nil {
		t.Fatal(err)
	}
	return plans
}

func TestPlanJumpsToTheLatestCheckpoints(t *testing.T) {
	plan, err := pingPong(t, true).Plan(planner.Goal{Epoch: 8}, nil)
	if err != nil {
		t.Fatal(err)
	}
	sender, receiver := plan.Route.Part(1), plan.Route.Part(2)
	if len(sender.Jumps) != 1 || sender.Jumps[0].Round != 10 || len(receiver.Jumps) != 1 || receiver.Jumps[0].Round != 9 {
		t.Errorf("the sender jumps %+v and the receiver %+v", sender.Jumps, receiver.Jumps)
	}
	// Four events lead to the loops, and two epochs are wanted.
	if plan.Events != 4+4 || plan.Wanted != 4 || plan.WantsIndex {
		t.Errorf("planned %+v", plan)
	}
}

func TestOneGoroutineNeedsItsSenderUnlessTheLogHasItsMessages(t *testing.T) {
	for logged, want := range map[bool]uint64{true: 3, false: 3 + epochs} {
		plan, err := pingPong(t, logged).Plan(planner.Goal{Only: 2}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := plan.Events - plan.Wanted; got != want || plan.WantsIndex == logged || !plan.Route.Partial {
			t.Errorf("logged %t: the sender executes %d events, want %d; %+v", logged, got, want, plan)
		}
	}
}

func TestDistrustedLoopIsNotRestored(t *testing.T) {
	plans := pingPong(t, true)
	trusting, _ := plans.Plan(planner.Goal{Epoch: 8}, nil)
	wary, _ := plans.Plan(planner.Goal{Epoch: 8, Distrusted: []trace.SiteID{{Package: "app", Function: "main"}}}, nil)
	if len(trusting.Restored) != 1 || len(wary.Restored) != 0 || wary.Events != 4+2*epochs || len(wary.Setbacks) != 2 {
		t.Errorf("planned %+v, and with distrust %+v", trusting, wary)
	}
}

func TestLoopsOfFormatVersion1AreNotRestoredUnasked(t *testing.T) {
	file, err := trace.Open("../../logging/trace/testdata/version1-loops/loops-4280.trace")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	plans, err := planner.NewPlanner(file)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := plans.Plan(planner.Goal{Epoch: file.Epochs() - 1}, nil)
	if err != nil || plan.Intervals != plan.AllIntervals || plan.Setbacks[0].Doubt != "..." {
		t.Errorf("got %+v, %v", plan, err)
	}
}
