package eventgraph

import (
	"math"
	"time"

	"github.com/ddgen/ddgen/internal/history"
)

// A Timeline is a graph with a time for every event.
//
// A trace has the time only where a goroutine blocks or wakes, and at every so
// many events. The others are spread evenly between the recorded times before
// and after them in causal order. Every event is later than its causes.
type Timeline struct {
	*Graph
	Began time.Time // when the run's first process did

	times []time.Duration // by Node
	exact []bool
	end   time.Duration
}

// End returns the time of the latest event.
func (t *Timeline) End() time.Duration { return t.end }

// Time returns when an event happened, counted from Began.
func (t *Timeline) Time(n Node) time.Duration { return t.times[n] }

// IsRecorded reports whether the event's time is from the trace, rather than an estimate.
func (t *Timeline) IsRecorded(n Node) bool { return t.exact[n] }

const (
	unbounded = time.Duration(math.MaxInt64)
	// farthest bounds what a damaged trace can claim, so that sums cannot overflow.
	farthest = unbounded / 4
	// pace is the time given to an event that nothing recorded follows.
	pace = 200 * time.Nanosecond
	// closest is the least time from a cause to its effect. It leaves each event room to be drawn.
	closest = 2 * time.Nanosecond
)

// A ceiling is a time that an event is known to come before, with so many events from it up to that time.
type ceiling struct {
	time   time.Duration
	events uint32
}

// LoadTimeline is [Load] for a Timeline, which takes 9 more bytes an event, and 16 more while it is made.
func LoadTimeline(run *history.Run, observe func(Node, *history.Event)) (*Timeline, error) {
	size := ExpectedLen(run) + 1
	t := &Timeline{Began: run.Processes[0].Trace.Header.Started, times: make([]time.Duration, 1, size), exact: make([]bool, 1, size)}
	for _, p := range run.Processes {
		if started := p.Trace.Header.Started; started.Before(t.Began) {
			t.Began = started
		}
	}
	offsets := map[*history.Process]time.Duration{}
	for _, p := range run.Processes {
		offsets[p] = min(p.Trace.Header.Started.Sub(t.Began), farthest)
	}
	ceilings, latest := make([]ceiling, 1, size), make([]Node, len(run.Goroutines))
	var err error
	t.Graph, err = Load(run, func(n Node, e *history.Event) {
		g, recorded := e.Goroutine, min(max(e.Time, 0), farthest)
		at, previous := offsets[g.Process]+recorded, latest[g.Index]
		t.times, t.exact, ceilings = append(t.times, at), append(t.exact, recorded > 0), append(ceilings, ceiling{unbounded, 1})
		latest[g.Index] = n
		if e.Waited > 0 && previous != None {
			ceilings[previous].time = at - min(e.Waited, recorded)
		}
		if e.Seq+1 == g.Events && g.Block != nil && g.Block.Time > 0 {
			ceilings[n].time = offsets[g.Process] + min(g.Block.Time, farthest)
		}
		if observe != nil {
			observe(n, e)
		}
	})
	if err != nil {
		return nil, err
	}
	t.lower(ceilings)
	t.spread(ceilings)
	return t, nil
}

// lower passes each event's ceiling on to its causes.
func (t *Timeline) lower(ceilings []ceiling) {
	var causes []Node
	for n := Node(t.Len()); n > None; n-- {
		own := ceiling{ceilings[n].time, ceilings[n].events + 1}
		if t.exact[n] {
			own = ceiling{t.times[n], 1}
		}
		causes = t.Causes(causes[:0], n)
		for _, cause := range causes {
			if c := &ceilings[cause]; own.time < c.time || own.time == c.time && own.events > c.events {
				*c = own
			}
		}
	}
}

// spread gives each event that has no time an even share of the room below its ceiling.
func (t *Timeline) spread(ceilings []ceiling) {
	var causes []Node
	for n := Node(1); int(n) <= t.Len(); n++ {
		floor := t.times[n] // its process's start, or its recorded time
		if t.exact[n] {
			floor -= closest
		}
		causes = t.Causes(causes[:0], n)
		for _, cause := range causes {
			floor = max(floor, t.times[cause])
		}
		step := closest
		if c := ceilings[n]; !t.exact[n] && c.time == unbounded {
			step = pace
		} else if !t.exact[n] {
			step = max((c.time-floor)/time.Duration(c.events+1), closest)
		}
		t.times[n] = floor + step
		t.end = max(t.end, t.times[n])
	}
}
