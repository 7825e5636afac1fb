package restore

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// The tests play each goroutine in turn. Go knows none by the ids that they get, so the barrier never waits for one.
func newG(number uint64) *goroutine.G {
	return &goroutine.G{Life: goroutine.Life{Number: number, ID: 1<<40 + number}}
}

var (
	loopFacts = checkpoint.Loop{Assigned: []string{"sum"}, Roots: []string{"squares"}, Deep: true}
	loopSite  = site.Site{Package: "app", Name: loopFacts.String()}.Encode()
)

// runLoop plays a rewritten loop of six rounds, and returns its sum and how many rounds it executed.
func runLoop(t *Tracker, g *goroutine.G, squares map[int]int) (sum, executed int) {
	follower, state := t.Hooks.EnterLoop(g, loopSite, 1), &gate.LoopState{Head: checkpoint.Head{Loop: 1}}
	for state.Round = 1; state.Round <= 6; state.Round++ {
		if follower != nil && follower.Reach(g, state, []any{sum, squares}) && len(state.Restored) > 0 {
			sum = state.Restored[0].(int)
			follower.Assigned()
		}
		round := int(state.Round)
		sum, squares[round], executed = sum+round, round*round, executed+1
	}
	return sum, executed
}

// index returns the index of a program whose goroutines 1 and 2 have checkpoints in rounds 4 and 6.
func index(t *testing.T, program func(*Tracker), avoid ...string) *checkpoint.Index {
	t.Helper()
	recording := historytest.Open(t, historytest.Start(t, t.TempDir(), "app").Path).Processes[0].Trace
	path := filepath.Join(t.TempDir(), "index")
	tracker, err := Index(recording, 4, path, avoid)
	if err != nil {
		t.Fatal(err)
	}
	defer tracker.indexer.progress.Close()
	for number := uint64(1); number <= 2; number++ {
		tracker.indexer.byLoop[point(number, 0)] = []recordedCheckpoint{{round: 4, epoch: 1}, {round: 6, epoch: 2}}
	}
	program(tracker)
	tracker.Finish(1)
	data, _ := os.ReadFile(path)
	x, err := checkpoint.ParseIndex(data)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func point(goroutine, round uint64) checkpoint.Point {
	return checkpoint.Point{Goroutine: goroutine, Head: checkpoint.Head{Loop: 1, Round: round}}
}

type fakeReplayer struct {
	step      checkpoint.Step
	rejection string // the first
}

func (*fakeReplayer) BeginJump(*goroutine.G, *checkpoint.Jump) {}
func (*fakeReplayer) EndJump(*goroutine.G, *checkpoint.Jump)   {}
func (r *fakeReplayer) Step(*goroutine.G) checkpoint.Step      { return r.step }

func (r *fakeReplayer) Reject(_ *goroutine.G, _ site.Text, why string) {
	r.rejection = cmp.Or(r.rejection, why)
}

func TestCaptureRestoreAndCheck(t *testing.T) {
	whole := map[int]int{}
	x := index(t, func(tracker *Tracker) { runLoop(tracker, newG(1), whole) })
	if len(x.Refusals) > 0 || !x.Captures[point(1, 4)].Exposed {
		t.Fatalf("the index is %+v", x)
	}
	fourth, sixth := x.Captures[point(1, 4)].State, x.Captures[point(1, 6)].State
	for _, test := range []struct {
		name           string
		squares        map[int]int
		state, checked []byte
		rejection      string
	}{
		{"as recorded", map[int]int{}, fourth, sixth, ""},
		{"another state later", map[int]int{}, fourth, fourth, "in another state"},
		{"another first round", map[int]int{9: 9}, fourth, sixth, "its first round finds another state"},
		{"a damaged state", map[int]int{}, fourth[:len(fourth)-1], sixth, "malformed"},
	} {
		replayer := new(fakeReplayer)
		route := &checkpoint.Route{Parts: []checkpoint.Part{{
			Goroutine: 1,
			Jumps:     []checkpoint.Jump{{From: point(1, 1).Head, Round: 4, State: test.state}},
			Checks:    []checkpoint.Check{{Head: point(1, 6).Head, Sum: checkpoint.Sum(test.checked)}},
		}}}
		tracker := Follow(route, 4, replayer)
		sum, executed := runLoop(tracker, newG(1), test.squares)
		if !strings.Contains(replayer.rejection, test.rejection) || (replayer.rejection == "") != (test.rejection == "") {
			t.Errorf("%s: rejected with %q, want %q", test.name, replayer.rejection, test.rejection)
		}
		if test.rejection == "" && (sum != 21 || executed != 3 || !maps.Equal(test.squares, whole)) {
			t.Errorf("%s: %d rounds gave %d and %v", test.name, executed, sum, test.squares)
		}
		if len(route.Parts[0].Jumps) != 1 || tracker.Hooks.EnterLoop(newG(2), loopSite, 1) != nil {
			t.Errorf("%s: the route has changed, or a goroutine without a part is followed", test.name)
		}
	}
}

func TestLoopsThatAreRefused(t *testing.T) {
	shared := map[int]int{}
	x := index(t, func(tracker *Tracker) {
		runLoop(tracker, newG(1), shared)
		runLoop(tracker, newG(2), shared)
	})
	if x.Refusals[point(1, 0)].Other != 2 || x.Refusals[point(2, 0)].Other != 1 {
		t.Errorf("for loops that share a map: %v", x.Refusals)
	}
	x = index(t, func(tracker *Tracker) { runLoop(tracker, newG(1), shared) }, "loop 1 1")
	if !strings.Contains(x.Refusals[point(1, 0)].Reason, "crashed") || len(x.Captures)+len(x.Lasts) > 0 {
		t.Errorf("for a loop that crashed an earlier attempt: %+v", x)
	}
}

func relay[T any](t *Tracker, seq uint64, value *T) bool {
	return t.Hooks.Relay.Relay(newG(1), &trace.Record{Kind: trace.Send, Seq: seq, Object: 1, Order: seq}, reflect.TypeFor[T](), unsafe.Pointer(value))
}

func TestMessages(t *testing.T) {
	x := index(t, func(tracker *Tracker) {
		flat, handedOn, reused, hidden := 7, []int{1, 2}, []int{3}, unsafe.Pointer(new([4]int))
		relay(tracker, 1, &flat)
		relay(tracker, 2, &handedOn)
		relay(tracker, 3, &reused)
		relay(tracker, 4, &hidden)
		reused[0]++
	})
	for i, want := range []checkpoint.Traits{0, checkpoint.Refers, checkpoint.Refers | checkpoint.Changed | checkpoint.Kept, unknowable} {
		if got := x.Message(1, uint64(i+1)).Traits; got != want {
			t.Errorf("message %d has the traits %04b, want %04b", i+1, got, want)
		}
	}
	for _, test := range []struct {
		action            checkpoint.Action
		message, after    []int
		relayed, rejected bool
	}{
		{checkpoint.DeliverDeep, nil, []int{1, 2}, true, false},
		{checkpoint.DeliverClosed, nil, nil, true, false},
		{checkpoint.Compare, []int{1, 2}, []int{1, 2}, false, false},
		{checkpoint.Drop, []int{1, 2}, []int{1, 2}, true, false},
		{checkpoint.Drop, []int{1, 3}, []int{1, 3}, true, true},
	} {
		replayer := &fakeReplayer{step: checkpoint.Step{Action: test.action, Value: x.Message(1, 2).Value}}
		relayed := relay(Follow(new(checkpoint.Route), 4, replayer), 2, &test.message)
		if relayed != test.relayed || (replayer.rejection != "") != test.rejected || !slices.Equal(test.message, test.after) {
			t.Errorf("action %d: relayed %t, left %v, rejected with %q", test.action, relayed, test.message, replayer.rejection)
		}
	}
}

func TestFlatMessageGetsStandInChannels(t *testing.T) {
	var message struct {
		in   <-chan int
		rest [2]chan int
	}
	replayer := &fakeReplayer{step: checkpoint.Step{Action: checkpoint.DeliverFlat, Value: []byte{7, 7, 0}}}
	relay(Follow(&checkpoint.Route{Capacities: map[uint64]uint64{7: 3}}, 4, replayer), 1, &message)
	if replayer.rejection != "" || cap(message.in) != 3 || message.in != message.rest[0] || message.rest[1] != nil {
		t.Errorf("got %v, rejected with %q", message, replayer.rejection)
	}
}

func TestSharing(t *testing.T) {
	memory := new([64]byte)
	at := func(offset int, by claimant) claim {
		return claim{heapcodec.Extent{Start: unsafe.Pointer(&memory[offset]), Size: 8}, &by}
	}
	image := func(goroutine uint64, kind claimKind) claimant { return claimant{kind: kind, at: point(goroutine, 0)} }
	freshIn := func(goroutine, epoch, time uint64) claimant {
		return claimant{kind: fresh, at: point(goroutine, 4), from: epoch, until: epoch + 1, time: time}
	}
	sent := func(sender, receiver, time uint64) claimant {
		return claimant{kind: inMessage, time: time, message: &message{sender: sender, receiver: receiver, inRound: true}}
	}
	for _, test := range []struct {
		name    string
		claims  []claim
		refused []checkpoint.Point
		kept    bool // the messages
	}{
		{"side by side", []claim{at(0, image(1, changed)), at(8, image(2, changed))}, nil, false},
		{"shared and constant", []claim{at(0, image(1, inImage)), at(0, image(2, inImage))}, nil, false},
		{"overlapping and changed", []claim{at(7, image(1, changed)), at(0, image(2, inImage))}, []checkpoint.Point{point(1, 0), point(2, 0)}, false},
		{"fresh at once", []claim{at(0, freshIn(1, 1, 1)), at(0, freshIn(2, 1, 2))}, []checkpoint.Point{point(1, 4), point(2, 4)}, false},
		{"fresh to one", []claim{at(0, freshIn(1, 1, 1)), at(0, image(2, inImage))}, []checkpoint.Point{point(1, 4)}, false},
		{"handed on", []claim{at(0, freshIn(1, 1, 1)), at(0, sent(1, 2, 2)), at(0, freshIn(2, 2, 3)), at(0, sent(2, 3, 4))}, nil, false},
		{"kept by its sender", []claim{at(0, sent(1, 2, 1)), at(0, freshIn(1, 1, 2))}, nil, true},
		{"sent twice", []claim{at(0, sent(1, 2, 1)), at(0, sent(1, 3, 2))}, nil, true},
		{"sent back", []claim{at(0, sent(1, 2, 1)), at(0, sent(2, 1, 2))}, nil, true},
	} {
		refusals := findSharing(test.claims)
		if len(refusals) != len(test.refused) || slices.ContainsFunc(test.refused, func(p checkpoint.Point) bool { return refusals[p].Other == 0 }) {
			t.Errorf("%s: refused %v, want %v", test.name, refusals, test.refused)
		}
		for _, c := range test.claims {
			if c.message != nil && (c.message.traits&checkpoint.Kept != 0) != test.kept {
				t.Errorf("%s: a message has the traits %04b", test.name, c.message.traits)
			}
		}
	}
}

func TestDescendants(t *testing.T) {
	var parent, child, grandchild indexedGoroutine
	parent.start(&child, 5)
	child.start(&grandchild, 1)
	callee, send := heapcodec.Callee{Name: "app.f"}, trace.Ref{Object: 1, Order: 1}
	x := indexer{callees: map[trace.Ref][]heapcodec.Callee{send: {callee}}}
	x.noteCallees(&grandchild, &trace.Record{Kind: trace.Recv, Cause: send})
	if len(parent.calleesSince(5)) != 1 || len(parent.calleesSince(6)) != 0 || len(grandchild.calleesSince(99)) != 1 {
		t.Errorf("the parent has the callees %v", parent.callees)
	}
	child.subtree.add(-1)
	if !parent.hasDescendantSince(5) || parent.hasDescendantSince(6) {
		t.Error("the grandchild does not count for the go statement that led to it, or counts for a later one")
	}
	grandchild.subtree.add(-1)
	if parent.hasDescendantSince(0) {
		t.Error("an ended goroutine counts")
	}
}
