package diagram

import (
	"maps"
	"math"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// laySteps places each node in logical time, one step after the latest of its causes.
//
// Three rules make the picture easier to read. An object's events keep their order, so that the
// arrows of a queue do not cross. All that follows a snapshot comes after all that precedes it, so that
// its cut is a straight line; with no snapshots, epochs take their place. And the waits that never ended share the last step.
func (x *Index) laySteps() {
	x.step = make([]int32, x.Len())
	ofObject := make([]int32, len(x.objects))
	levels := x.tags[TagSnapshot]
	if levels == nil {
		levels = x.tags[TagEpoch]
	}
	var floor, last int32
	var level uint32
	for _, n := range x.orderBy(levels) {
		if x.isWait(n) {
			continue
		}
		if levels != nil && levels[n] > level {
			floor, level = last+1, levels[n]
		}
		step := max(floor, ofObject[x.object[n]])
		for cause := range x.causes(n) {
			step = max(step, x.step[cause]+1)
		}
		x.step[n] = step
		if x.object[n] != 0 {
			ofObject[x.object[n]] = step
		}
		last = max(last, step)
	}
	for n := x.firstWait; int(n) < x.Len(); n++ {
		x.step[n] = last + 1
	}
}

func (x *Index) isWait(n Node) bool {
	return n >= x.firstWait
}

// orderBy returns the nodes sorted by their levels, or in their own order if some cause has a higher level than its effect.
// That happens between processes, which number their snapshots apart.
func (x *Index) orderBy(levels []uint32) []Node {
	order := make([]Node, x.Len())
	sortable := levels != nil
	for i := range order {
		order[i] = Node(i)
		if sortable {
			for cause := range x.causes(Node(i)) {
				sortable = sortable && levels[cause] <= levels[i]
			}
		}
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
	return slices.ContainsFunc(x.time, func(t int64) bool { return t != 0 })
}

// unboundedGap is the nanoseconds between events after which no time was recorded.
const unboundedGap = 200

// wallTimes places each node in nanoseconds since the first process began.
//
// A trace has times only around waits and at every so many events. The others are spread evenly between
// their causes and the next known time, but an event that ended another's wait is put right beside it.
// No effect comes before its cause, whatever the clocks of two machines say.
func (x *Index) wallTimes() []float64 {
	if x.wall != nil {
		return x.wall
	}
	origins := x.origins()
	recorded := func(n Node) float64 { return origins[x.Folds[x.Lanes[x.lane[n]].Fold].Process] + float64(x.time[n]) }
	x.wall = make([]float64, x.Len())
	bound, hops := x.wall, make([]int32, x.Len()) // the earliest known time that follows, and the events up to it
	for n := range bound {
		bound[n] = math.Inf(1)
	}
	for n := Node(x.Len() - 1); n >= 0; n-- {
		if x.time[n] != 0 {
			bound[n], hops[n] = recorded(n), 0
		}
		for cause := range x.causes(n) {
			limit, distance := bound[n], hops[n]+1
			if cause == x.previous[n] {
				limit -= float64(x.waited[n])
			} else if x.waited[n] > 0 && len(x.afterOf(n)) <= 1 && (cause == x.from[n] || x.from[n] == None) {
				distance = 0
			}
			if limit < bound[cause] {
				bound[cause], hops[cause] = limit, distance
			}
		}
	}
	var last float64
	for n := range Node(x.Len()) {
		var earliest float64
		if x.lane[n] >= 0 {
			earliest = recorded(n)
		}
		for cause := range x.causes(n) {
			earliest = max(earliest, x.wall[cause]+1)
		}
		switch from := x.from[n]; {
		case x.time[n] != 0, from != None && x.waited[from] > 0 && x.objects[x.object[n]].Capacity() == 0:
			x.wall[n] = earliest
		case math.IsInf(bound[n], 1):
			x.wall[n] = earliest + unboundedGap
		default:
			x.wall[n] = earliest + math.Floor(max(bound[n]-earliest-1, 0)/float64(hops[n]+1))
		}
		last = max(last, x.wall[n])
	}
	for n := x.firstWait; int(n) < x.Len(); n++ {
		x.wall[n] = last
	}
	return x.wall
}

// origins returns the nanoseconds from the first process's beginning to each one's.
func (x *Index) origins() []float64 {
	first := x.Run.Processes[0].Trace.Header.Started
	for _, p := range x.Run.Processes {
		if p.Trace.Header.Started.Before(first) {
			first = p.Trace.Header.Started
		}
	}
	origins := make([]float64, len(x.Run.Processes))
	for i, p := range x.Run.Processes {
		origins[i] = float64(p.Trace.Header.Started.Sub(first))
	}
	return origins
}

// isMessage reports whether the edge from cause to n carries a value, or the bytes of a connection.
func (x *Index) isMessage(cause, n Node) bool {
	return cause == x.from[n] || x.Shape(cause).key.kind == trace.NetWrite && x.Shape(n).key.kind == trace.NetRead
}

// isDrawn reports whether a diagram has an arrow for the edge from cause to n, which is not a message's.
// Those from a receive, which only say that a sender could go on, would double the arrows of every channel.
func (x *Index) isDrawn(cause, n Node) bool {
	return x.lane[cause] != x.lane[n] && x.Shapes[x.shape[cause]].key.kind != trace.Recv
}
