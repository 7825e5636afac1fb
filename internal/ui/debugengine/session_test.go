package debugengine

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/testenv/buildtest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestMain(m *testing.M) { buildtest.Main(m) }

// A client drives a session as a debug adapter would: with values, and no text.
type client struct {
	*testing.T
	*Session
	ctx     context.Context
	program launch.Program
	events  []Event // that have yet to be expected, without the notes
}

func (c *client) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *client) same(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// begin launches the program with some arguments, or records it and opens that.
func (c *client) begin(recorded bool, env []string, args ...string) {
	options := Options{Events: func(e Event) {
		if _, isNote := e.(Note); !isNote {
			c.events = append(c.events, e)
		}
	}}
	program := c.program
	program.Args, program.Env = args, slices.Concat(program.Env, env)
	var err error
	if recorded {
		dir := c.TempDir()
		_, err = launch.Record(program, dir, launch.Streams{})
		c.check(err)
		var run *history.Run
		run, err = history.Open(dir)
		c.check(err)
		c.Session, err = Open(run, run.Processes[0], options)
	} else {
		c.Session, err = Launch(c.ctx, program, options)
	}
	c.check(err)
	c.Cleanup(c.Close)
}

// expect returns the next event, which must be an E.
func expect[E Event](c *client) (e E) {
	c.Helper()
	if len(c.events) == 0 {
		c.Fatalf("no event, want a %T", e)
	}
	e, ok := c.events[0].(E)
	if !ok {
		c.Fatalf("got the event %#v, want a %T", c.events[0], e)
	}
	c.events = c.events[1:]
	return e
}

func name(text string) *eval.Node { return &eval.Node{Form: eval.Name, Text: text} }

func integer(n int) *eval.Node {
	return &eval.Node{Form: eval.IntLit, Text: strconv.Itoa(n)}
}

func (c *client) value(variable string) string {
	c.Helper()
	value, err := c.Evaluate(c.ctx, c.Selected(), name(variable))
	c.check(err)
	return value
}

func (c *client) breakAt(kind trace.Kind, channel string) Breakpoint {
	c.Helper()
	b, err := c.BreakAtEvent(c.ctx, "label", protocol.Breakpoint{Kinds: []trace.Kind{kind}}, channel)
	c.check(err)
	return b
}

// hit makes a movement that must end at a breakpoint, and returns the message there.
func (c *client) hit(move func(context.Context) error) string {
	c.Helper()
	c.check(move(c.ctx))
	hit, stop := expect[Hit](c), expect[Stopped](c)
	c.same("the stop", stop, Stopped{Reason: AtEvent, Selected: hit.Goroutine})
	return hit.Operation.Message
}

func TestSession(t *testing.T) {
	program := buildtest.Program(t, "../console/testdata/program", "withdraw")
	for name, test := range map[string]func(*client){
		"live": func(c *client) { testThereAndBack(c, false) }, "recorded": func(c *client) { testThereAndBack(c, true) },
		"unrecorded": testUnrecorded, "differed": testDiffered,
		"branch": testBranch, "deadlock": testDeadlock, "snapshot": testSnapshot, "checkpoints": testCheckpoints,
	} {
		t.Run(name, func(t *testing.T) { test(&client{T: t, ctx: t.Context(), program: program}) })
	}
}

func testThereAndBack(c *client, recorded bool) {
	c.begin(recorded, nil, "bank")
	b := c.breakAt(trace.Send, "receipts")
	c.same("the first balance", c.hit(c.Continue), "6")
	c.same("the second", c.hit(c.Continue), "-2")
	teller, err := c.Goroutine(c.ctx, "teller")
	c.check(err)
	c.same("the selected goroutine", c.Selected(), teller.Number)
	frames, err := c.Stack(c.ctx, teller.Number)
	c.check(err)
	c.same("the innermost frame", frames[0].Function, "main.teller")

	c.same("the first again", c.hit(c.ReverseContinue), "6")
	c.same("the amount there", c.value("amount"), "4")
	c.same("the breakpoints", c.Breakpoints(), []Breakpoint{{Number: 1, Label: "label", Hits: 3}})
	c.check(c.Back(c.ctx, 1))
	c.same("ready after a step back", c.Ready(), false)
	jumped := expect[Jumped](c)
	if position, inRecording := c.Position(); !inRecording || jumped.Position != position || len(jumped.Moved) == 0 {
		c.Errorf("a step back gave %+v at %+v", jumped, position)
	}
	c.check(c.ReverseContinue(c.ctx))
	if jumped := expect[Jumped](c); !jumped.NoBreakpoint || jumped.Done != 0 {
		c.Errorf("before the first hit: %+v", jumped)
	}

	c.DeleteBreakpoints(b.Number)
	c.check(c.Continue(c.ctx))
	c.same("the reason", expect[Stopped](c).Reason, map[bool]Reason{false: InPresent, true: EndsBeforeExit}[recorded])
	c.check(c.Continue(c.ctx))
	c.same("the exit status", expect[Ended](c).Exit.Status, 0)
	if err := c.Step(c.ctx, 99, 1); err == nil || errors.Is(err, ErrEnded) == recorded {
		c.Errorf("a step of no goroutine at the end: %v", err)
	}
}

func testBranch(c *client) {
	c.begin(true, nil, "bank")
	c.breakAt(trace.Send, "receipts")
	c.hit(c.Continue)
	var made []string
	set := func(variable string) error {
		edit := protocol.Request{Op: protocol.Set, Text: "rich", Expr: name(variable), Value: integer(100)}
		return c.Edit(c.ctx, edit, nil, func(value string, _ []protocol.Object) { made = append(made, value) })
	}
	err := set("nothing")
	if _, inRecording := c.Position(); err == nil || !inRecording {
		c.Fatalf("a change to no variable gave %v; still in the recording: %v", err, inRecording)
	}
	c.check(set("balance"))
	c.same("the new value", made, []string{"100"})
	c.same("the next balance", c.hit(c.Continue), "92")
	c.check(c.GoTo(c.ctx, CutName{Text: "start"}))
	c.same("the undone edits", expect[Jumped](c).Undone, []string{"rich"})
}

// endWith ends a process as if it had come to a result.
func (c *client) endWith(p *process, result job.Result) {
	c.check(os.WriteFile(p.replay.Task.Job.ResultFile, result.Encode(), 0o600))
	p.child.Kill()
	<-p.Gone()
}

func testUnrecorded(c *client) {
	c.begin(true, nil, "bank")
	c.breakAt(trace.Send, "receipts")
	c.hit(c.Continue)
	began, _ := c.Position()
	c.check(c.Branch(c.ctx))
	c.endWith(c.live, job.Result{Outcome: job.Unrecorded, Why: "getpid()", Places: []job.Place{{Goroutine: mainGoroutine}}})
	if err := c.Reap(c.ctx); err == nil || !strings.Contains(err.Error(), "main needs input that was never recorded\n  request:  getpid()") {
		c.Fatalf("the error is %v", err)
	}
	position, _ := c.Position()
	c.same("the position", position, began)
	c.same("the next balance", c.hit(c.Continue), "-2")
}

func testDiffered(c *client) {
	c.begin(true, nil, "bank")
	c.breakAt(trace.Send, "receipts")
	c.hit(c.Continue)
	c.endWith(c.past.replay, job.Result{Outcome: job.Diverged, Places: []job.Place{{Goroutine: mainGoroutine, Now: "getpid()"}}})
	_, err := c.Evaluate(c.ctx, c.Selected(), name("balance"))
	if !errors.As(err, new(*rerun.Failure)) || !c.past.differed {
		c.Errorf("the error is %v", err)
	}
}

func testDeadlock(c *client) {
	c.begin(false, nil, "deadlock")
	c.check(c.Continue(c.ctx))
	c.same("the reason", expect[Stopped](c).Reason, Deadlocked)
	locks, _, err := c.Locks(c.ctx)
	c.check(err)
	waitsFor := map[string]string{}
	for _, o := range locks {
		for _, w := range o.Waiters {
			waitsFor[w.ID] = o.Holders[0].ID
		}
	}
	c.same("who waits for whom", waitsFor, map[string]string{"main": "main.1", "main.1": "main"})
}

// A snapshot's cut differs from run to run.
func testSnapshot(c *client) {
	c.begin(true, []string{"DDGEN_SNAPSHOT_EVERY=100"}, "rally", "400")
	_, err := c.BreakAtCut("label", CutName{Text: "snapshot:2"})
	c.check(err)
	c.check(c.Continue(c.ctx))
	c.same("the breakpoint", expect[Reached](c).Number, 1)
	want, err := cuts.Resolve(c.past.run, "snapshot:2")
	c.check(err)
	want, err = cuts.Replayable(c.past.run, want)
	c.check(err)
	for _, g := range expect[Stopped](c).Goroutines {
		if want := want.Count(c.past.process.GoroutineNumbered(g.Number)); g.Events != want || want == 0 {
			c.Errorf("%s has had %d events, want %d", g.ID, g.Events, want)
		}
	}
}

// state returns what a replay through checkpoints must know as well as a whole one.
func (c *client) state() (state []any) {
	goroutines, _, err := c.Goroutines(c.ctx)
	c.check(err)
	for _, g := range goroutines {
		variables, err := c.Variables(c.ctx, g.Number)
		c.check(err)
		state = append(state, g.ID, g.Site, g.State, variables)
		for _, option := range g.Options {
			state = append(state, option.Kind, option.Name, option.Message)
		}
	}
	channels, _, err := c.Channels(c.ctx)
	c.check(err)
	for _, o := range channels {
		state = append(state, o.Name(), o.ID, o.Messages, o.Closed, o.Foreign, len(o.Waiters))
	}
	return state
}

func testCheckpoints(c *client) {
	for _, args := range [][]string{{"rally", "1000"}, {"ledger"}} {
		c.begin(true, []string{"DDGEN_CHECKPOINT_EVERY=50"}, args...)
		for _, steps := range []int{9, 401, 150} {
			states := map[coverage][]any{}
			for _, needed := range []coverage{anyReplay, wholeReplay} {
				c.check(c.GoTo(c.ctx, CutName{Text: "end"}))
				c.check(c.Back(c.ctx, steps))
				p, err := c.current(c.ctx, needed)
				c.check(err)
				c.same("the replay is whole", coverage(p.route == nil), needed)
				before := c.state()
				c.check(c.Step(c.ctx, 0, 70))
				states[needed] = append(before, c.state()...)
			}
			c.same(args[0]+" through checkpoints", states[anyReplay], states[wholeReplay])
		}
	}
}

func TestCheckLine(t *testing.T) {
	sites := Sites{{File: "a.go", Line: 10}, {File: "a.go", Line: 20, Select: true}, {File: "b.go", Line: 17}}
	for _, test := range []struct {
		file     string
		line     int
		isSelect bool
		err      string
	}{
		{"a.go", 10, false, ""},
		{"a.go", 20, true, ""},
		{"a.go", 17, false, "a.go:17 has no event, so only Delve can stop there; the nearest line with one is 20"},
	} {
		isSelect, err := checkLine(test.file, test.line, sites)
		if isSelect != test.isSelect || (err == nil) != (test.err == "") || err != nil && err.Error() != test.err {
			t.Errorf("%+v: got %v, %v", test, isSelect, err)
		}
	}
}
