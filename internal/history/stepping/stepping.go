// Package stepping works out where a replay of one process can stand still, and how to move between such cuts.
// [Load] reads the process, and [Stepper.Close] is the closure that all moves build on.
//
// A replay keeps more order than the history has: all of each object's events follow
// each other, an unbuffered send and its receive are one, and a console's change
// comes after all that preceded it. Every cut that this package returns respects that,
// and has no event of another process. No method changes a cut that it is given.
package stepping

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// A Stepper is the events of one process, with what limits a replay's moves through them.
type Stepper struct {
	*eventgraph.Trace
	Ending     replay.Ending
	Exits      bool            // some goroutine may end the process
	LongestRun time.Duration   // as in [replay.Script]
	Panics     eventgraph.Node // the event at which a panic ends the process, if one does
	Unfold     bool            // steps end at the events within libraries too

	roles       []role                                // by node
	foldedSoFar []uint32                              // by node, of its goroutine's events up to it; nil if none is
	sources     map[eventgraph.Node][]eventgraph.Node // see readLibraries
	timed       []bool                                // by node: it waits for time to pass
	edits       []edit                                // in order
	end         history.Cut
}

// An edit is a change that a console made. Its events are those from start to end in Lamport time.
type edit struct {
	start, end    clock.Lamport
	before, after history.Cut
}

// ErrEmpty is the error of a trace with no events.
var ErrEmpty = errors.New("the run has no events")

var errRange = errors.New("the trace is damaged, or too long for the console")

