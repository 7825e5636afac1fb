package stepping

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// An event is named by its goroutine's number and its Seq. The zero event is none.
type event struct{ goroutine, seq uint64 }

// A model is a made-up run, with its own account of what each event needs.
type model struct {
	trace      *historytest.Process
	dir        string
	goroutines []*historytest.Goroutine
	counts     map[uint64]uint64
	needs      map[event][]event
	latest     map[*historytest.Object]event
	process    *history.Process // once it is loaded
}

func newModel(t *testing.T, goroutines int) *model {
	p := &model{dir: t.TempDir(), counts: map[uint64]uint64{1: 1}, needs: map[event][]event{}, latest: map[*historytest.Object]event{}}
	p.trace = historytest.Start(t, p.dir, "app")
	p.goroutines = append(p.goroutines, p.trace.Main)
	for range goroutines - 1 {
		child := p.goroutines[0].Go()
		p.goroutines = append(p.goroutines, child)
		spawn := p.note(p.goroutines[0], nil)
		p.needs[p.note(child, nil)] = []event{spawn}
	}
	return p
}

func (p *model) note(g *historytest.Goroutine, o *historytest.Object) event {
	e := event{g.Number, p.counts[g.Number]}
	p.counts[g.Number]++
	if o != nil {
		p.needs[e], p.latest[o] = []event{p.latest[o]}, e
	}
	return e
}

func (p *model) channel() *historytest.Object {
	c := p.goroutines[0].Make(0)
	p.note(p.goroutines[0], c)
	return c
}

func (p *model) hand(c *historytest.Object, from, to int) (receive event) {
	p.goroutines[from].Hand(c, p.goroutines[to])
	send, receive := p.note(p.goroutines[from], c), p.note(p.goroutines[to], c)
	p.needs[send] = append(p.needs[send], receive)
	return receive
}

func (p *model) load(t *testing.T) *Stepper {
	run := historytest.Open(t, p.dir)
	p.process = run.Processes[0]
	s, err := Load(run, p.process)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (p *model) holds(c history.Cut, e event) bool {
	return e == event{} || e.seq < c.Count(p.process.GoroutineNumbered(e.goroutine))
}

func (p *model) check(t *testing.T, what string, c history.Cut) {
	t.Helper()
	for e, needs := range p.needs {
		for _, need := range needs {
			if p.holds(c, e) && !p.holds(c, need) {
				t.Fatalf("%s: %v holds %v, and not %v", what, c, e, need)
			}
		}
	}
}

func randomModel(t *testing.T, seed uint64) *model {
	random := rand.New(rand.NewPCG(seed, 0))
	p := newModel(t, 4)
	channels, counter := []*historytest.Object{p.channel(), p.channel(), p.channel()}, p.goroutines[0].Touch(trace.ClassAtomic)
	for range 40 {
		switch pair := random.Perm(4); random.IntN(3) {
		case 0:
			p.hand(channels[random.IntN(3)], pair[0], pair[1])
		case 1:
			p.goroutines[pair[0]].Do(trace.Store, counter)
			p.note(p.goroutines[pair[0]], counter)
		default:
			p.goroutines[pair[0]].Do(trace.Random, nil)
			p.note(p.goroutines[pair[0]], nil)
		}
	}
	return p
}

// The slides' "consistent stopping of processes": the others go back to their last events that precede the stop.
func TestResetLine(t *testing.T) {
	p := newModel(t, 3)
	a, b := p.channel(), p.channel()
	p.hand(b, 2, 1)
	p.hand(a, 1, 0)
	p.hand(b, 1, 2) // which the stop does not depend on
	p.goroutines[0].Do(trace.Mark, nil)
	stop := p.note(p.goroutines[0], nil)
	c := p.load(t)
	if got, want := c.ResetLine(c.Start(), c.At(0, stop.seq)), (history.Cut{stop.seq, 3, 2}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryMovementEndsWhereAReplayCanStand(t *testing.T) {
	for seed := range uint64(30) {
		p := randomModel(t, seed)
		c := p.load(t)
		for from := c.Start(); !slices.Equal(from, c.End()); {
			to := c.Step(from)
			p.check(t, "step", to)
			if !to.Includes(from) || slices.Equal(to, from) {
				t.Fatalf("seed %d: a step leads from %v to %v", seed, from, to)
			}
			for g := range to {
				taken := slices.Clone(c.Events(g)[from[g]:to[g]])
				if len(slices.DeleteFunc(taken, func(n eventgraph.Node) bool { return !protocol.IsInteraction(c.Label(n).Kind) })) > 1 {
					t.Fatalf("seed %d: goroutine %d has several interactions from %v to %v", seed, g, from, to)
				}
				one := c.StepOne(from, p.process.Goroutines[g])
				p.check(t, "step of one", one)
				if one[g] == from[g] && from[g] < c.end[g] {
					t.Fatalf("seed %d: goroutine %d does not move from %v", seed, g, from)
				}
			}
			from = to
		}
		for from := c.End(); from.Events() > 0; {
			to := c.Back(from)
			p.check(t, "back", to)
			if !from.Includes(to) || slices.Equal(to, from) {
				t.Fatalf("seed %d: back leads from %v to %v", seed, from, to)
			}
			from = to
		}
		for event := eventgraph.Node(1); int(event) <= c.Len(); event++ {
			line := c.ResetLine(c.Start(), event)
			p.check(t, "reset line", line)
			if line[c.Index(event)] != c.Seq(event) {
				t.Fatalf("seed %d: %v is not next at its reset line, %v", seed, event, line)
			}
			wanted := c.Start()
			wanted[c.Index(event)] = c.Seq(event) + 1
			if added := c.Close(line, wanted).Events() - line.Events(); added != 1 && (added != 2 || c.partner(event) == eventgraph.None) {
				t.Fatalf("seed %d: %v takes %d events from its reset line", seed, event, added)
			}
		}
	}
}

func TestEditIsAStepOfItsOwn(t *testing.T) {
	p := newModel(t, 2)
	main, worker := p.goroutines[0], p.goroutines[1]
	c := main.Make(1)
	editor := p.trace.NewGoroutine()
	editor.Log(trace.Record{Kind: trace.Start, Payload: []byte(protocol.Editor)}, nil, main.Do(trace.Len, c))
	worker.Do(trace.Recv, c, editor.Do(trace.Send, c))
	s := p.load(t)
	before, after := history.Cut{4, 1, 0}, history.Cut{4, 1, 2}
	for what, test := range map[string]struct{ got, want history.Cut }{
		"step":       {s.Step(before), after},
		"back":       {s.Back(after), before},
		"half of it": {s.Close(s.Start(), history.Cut{0, 0, 1}), after},
		"reset line": {s.ResetLine(s.Start(), s.At(1, 1)), after},
	} {
		if !slices.Equal(test.got, test.want) {
			t.Errorf("%s: got %v, want %v", what, test.got, test.want)
		}
	}
}

func TestNoCutHoldsTheExit(t *testing.T) {
	p := newModel(t, 2)
	p.goroutines[0].Do(trace.Quit, nil)
	s := p.load(t)
	want := history.Cut{2, 1}
	if closed, line := s.Close(s.Start(), history.Cut{3, 1}), s.ResetLine(s.Start(), s.At(0, 2)); !slices.Equal(closed, want) || !slices.Equal(line, want) || !s.Exits {
		t.Errorf("got %v and the reset line %v, want %v", closed, line, want)
	}
}
