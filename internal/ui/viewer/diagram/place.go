package diagram

import (
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// laySteps places each node in logical time, one step after the latest of its causes.
//
// Three rules make the picture easier to read. An object's events keep their order, so that the
// arrows of a queue do not cross. All that follows a snapshot comes after all that precedes it, so that
// its cut is a straight line; with no snapshots, epochs take their place. And the waits that never ended share the last step.
func (x *Index) laySteps() {
	x.step = make([]int32, len(x.shape))
	x.step[None] = -1 // until all are placed, so that a node without causes takes step 0
	steps := eventgraph.NewSweep(x.Graph, x.step)
	ofObject := make([]int32, len(x.objects))
	levels := x.tags[TagSnapshot]
	if levels == nil {
		levels = x.tags[TagEpoch]
	}
	var floor, last int32
	var level uint32
	for _, n := range x.orderBy(levels) {
		if levels != nil && levels[n] > level {
			floor, level = last+1, levels[n]
		}
		step := max(floor, ofObject[x.object[n]], steps.MaxOfCauses(n)+1)
		if x.Barrier(n) != None { // it has no arrows, and an empty step shows it
			step = max(step, floor+1, steps.MaxOfAfter(n)+2)
		}
		x.step[n] = step
		if x.object[n] != 0 {
			ofObject[x.object[n]] = step
		}
		last = max(last, step)
	}
	x.step[None] = 0
	for n := x.events.Len() + 1; n <= x.Len(); n++ {
		x.step[n] = last + 1
	}
}

// orderBy returns the events sorted by their levels, or in their own order if some cause has a higher level than its effect.
// That happens between processes, which number their snapshots apart.
func (x *Index) orderBy(levels []uint32) []Node {
	order := make([]Node, x.events.Len())
	sweep, sortable := eventgraph.NewSweep(x.Graph, levels), levels != nil
	for i := range order {
		order[i] = Node(i + 1)
		sortable = sortable && sweep.MaxOfCauses(order[i]) <= levels[order[i]]
	}
	if !sortable {
		return order
	}
	byLevel := map[uint32][]Node{}
	for _, n := range order {
		byLevel[levels[n]] = append(byLevel[levels[n]], n)
	}
	order = order[:0]
	for _, level := range slices.Sorted(maps.Keys(byLevel)) {
		order = append(order, byLevel[level]...)
	}
	return order
}

// HasWallTime reports whether any event has a recorded time.
func (x *Index) HasWallTime() bool {
	for n := Node(1); int(n) <= x.Len(); n++ {
		if x.Recorded(n) != 0 {
			return true
		}
	}
	return false
}

// wallTimes places each node in nanoseconds since the first process began. The waits that never ended share the last place.
func (x *Index) wallTimes() []float64 {
	if x.wall != nil {
		return x.wall
	}
	timeline := eventgraph.NewTimeline(x.Graph)
	x.wall = make([]float64, len(x.shape))
	for n := range Node(len(x.wall)) {
		x.wall[n] = float64(timeline.Time(n))
		if x.isWait(n) {
			x.wall[n] = float64(timeline.End())
		}
	}
	return x.wall
}
