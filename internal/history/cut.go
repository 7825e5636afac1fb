package history

import "slices"

// A Cut is a global state of a run: how many events of each goroutine lie before it, by [Goroutine.Index].
// The counts include events that the trace has dropped, so an event lies before a cut if its Seq is below the count.
// A cut is consistent if it holds every cause of every event that it holds.
//
// A cut has a count for every goroutine of its run, except that nil may stand for [Run.Start] where a cut is only read.
type Cut []uint64

// Start returns a new cut that lies before the run's first event.
func (r *Run) Start() Cut { return make(Cut, len(r.Goroutines)) }

// End returns a new cut that lies after the run's last event.
func (r *Run) End() Cut {
	end := r.Start()
	for i, g := range r.Goroutines {
		end[i] = g.Events
	}
	return end
}

// Count returns how many events of g lie before the cut.
func (c Cut) Count(g *Goroutine) uint64 {
	if c == nil {
		return 0
	}
	return c[g.Index]
}

// Holds reports whether an event lies before the cut.
func (c Cut) Holds(event Ref) bool { return event.Seq < c.Count(event.Goroutine) }

// Events returns how many events lie before the cut.
func (c Cut) Events() (total uint64) {
	for _, count := range c {
		total += count
	}
	return total
}

// Includes reports whether every event before other lies before c.
func (c Cut) Includes(other Cut) bool {
	for i, count := range other {
		if count > 0 && (c == nil || count > c[i]) {
			return false
		}
	}
	return true
}

// Join returns a new cut that holds the events of either. It is consistent if both are. c must not be nil.
func (c Cut) Join(other Cut) Cut {
	joined := slices.Clone(c)
	for i, count := range other {
		joined[i] = max(joined[i], count)
	}
	return joined
}

// Meet returns a new cut that holds the events of both. It is consistent if both are. Neither may be nil.
func (c Cut) Meet(other Cut) Cut {
	met := slices.Clone(c)
	for i, count := range other {
		met[i] = min(met[i], count)
	}
	return met
}

// Goroutines returns those of run that have an event before the cut, in order of Index.
func (c Cut) Goroutines(run *Run) (begun []*Goroutine) {
	for i, count := range c {
		if count > 0 {
			begun = append(begun, run.Goroutines[i])
		}
	}
	return begun
}

// ByID returns the counts that are not zero by their goroutines' ids, as JSON output has them.
func (c Cut) ByID(run *Run) map[string]uint64 {
	counts := map[string]uint64{}
	for _, g := range c.Goroutines(run) {
		counts[g.ID()] = c[g.Index]
	}
	return counts
}