// Load reads the trace of a process of run, which must not have dropped any epochs. Its Lamport times all fit in 32 bits.
func Load(run *history.Run, process *history.Process) (*Stepper, error) {
	script, err := replay.NewScript(process.Trace)
	if err != nil {
		return nil, err
	}
	if script.Goroutines < 2 {
		return nil, ErrEmpty
	}
	s := &Stepper{Ending: script.Ending, LongestRun: script.LongestRun, timed: make([]bool, 1), end: run.Start()}
	var editors []int
	size := uint64(process.Trace.Size)
	inRange := script.Goroutines <= size && script.Objects <= size
	s.Trace, err = eventgraph.ReadProcess(run, process, func(_ *eventgraph.Trace, goroutine int, n eventgraph.Node, r *trace.Record) {
		if n == eventgraph.None {
			return
		}
		inRange = inRange && r.Lamport < math.MaxUint32 && r.Order <= size && (r.Object == 0 || r.Order != 0)
		s.timed = append(s.timed, replay.WaitsForTime(r))
		if r.Kind == trace.Start && string(r.Payload) == protocol.Editor {
			editors = append(editors, goroutine)
		}
	})
	if err != nil || !inRange {
		return nil, cmp.Or(err, errRange)
	}
	if err := s.readLibraries(run, process); err != nil {
		return nil, err
	}
	s.findEnd(process, script)
	for _, goroutine := range editors {
		events := s.Events(goroutine)
		start, end := s.Lamport(events[0]), s.Lamport(events[len(events)-1])
		s.edits = append(s.edits, edit{start, end, s.before(start), s.before(end + 1)})
	}
	slices.SortFunc(s.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return s, nil
}

// findEnd sets s.end to all events but those after which the process is gone.
func (s *Stepper) findEnd(process *history.Process, script *replay.Script) {
	for _, g := range process.GoroutinesByNumber() {
		events := s.Events(g.Index)
		s.end[g.Index] = uint64(len(events))
		exit, exits := script.Exit(g.Number())
		s.Exits = s.Exits || exits
		if !exits || len(events) == 0 {
			continue
		}
		if last := events[len(events)-1]; exit.Certain || s.Label(last).Kind == trace.End {
			s.end[g.Index]--
			if s.Label(last).Flags&trace.Panicked != 0 {
				s.Panics = last
			}
		}
	}
}

// Start returns the cut before the first event.
func (s *Stepper) Start() history.Cut { return make(history.Cut, len(s.end)) }

// End returns the last cut at which the process is still there.
func (s *Stepper) End() history.Cut { return slices.Clone(s.end) }

// Edited reports whether a console has changed the run.
func (s *Stepper) Edited() bool { return len(s.edits) > 0 }

// IsEdit reports whether an event lies within a change that a console made.
func (s *Stepper) IsEdit(n eventgraph.Node) bool {
	lamport := s.Lamport(n)
	return slices.ContainsFunc(s.edits, func(e edit) bool { return e.start <= lamport && lamport <= e.end })
}

// Alive reports whether a goroutine of the program's has been started before a cut, and has not ended. g may be nil.
func (s *Stepper) Alive(c history.Cut, g *history.Goroutine) bool {
	if g == nil {
		return false
	}
	if last := s.Last(c, g.Index); last != eventgraph.None {
		return s.Label(last).Kind != trace.End
	}
	spawn := s.Spawn(g.Index)
	return g.Origin == history.Main || spawn != eventgraph.None && s.Holds(c, spawn)
}

// Latest returns the Lamport time of a cut's latest event.
func (s *Stepper) Latest(c history.Cut) (latest clock.Lamport) {
	for goroutine := range c {
		latest = max(latest, s.Lamport(s.Last(c, goroutine)))
	}
	return latest
}

// before returns the events that come before a Lamport time.
func (s *Stepper) before(limit clock.Lamport) history.Cut {
	cut := s.Start()
	for goroutine, count := range s.end {
		events := s.Events(goroutine)[:count]
		cut[goroutine] = uint64(sort.Search(len(events), func(i int) bool { return s.Lamport(events[i]) >= limit }))
	}
	return cut
}

// partner returns the other half of an unbuffered message, or None.
func (s *Stepper) partner(n eventgraph.Node) eventgraph.Node {
	if mate := s.Mate(n); mate != eventgraph.None && (s.Label(n).Flags|s.Label(mate).Flags)&trace.Direct != 0 {
		return mate
	}
	return eventgraph.None
}

// causes appends what must have happened before n in a replay, beside its goroutine's earlier events. Its partner and None may be among them.
func (s *Stepper) causes(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
	if s.Label(n).Kind.IsNetwork() {
		list = append(list, s.sources[n]...)
	}
	return append(append(list, s.After(n)...), s.From(n), s.Find(s.ObjectOf(n), s.Order(n)-1))
}

// Close returns the least cut at which a replay can stand that includes both from, at which it can, and wanted.
func (s *Stepper) Close(from, wanted history.Cut) history.Cut {
	return s.close(from, s.Frontier(wanted))
}

func (s *Stepper) close(from history.Cut, seeds []eventgraph.Node) history.Cut {
	needs := func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
		begin := len(list)
		list = append(s.causes(list, n), s.partner(n))
		s.keepWithinEnd(list[begin:])
		return list
	}
	s.keepWithinEnd(seeds)
	c := s.Extend(slices.Clone(from), seeds, needs)
	// The edits are in order, so if taking in one reaches the start of another, that is still to come.
	for _, e := range s.edits {
		if s.Latest(c) >= e.start {
			s.Extend(c, s.Frontier(e.after), needs)
		}
	}
	return c
}

// keepWithinEnd replaces each event that ends the process with its goroutine's previous one.
func (s *Stepper) keepWithinEnd(events []eventgraph.Node) {
	for i, n := range events {
		if !s.Holds(s.end, n) {
			events[i] = s.Previous(n)
		}
	}
}

// ResetLine returns the least cut beyond from at which an event is the next thing to happen.
// If it is half of an unbuffered message, the other goroutine stands at the other half.
func (s *Stepper) ResetLine(from history.Cut, event eventgraph.Node) history.Cut {
	if !s.Holds(s.end, event) { // it ends the process, and so waits for all others
		return s.End()
	}
	seeds, partner := append(s.causes(nil, event), s.Previous(event)), s.partner(event)
	if partner != eventgraph.None {
		seeds = append(s.causes(seeds, partner), s.Previous(partner))
	}
	seeds = slices.DeleteFunc(seeds, func(n eventgraph.Node) bool { return n == event || n == partner })
	for _, e := range s.edits {
		if s.Lamport(event) > e.end {
			seeds = append(seeds, s.Frontier(e.after)...)
		}
	}
	return s.close(from, seeds)
}
