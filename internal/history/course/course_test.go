package course

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A play is a made-up run, with its own account of what each event needs.
type play struct {
	dir    string
	actors []*historytest.Goroutine
	counts map[uint32]uint32
	needs  map[Ref][]Ref
	latest map[*historytest.Object]Ref
}

func newPlay(t *testing.T, goroutines int) *play {
	p := &play{dir: t.TempDir(), counts: map[uint32]uint32{1: 1}, needs: map[Ref][]Ref{}, latest: map[*historytest.Object]Ref{}}
	p.actors = append(p.actors, historytest.Start(t, p.dir, "play").Main)
	for range goroutines - 1 {
		child := p.actors[0].Go()
		p.actors = append(p.actors, child)
		spawn := p.note(p.actors[0], nil)
		p.needs[p.note(child, nil)] = []Ref{spawn}
	}
	return p
}

func (p *play) note(g *historytest.Goroutine, o *historytest.Object) Ref {
	ref := Ref{uint32(g.Number), p.counts[uint32(g.Number)]}
	p.counts[ref.Goroutine]++
	if o != nil {
		p.needs[ref], p.latest[o] = []Ref{p.latest[o]}, ref
	}
	return ref
}

func (p *play) channel() *historytest.Object {
	c := p.actors[0].Make(0)
	p.note(p.actors[0], c)
	return c
}

func (p *play) hand(c *historytest.Object, from, to int) (receive Ref) {
	p.actors[from].Hand(c, p.actors[to])
	send, receive := p.note(p.actors[from], c), p.note(p.actors[to], c)
	p.needs[send] = append(p.needs[send], receive)
	return receive
}

func (p *play) load(t *testing.T) *Course {
	c, err := Load(historytest.Open(t, p.dir).Processes[0])
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (p *play) check(t *testing.T, what string, c Cut) {
	t.Helper()
	for event, needs := range p.needs {
		for _, need := range needs {
			if c.Holds(event) && !c.Holds(need) {
				t.Fatalf("%s: %v holds %v, and not %v", what, c, event, need)
			}
		}
	}
}

func randomPlay(t *testing.T, seed uint64) *play {
	random := rand.New(rand.NewPCG(seed, 0))
	p := newPlay(t, 4)
	channels, counter := []*historytest.Object{p.channel(), p.channel(), p.channel()}, p.actors[0].Touch(trace.ClassAtomic)
	for range 40 {
		switch pair := random.Perm(4); random.IntN(3) {
		case 0:
			p.hand(channels[random.IntN(3)], pair[0], pair[1])
		case 1:
			p.actors[pair[0]].Do(trace.Store, counter)
			p.note(p.actors[pair[0]], counter)
		default:
			p.actors[pair[0]].Do(trace.Random, nil)
			p.note(p.actors[pair[0]], nil)
		}
	}
	return p
}

// The slides' "consistent stopping of processes": the others go back to their last events that precede the stop.
func TestResetLine(t *testing.T) {
	p := newPlay(t, 3)
	a, b := p.channel(), p.channel()
	p.hand(b, 2, 1)
	p.hand(a, 1, 0)
	p.hand(b, 1, 2) // which the stop does not depend on
	p.actors[0].Do(trace.Mark, nil)
	stop := p.note(p.actors[0], nil)
	c := p.load(t)
	if got, want := c.ResetLine(c.Start(), stop), (Cut{0, stop.Seq, 3, 2}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryMovementEndsWhereAReplayCanStand(t *testing.T) {
	for seed := range uint64(30) {
		p := randomPlay(t, seed)
		c := p.load(t)
		for from := c.Start(); !slices.Equal(from, c.End()); {
			to := c.Step(from)
			p.check(t, "step", to)
			if !to.Includes(from) || slices.Equal(to, from) {
				t.Fatalf("seed %d: a step leads from %v to %v", seed, from, to)
			}
			for g := range to {
				taken := slices.Clone(c.lanes[g][from[g]:to[g]])
				if len(slices.DeleteFunc(taken, func(e Event) bool { return !protocol.IsInteraction(e.Kind) })) > 1 {
					t.Fatalf("seed %d: goroutine %d has several interactions from %v to %v", seed, g, from, to)
				}
				one := c.StepOne(from, uint32(g))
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
		for event := range c.Events() {
			line := c.ResetLine(c.Start(), event)
			p.check(t, "reset line", line)
			if line[event.Goroutine] != event.Seq {
				t.Fatalf("seed %d: %v is not next at its reset line, %v", seed, event, line)
			}
			wanted := c.Start()
			wanted[event.Goroutine] = event.Seq + 1
			if added := c.Close(line, wanted).Events() - line.Events(); added != 1 && (added != 2 || c.Mate(event) == Ref{}) {
				t.Fatalf("seed %d: %v takes %d events from its reset line", seed, event, added)
			}
		}
	}
}
