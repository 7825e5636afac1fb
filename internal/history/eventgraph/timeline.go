package eventgraph

import (
	"math"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/history"
)

// A Timeline is a graph with a time for every event.
//
// A trace has the time only where a goroutine blocks or wakes, and at every so many events.
// An event that ended another's wait happened just before that one woke, and so is put right beside it.
// The others are spread evenly between the known times before and after them in causal order.
// Every event is later than its causes, whatever the clocks of two machines say.
type Timeline struct {
	*Graph
	Began time.Time // when the run's first process did

	offsets map[*history.Process]time.Duration // from Began to each one's beginning
	times   []time.Duration                    // by Node
	gaps    []uint32                           // by Node, while times holds ceilings
	end     time.Duration
}

// End returns the time of the latest event.
func (t *Timeline) End() time.Duration { return t.end }

// Time returns when an event happened, counted from Began.
func (t *Timeline) Time(n Node) time.Duration { return t.times[n] }

// IsRecorded reports whether the event's time is from the trace, rather than an estimate.
func (t *Timeline) IsRecorded(n Node) bool { return t.Recorded(n) > 0 }

// Since converts a time since a process began to one since Began.
func (t *Timeline) Since(p *history.Process, recorded time.Duration) time.Duration {
	return t.offsets[p] + min(recorded, farthest)
}

const (
	unbounded = time.Duration(math.MaxInt64)
	// farthest bounds what a damaged trace can claim, so that sums cannot overflow.
	farthest = unbounded / 4
	// pace is the time given to an event that nothing recorded follows.
	pace = 200 * time.Nanosecond
	// closest is the least time from a cause to its effect. It leaves each event room to be drawn.
	closest = 2 * time.Nanosecond
)

// LoadTimeline loads a run's graph and estimates its times.
func LoadTimeline(run *history.Run) (*Timeline, error) {
	graph, err := Load(run, nil, Times)
	if err != nil {
		return nil, err
	}
	return NewTimeline(graph), nil
}

// NewTimeline estimates the times of a graph that keeps [Times]. It takes 8 bytes an event, and 4 more meanwhile.
func NewTimeline(graph *Graph) *Timeline {
	processes := graph.Run.Processes
	first := slices.MinFunc(processes, func(a, b *history.Process) int { return a.Trace.Header.Started.Compare(b.Trace.Header.Started) })
	t := &Timeline{Graph: graph, Began: first.Trace.Header.Started, offsets: map[*history.Process]time.Duration{}}
	for _, p := range processes {
		t.offsets[p] = min(p.Trace.Header.Started.Sub(t.Began), farthest)
	}
	// The ceilings are needed only until each event has its time, which then takes their place.
	t.findCeilings()
	t.spread()
	t.gaps = nil
	return t
}

// A ceiling is a time that an event is known to come before. The room up to
// that time is shared by the event and so many gaps after it; with none, it lies right there.
type ceiling struct {
	time time.Duration
	gaps uint32
}

// isBelow reports whether c is the tighter bound: it is earlier, or as early with more events to fit in.
func (c ceiling) isBelow(other ceiling) bool {
	return c.time < other.time || c.time == other.time && c.gaps > other.gaps
}

// ceilingOf returns the ceiling of n. Its two halves lie apart to save the padding.
func (t *Timeline) ceilingOf(n Node) ceiling { return ceiling{t.times[n], t.gaps[n]} }

func (t *Timeline) lower(n Node, to ceiling) {
	if to.isBelow(t.ceilingOf(n)) {
		t.times[n], t.gaps[n] = to.time, to.gaps
	}
}

// findCeilings passes each known time back to the events before it.
func (t *Timeline) findCeilings() {
	t.times, t.gaps = slices.Repeat([]time.Duration{unbounded}, len(t.nodes)), make([]uint32, len(t.nodes))
	for _, g := range t.Run.Goroutines {
		if g.Block != nil && g.Block.Time > 0 {
			t.lower(t.Node(g, g.Events-1), ceiling{t.Since(g.Process, g.Block.Time), 1})
		}
	}
	barriers := map[Node]ceiling{} // the lowest among each one's waiters so far
	for n := Node(t.Len()); n > None; n-- {
		own := ceiling{t.times[n], t.gaps[n] + 1}
		if t.IsRecorded(n) {
			own = ceiling{t.Since(t.Goroutine(n).Process, t.Recorded(n)), 1}
		}
		from, after, waited := t.From(n), t.After(n), min(t.Waited(n), t.Recorded(n), farthest)
		t.lower(t.Previous(n), ceiling{own.time - waited, own.gaps})
		// Of several causes, the trace does not say which ended the wait.
		waker := ceiling{own.time, 0}
		if waited == 0 || len(after) > 1 {
			waker = own
		}
		t.lower(from, waker)
		if from == None {
			own = waker
		}
		if barrier := t.Barrier(n); barrier != None {
			if lowest, known := barriers[barrier]; known && lowest.isBelow(own) {
				own = lowest
			}
			barriers[barrier] = own
			if n != barrier { // the first waiter comes last, and passes it on for all
				continue
			}
		}
		for _, cause := range after {
			t.lower(cause, own)
		}
	}
}

// spread replaces each ceiling in t.times with the event's time: an even share of the room between its causes and that ceiling.
func (t *Timeline) spread() {
	t.times[None] = 0
	sweep := NewSweep(t.Graph, t.times)
	for n := Node(1); int(n) <= t.Len(); n++ {
		known := t.Since(t.Goroutine(n).Process, t.Recorded(n)) // or else the beginning of its process
		floor := sweep.MaxOfCauses(n)
		if !t.IsRecorded(n) {
			floor = max(floor, known)
		}
		switch from, limit := t.From(n), t.times[n]; {
		case t.IsRecorded(n):
			t.times[n] = max(floor+closest, known)
		case from != None && t.Handoff(from) == n && t.Waited(from) > 0: // it ended the wait of its sender
			t.times[n] = floor + closest
		case limit == unbounded:
			t.times[n] = floor + pace
		default:
			share := (limit - floor) / time.Duration(t.gaps[n]+1)
			t.times[n] = max(min(floor+share, limit-closest), floor+closest)
		}
		t.end = max(t.end, t.times[n])
	}
}
