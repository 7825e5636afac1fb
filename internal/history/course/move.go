package course

import (
	"math"
	"slices"
	"sort"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/logging/trace"
)

// Close returns the least cut at which a replay can stand that includes both from, at which it can, and wanted.
func (t *Course) Close(from, wanted Cut) Cut {
	done, goal := slices.Clone(from), slices.Clone(from)
	var work []uint32
	need := func(g, count uint32) {
		count = min(count, t.end[g])
		if count > goal[g] {
			if goal[g] == done[g] {
				work = append(work, g)
			}
			goal[g] = count
		}
	}
	for more := wanted; more != nil; {
		for g, count := range more {
			need(uint32(g), count)
		}
		for len(work) > 0 {
			g := work[len(work)-1]
			for work = work[:len(work)-1]; done[g] < goal[g]; done[g]++ {
				ref := Ref{g, done[g]}
				for _, cause := range t.causes(ref) {
					need(cause.Goroutine, cause.Seq+1)
				}
				mate := t.Mate(ref)
				need(mate.Goroutine, mate.Seq+1)
			}
		}
		more = nil
		for _, e := range t.edits {
			if t.Latest(done) >= e.start && !done.Includes(e.after) {
				more = e.after
			}
		}
	}
	return done
}

// ResetLine returns the least cut beyond from at which an event is the next thing to happen.
// If it is half of an unbuffered message, the other goroutine stands at the other half.
func (t *Course) ResetLine(from Cut, event Ref) Cut {
	if event.Seq >= t.end[event.Goroutine] { // it ends the process, and so waits for all others
		return t.End()
	}
	wanted, mate := t.Start(), t.Mate(event)
	for _, half := range []Ref{event, mate} {
		if half == (Ref{}) {
			continue
		}
		wanted[half.Goroutine] = max(wanted[half.Goroutine], half.Seq)
		for _, cause := range t.causes(half) {
			if cause != event && cause != mate && cause != (Ref{}) {
				wanted[cause.Goroutine] = max(wanted[cause.Goroutine], cause.Seq+1)
			}
		}
	}
	for _, e := range t.edits {
		if t.Event(event).Lamport > e.end {
			wanted = wanted.Join(e.after)
		}
	}
	return t.Close(from, wanted)
}

// earlier returns the events of c that come before a Lamport time.
func (t *Course) earlier(c Cut, lamport uint32) Cut {
	result := t.Start()
	for g, count := range c {
		lane := t.lanes[g][:count]
		result[g] = uint32(sort.Search(len(lane), func(i int) bool { return lane[i].Lamport >= lamport }))
	}
	return result
}

// A stride is a step under way.
type stride struct {
	*Course
	cut   Cut
	spent []bool // it may have no further interaction
	era   uint32 // the latest whose sleeps may end
	until uint32 // the Lamport time of the next change
}

func (t *Course) strideFrom(c Cut, spent func(g uint32) bool) *stride {
	s := &stride{Course: t, cut: slices.Clone(c), spent: make([]bool, len(c)), era: math.MaxUint32, until: math.MaxUint32}
	for g, count := range c {
		s.spent[g] = spent(uint32(g))
		if count < t.end[g] {
			s.era = min(s.era, t.lanes[g][count].era)
		}
	}
	if e := t.nextEdit(c); e != nil {
		s.until = e.start
	}
	return s
}

func (t *Course) nextEdit(c Cut) *edit {
	for i := range t.edits {
		if e := &t.edits[i]; !c.Includes(e.after) {
			return e
		}
	}
	return nil
}

// enabled reports whether an event can happen now, given that its mate does.
func (s *stride) enabled(ref, mate Ref) bool {
	if s.cut[ref.Goroutine] != ref.Seq || ref.Seq >= s.end[ref.Goroutine] {
		return false
	}
	e := s.Event(ref)
	if e.Lamport >= s.until || e.timed && e.era > s.era || s.spent[ref.Goroutine] && protocol.IsInteraction(e.Kind) {
		return false
	}
	for _, cause := range s.causes(ref) {
		if cause != mate && !s.cut.Holds(cause) {
			return false
		}
	}
	return true
}

// take moves a goroutine by one event if it can.
func (s *stride) take(g uint32) bool {
	ref := Ref{g, s.cut[g]}
	if ref.Seq >= s.end[g] {
		return false
	}
	mate := s.Mate(ref)
	if !s.enabled(ref, mate) || mate != (Ref{}) && !s.enabled(mate, ref) {
		return false
	}
	for _, half := range []Ref{ref, mate} {
		if half != (Ref{}) {
			s.cut[half.Goroutine]++
			s.spent[half.Goroutine] = true
		}
	}
	return true
}

// finish moves the goroutines that mobile accepts as far as they may go.
func (s *stride) finish(mobile func(g uint32) bool) Cut {
	for moved := true; moved; {
		moved = false
		for g := range uint32(len(s.cut)) {
			for mobile(g) && s.take(g) {
				moved = true
			}
		}
	}
	return s.cut
}

func everyone(uint32) bool { return true }
func nobody(uint32) bool   { return false }

// Step is the distributed trace step: each goroutine that can does the operation
// that it stands at, and moves to its next interaction. A console's change is a step of its own.
func (t *Course) Step(from Cut) Cut {
	c := t.strideFrom(from, nobody).finish(everyone)
	if e := t.nextEdit(from); e != nil && slices.Equal(c, from) {
		return t.Close(from, e.after)
	}
	return c
}

// StepOthers takes up to count steps in which the goroutines that have yet to reach goal stay where they are.
func (t *Course) StepOthers(from, goal Cut, count int) Cut {
	c := from
	for range count {
		s := t.strideFrom(c, func(g uint32) bool { return from[g] < goal[g] })
		s.era = math.MaxUint32
		next := s.finish(func(g uint32) bool { return from[g] >= goal[g] })
		if slices.Equal(next, c) {
			break
		}
		c = next
	}
	return c
}

// StepOne moves one goroutine to its next interaction, and others as far as that needs.
func (t *Course) StepOne(from Cut, goroutine uint32) Cut {
	wanted := t.Start()
	wanted[goroutine] = from[goroutine] + 1
	return t.strideFrom(t.Close(from, wanted), everyone).finish(func(g uint32) bool { return g == goroutine })
}

// Back undoes the interactions that are latest in Lamport time, or a console's change.
func (t *Course) Back(from Cut) Cut {
	var latest uint32
	for g, count := range from {
		for _, e := range slices.Backward(t.lanes[g][:count]) {
			if protocol.IsInteraction(e.Kind) {
				latest = max(latest, e.Lamport)
				break
			}
		}
	}
	for _, e := range slices.Backward(t.edits) {
		if from.Includes(e.after) && latest <= e.end {
			return slices.Clone(e.before)
		}
	}
	if latest == 0 {
		return t.Start()
	}
	c := t.earlier(from, latest)
	for g, count := range c {
		if count > 0 && t.lanes[g][count-1].Kind == trace.Send && !c.Holds(t.Mate(Ref{uint32(g), count - 1})) {
			c[g]--
		}
	}
	s := t.strideFrom(c, everyone)
	return s.finish(func(g uint32) bool { return s.cut[g] < from[g] })
}
