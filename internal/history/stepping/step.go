package stepping

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A step is one under way. Its methods know a goroutine by its index.
type step struct {
	*Stepper
	cut   history.Cut
	spent []bool        // by goroutine: it may have no further interaction
	era   uint64        // the latest whose sleeps may end
	until clock.Lamport // the time of the next edit
}

func (s *Stepper) stepFrom(c history.Cut, spent func(goroutine int) bool) *step {
	st := &step{Stepper: s, cut: slices.Clone(c), spent: make([]bool, len(c)), era: math.MaxUint64, until: math.MaxUint64}
	for g := range c {
		st.spent[g] = spent(g)
		if next := st.next(g); next != eventgraph.None {
			st.era = min(st.era, s.Era(next))
		}
	}
	if e := s.nextEdit(c); e != nil {
		st.until = e.start
	}
	return st
}

func (s *Stepper) nextEdit(c history.Cut) *edit {
	for i := range s.edits {
		if e := &s.edits[i]; !c.Includes(e.after) {
			return e
		}
	}
	return nil
}

// next returns the event that a goroutine stands at, or None if it has come to the end.
func (s *step) next(g int) eventgraph.Node {
	if s.cut[g] >= s.end[g] {
		return eventgraph.None
	}
	return s.Events(g)[s.cut[g]]
}

// enabled reports whether an event can happen now, given that its partner does.
func (s *step) enabled(n, partner eventgraph.Node) bool {
	g := s.Index(n)
	if s.next(g) != n || s.Lamport(n) >= s.until || s.timed[n] && s.Era(n) > s.era || s.spent[g] && s.endsStep(n) {
		return false
	}
	var room [5]eventgraph.Node
	for _, cause := range s.causes(room[:0], n) {
		if cause != partner && !s.Holds(s.cut, cause) {
			return false
		}
	}
	return true
}

// take moves a goroutine by one event if it can.
func (s *step) take(g int) bool {
	n := s.next(g)
	if n == eventgraph.None {
		return false
	}
	partner := s.partner(n)
	if !s.enabled(n, partner) || partner != eventgraph.None && !s.enabled(partner, n) {
		return false
	}
	for _, half := range [...]eventgraph.Node{n, partner} {
		if half != eventgraph.None {
			s.cut[s.Index(half)]++
			s.spent[s.Index(half)] = true
		}
	}
	return true
}

// finish moves the goroutines that mayMove accepts as far as they may go.
func (s *step) finish(mayMove func(goroutine int) bool) history.Cut {
	for moved := true; moved; {
		moved = false
		for g := range s.cut {
			for mayMove(g) && s.take(g) {
				moved = true
			}
		}
	}
	return s.cut
}

func everyone(int) bool { return true }
func nobody(int) bool   { return false }

// Step is the distributed trace step: each goroutine that can does the operation
// that it stands at, and moves to its next interaction. A console's change is a step of its own.
// It lasts while libraries can go on with a call, or while only they have moved.
func (s *Stepper) Step(from history.Cut) history.Cut {
	c := s.stepFrom(from, nobody).finish(everyone)
	for before, count := from, s.Count(from); !slices.Equal(c, before); {
		before = c
		if s.Count(c) == count {
			c = s.stepFrom(c, nobody).finish(everyone)
		} else if s.isInCall(c) {
			c = s.stepFrom(c, everyone).finish(everyone)
		}
	}
	if e := s.nextEdit(from); e != nil && s.Count(c) == s.Count(from) {
		return s.Close(c, e.after)
	}
	return c
}

// StepOthers takes up to count steps in which the goroutines that have yet to reach goal stay where they are.
func (s *Stepper) StepOthers(from, goal history.Cut, count int) history.Cut {
	c := from
	for range count {
		st := s.stepFrom(c, func(g int) bool { return from[g] < goal[g] })
		st.era = math.MaxUint64
		next := st.finish(func(g int) bool { return from[g] >= goal[g] })
		if slices.Equal(next, c) {
			break
		}
		c = next
	}
	return c
}

// StepOne moves one goroutine to its next interaction, and others as far as that needs.
func (s *Stepper) StepOne(from history.Cut, only *history.Goroutine) history.Cut {
	last := s.At(only.Index, from.Count(only))
	for last != eventgraph.None && s.passesOver(s.Next(last)) {
		last = s.Next(last)
	}
	c := s.close(from, []eventgraph.Node{last})
	return s.stepFrom(c, everyone).finish(func(g int) bool { return g == only.Index })
}

// Back undoes the interactions that are latest in Lamport time, or a console's change.
func (s *Stepper) Back(from history.Cut) history.Cut {
	var latest clock.Lamport
	for g, count := range from {
		for _, n := range slices.Backward(s.Events(g)[:count]) {
			if s.endsStep(n) {
				latest = max(latest, s.Lamport(n))
				break
			}
		}
	}
	for _, e := range slices.Backward(s.edits) {
		if from.Includes(e.after) && latest <= e.end {
			return slices.Clone(e.before)
		}
	}
	if latest == 0 {
		return s.Start()
	}
	// Few events are undone, so this is quicker than a search.
	c := slices.Clone(from)
	for g := range c {
		for s.Lamport(s.Last(c, g)) >= latest {
			c[g]--
		}
	}
	for g := range c {
		if !s.Holds(c, s.Handoff(s.Last(c, g))) {
			c[g]--
		}
	}
	// The goroutines then go on up to their next interactions, as they had.
	st := s.stepFrom(c, everyone)
	return st.finish(func(g int) bool { return st.cut[g] < from[g] })
}
