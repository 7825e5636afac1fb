package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

type (
	process = historytest.Process
	record  = trace.Record
)

func recording(t *testing.T, write func(p *process)) *trace.File {
	t.Helper()
	p := historytest.Start(t, t.TempDir(), "app")
	write(p)
	return open(t, p.Path)
}

func open(t *testing.T, path string) *trace.File {
	t.Helper()
	file, err := trace.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

// A driver replays a program that does exactly what its trace says. It wakes
// a goroutine only when the replay says so, so a lost wake-up shows as a missing event.
type driver struct {
	*replay.Replay
	t      *testing.T
	file   *trace.File
	tasks  map[uint64]*task
	logged []record
}

// A task is a goroutine of that program.
type task struct {
	*replay.Goroutine
	left     []record // its events, and its Block if it ends in one
	recorded *record  // the one under way
	arrived  bool
	parked   bool
	joined   bool // it is really blocked, in the recorded deadlock
}

func newDriver(t *testing.T, file *trace.File, route *checkpoint.Route) *driver {
	t.Helper()
	return newDriverWith(t, file, replay.Options{Route: route})
}

func newDriverWith(t *testing.T, file *trace.File, options replay.Options) *driver {
	t.Helper()
	r, err := replay.New(file, options)
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{Replay: r, t: t, file: file, tasks: map[uint64]*task{}}
	d.start(1)
	return d
}

func (d *driver) start(number uint64) {
	g := &task{Goroutine: d.Start(number, 0)}
	cursor := d.file.Cursor(number)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if r.Kind.IsEvent() || r.Kind == trace.Block {
			g.left = slices.DeleteFunc(g.left, func(r record) bool { return r.Kind == trace.Block })
			g.left = append(g.left, *r)
			g.left[len(g.left)-1].Waits = slices.Clone(r.Waits)
		}
	}
	d.tasks[number] = g
}

// step takes g as far as the end of its next event, and reports whether anything happened.
func (d *driver) step(g *task) bool {
	if g.parked || g.joined {
		return false
	}
	defer d.wake()
	if !g.arrived {
		g.parked = !g.Ready() // after its previous event
		if g.parked || len(g.left) == 0 {
			return g.parked
		}
		next := g.left[0]
		if next.Kind == trace.Block {
			next.Kind = next.Waits[0].Kind
		}
		var divergence *replay.Divergence
		at := d.file.Site(next.Site).ID()
		g.recorded, _, divergence = g.Arrive(&at, []replay.Option{{Kind: next.Kind, Site: &at, Object: next.Object}})
		d.require(divergence)
		g.left, g.arrived = g.left[1:], true
		return true
	}
	switch {
	case !g.Ready():
		g.parked = true
	case g.recorded == nil:
		g.joined = true
	case g.recorded.Kind == trace.Recv && g.recorded.Cause.Order != 0 && !d.hasLogged(g.recorded.Cause):
		return false // it waits in the real receive
	default:
		event := *g.recorded
		d.require(g.Logged(&event))
		d.logged, g.arrived = append(d.logged, event), false
		if g.MustLeave() {
			g.Leave()
			g.parked = !g.Ready()
		}
		if event.Kind == trace.Go {
			d.start(uint64(event.Value))
		}
	}
	return true
}

func (d *driver) hasLogged(event trace.Ref) bool {
	return slices.ContainsFunc(d.logged, func(r record) bool { return r.Object == event.Object && r.Order == event.Order })
}

func (d *driver) require(divergence *replay.Divergence) {
	if divergence != nil {
		d.t.Fatalf("goroutine %d diverges at event %d: %q", divergence.Goroutine.Number, divergence.Goroutine.Seq, divergence.Why)
	}
}

func (d *driver) wake() {
	for g := d.NextWoken(); g != nil; g = d.NextWoken() {
		if !d.tasks[g.Number].parked {
			d.t.Fatalf("goroutine %d is woken, but is not parked", g.Number)
		}
		d.tasks[g.Number].parked = false
	}
}

// run always steps the first of the goroutines that can, until none can.
// It returns the events of that call but for Start and Go, as in "2:lock 1:sleep".
func (d *driver) run(priority ...uint64) string {
	d.wake()
	before := len(d.logged)
	for moved := true; moved; {
		moved = slices.ContainsFunc(priority, func(number uint64) bool { return d.tasks[number] != nil && d.step(d.tasks[number]) })
	}
	var events []string
	for _, r := range d.logged[before:] {
		if r.Kind != trace.Start && r.Kind != trace.Go {
			events = append(events, fmt.Sprint(r.Goroutine, ":", r.Kind))
		}
	}
	return strings.Join(events, " ")
}

func (d *driver) expect(events string, priority ...uint64) {
	d.t.Helper()
	if got := d.run(priority...); got != events {
		d.t.Fatalf("replayed %q, want %q", got, events)
	}
}

func (d *driver) expectState(number uint64, state replay.State) {
	d.t.Helper()
	if got := d.tasks[number].State; got != state {
		d.t.Fatalf("goroutine %d is %s, want %s", number, got, state)
	}
}
