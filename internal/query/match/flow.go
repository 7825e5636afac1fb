package match

import (
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
	"github.com/ddgen/ddgen/logging/trace"
)

// A flow is a frontier in a run, which passes an event only after its sources.
//
// The sources of an event are the causes that told it something: the send of its
// message, the close, the go, the Dones. A cause that only let it go on is none:
// who had the lock before, or which receive made room, is an accident of the schedule.
type flow struct {
	events   *eventgraph.Graph
	marks    []mark  // by Node
	sleepers []int32 // by Node: the first link of those that wait for it, or 0
	links    []link
	spare    int32             // the first free link
	log      []eventgraph.Node // the events passed, in order
	actors   []*actor          // by Goroutine.Index; nil until one matters
	queue    []*actor
}

type mark uint8

const (
	passed    mark = 1 << iota
	accepting      // its goroutine's pattern could end here, in the step that took it
)

type link struct {
	actor *actor
	next  int32
}

// An actor is where the frontier stands in one goroutine.
type actor struct {
	member *member // nil if it has no part
	lane   []eventgraph.Node
	at     int32 // how many of them are passed
	taken  int32 // how many of those are watched

	awaits         eventgraph.Node // the source that it waits for
	hint           int             // where among its next event's causes that was
	queued, listed bool            // it is in the queue; in its class's ready

	// Of the latest attempt that it had a part in.
	attempt  int
	state    *automaton.State
	from, to int32 // what it has taken, as in a span
	far      *farthest
}

func newFlow(graph *eventgraph.Graph) *flow {
	size := graph.Len() + 1
	return &flow{
		events: graph, marks: make([]mark, size), sleepers: make([]int32, size), log: make([]eventgraph.Node, 0, size),
		actors: make([]*actor, len(graph.Run.Goroutines)),
	}
}

// reset puts the frontier before the first event.
func (f *flow) reset(members []*member) {
	clear(f.marks)
	clear(f.sleepers)
	clear(f.actors)
	f.links, f.spare, f.log, f.queue = append(f.links[:0], link{}), 0, f.log[:0], f.queue[:0]
	for _, m := range members {
		f.actors[m.Index] = &actor{member: m, lane: m.lane}
		f.enqueue(f.actors[m.Index])
	}
}

func (f *flow) actorOf(n eventgraph.Node) *actor {
	g := f.events.Goroutine(n)
	if f.actors[g.Index] == nil {
		f.actors[g.Index] = &actor{lane: f.events.Lane(g)}
		f.enqueue(f.actors[g.Index])
	}
	return f.actors[g.Index]
}

func (a *actor) letter(at int32) automaton.Letter {
	if a.member == nil {
		return automaton.Unwatched
	}
	return a.member.letters[at]
}

func (f *flow) enqueue(a *actor) {
	if !a.queued {
		a.queued, f.queue = true, append(f.queue, a)
	}
}

// sender returns the send whose value n is sure to have got, or None.
func (f *flow) sender(n eventgraph.Node) eventgraph.Node {
	if from := f.events.From(n); from != eventgraph.None && f.events.Label(n).Flags&trace.Unsure == 0 {
		return from
	}
	return eventgraph.None
}

// isSource judges one of the causes in [eventgraph.Graph.Synced].
func (f *flow) isSource(cause eventgraph.Node) bool {
	switch f.events.Label(cause).Kind {
	case trace.Recv, trace.Unlock, trace.RUnlock, trace.Store, trace.Put:
		return false
	}
	return true
}

// missing returns a source of a's next event that is not passed, or None, and how many causes it looked at.
func (f *flow) missing(a *actor) (_ eventgraph.Node, looked int) {
	n := a.lane[a.at]
	if from := f.sender(n); from != eventgraph.None && f.marks[from]&passed == 0 {
		return from, 1
	}
	causes := f.events.Synced(n)
	for i := range causes { // from the hint on, since a Wait may have a great many
		at := (a.hint + i) % len(causes)
		if f.marks[causes[at]]&passed == 0 && f.isSource(causes[at]) {
			a.hint = at
			return causes[at], i
		}
	}
	return eventgraph.None, len(causes)
}

func (f *flow) await(a *actor, source eventgraph.Node) {
	if a.awaits == source {
		return
	}
	f.actorOf(source)
	free := f.spare
	if free == 0 {
		free, f.links = int32(len(f.links)), append(f.links, link{})
	}
	f.spare, a.awaits = f.links[free].next, source
	f.links[free], f.sleepers[source] = link{a, f.sleepers[source]}, free
}

// pass moves a over its next event, and wakes those that waited for that.
func (f *flow) pass(a *actor, how mark) {
	n := a.lane[a.at]
	a.at, f.marks[n], f.log = a.at+1, how, append(f.log, n)
	for i := f.sleepers[n]; i != 0; i = f.sleepers[n] {
		l := &f.links[i]
		if l.actor.awaits == n {
			l.actor.awaits = eventgraph.None
			f.enqueue(l.actor)
		}
		f.sleepers[n], l.next, f.spare = l.next, f.spare, i
	}
}
