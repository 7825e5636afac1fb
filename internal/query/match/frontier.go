package match

import (
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
	"github.com/ddgen/ddgen/logging/trace"
)

// A frontier is a cut of a run that moves. It passes an event only after its sources.
//
// The sources of an event are the causes that told it something: the send of its
// message, the close, the go, the Dones. A cause that only let it go on is none:
// who had the lock before, or which receive made room, is an accident of the schedule.
// Nor is anything a source, or has one, in a library that the model does not see.
type frontier struct {
	graph   *eventgraph.Graph
	counted []bool  // by label; see [scope.ordering]
	marks   []mark  // by Node
	waiters []int32 // by Node: the first link of those that wait for it, or 0
	links   []link
	spare   int32             // the first free link
	log     []eventgraph.Node // the events passed, in order
	cursors []*cursor         // by Goroutine.Index; nil until one matters
	queue   []*cursor
}

// A mark is what the frontier knows of one event.
type mark uint8

const (
	passed    mark = 1 << iota
	accepting      // its goroutine's pattern could end here, in the step that took it
)

// A link is an element of the list of cursors that wait for an event.
type link struct {
	cursor *cursor
	next   int32
}

// A cursor is where the frontier stands in one goroutine.
type cursor struct {
	goroutine *goroutine // nil if it has no part
	events    []eventgraph.Node
	at        int32 // how many of them are passed
	taken     int32 // how many of those are watched

	awaits         eventgraph.Node // the source that it waits for
	hint           int             // where among its next event's causes that was
	queued, listed bool            // whether it is in the frontier's queue, and in its class's ready list

	// Of the latest attempt that it had a part in.
	attempt  int
	state    *automaton.State
	from, to int32 // what it has taken, as in a span
	far      *farthest
}

func newFrontier(graph *eventgraph.Graph) *frontier {
	size := graph.Len() + 1
	return &frontier{
		graph: graph, marks: make([]mark, size), waiters: make([]int32, size), log: make([]eventgraph.Node, 0, size),
		cursors: make([]*cursor, len(graph.Run.Goroutines)),
	}
}

// reset puts the frontier before the first event.
func (f *frontier) reset(goroutines []*goroutine, counted []bool) {
	f.counted = counted
	clear(f.marks)
	clear(f.waiters)
	clear(f.cursors)
	f.links, f.spare, f.log, f.queue = append(f.links[:0], link{}), 0, f.log[:0], f.queue[:0]
	for _, m := range goroutines {
		f.cursors[m.Index] = &cursor{goroutine: m, events: m.events}
		f.enqueue(f.cursors[m.Index])
	}
}

func (f *frontier) cursorOf(n eventgraph.Node) *cursor {
	g := f.graph.Goroutine(n)
	if f.cursors[g.Index] == nil {
		f.cursors[g.Index] = &cursor{events: f.graph.Events(g.Index)}
		f.enqueue(f.cursors[g.Index])
	}
	return f.cursors[g.Index]
}

func (a *cursor) symbol(at int32) automaton.Symbol {
	if a.goroutine == nil {
		return automaton.Unwatched
	}
	return a.goroutine.symbols[at]
}

func (f *frontier) enqueue(a *cursor) {
	if !a.queued {
		a.queued, f.queue = true, append(f.queue, a)
	}
}

// sender returns the send whose value n is sure to have got, or None.
func (f *frontier) sender(n eventgraph.Node) eventgraph.Node {
	if from := f.graph.From(n); from != eventgraph.None && f.graph.Label(n).Flags&trace.Unsure == 0 && f.counts(n) && f.counts(from) {
		return from
	}
	return eventgraph.None
}

func (f *frontier) counts(n eventgraph.Node) bool { return f.counted[f.graph.LabelNumber(n)] }

// synced is [eventgraph.Graph.Synced], for an event whose edges count.
func (f *frontier) synced(n eventgraph.Node) []eventgraph.Node {
	if !f.counts(n) {
		return nil
	}
	return f.graph.Synced(n)
}

// isSource judges one of the causes that synced returns.
func (f *frontier) isSource(cause eventgraph.Node) bool {
	switch f.graph.Label(cause).Kind {
	case trace.Recv, trace.Unlock, trace.RUnlock, trace.Store, trace.Put:
		return false
	}
	return f.counts(cause)
}

// missing returns a source of a's next event that is not passed, or None, and how many causes it looked at.
func (f *frontier) missing(a *cursor) (_ eventgraph.Node, looked int) {
	n := a.events[a.at]
	if from := f.sender(n); from != eventgraph.None && f.marks[from]&passed == 0 {
		return from, 1
	}
	causes := f.synced(n)
	for i := range causes { // from the hint on, since a Wait may have a great many
		at := (a.hint + i) % len(causes)
		if f.marks[causes[at]]&passed == 0 && f.isSource(causes[at]) {
			a.hint = at
			return causes[at], i
		}
	}
	return eventgraph.None, len(causes)
}

func (f *frontier) await(a *cursor, source eventgraph.Node) {
	if a.awaits == source {
		return
	}
	f.cursorOf(source)
	free := f.spare
	if free == 0 {
		free, f.links = int32(len(f.links)), append(f.links, link{})
	}
	f.spare, a.awaits = f.links[free].next, source
	f.links[free], f.waiters[source] = link{a, f.waiters[source]}, free
}

// pass moves a over its next event, and wakes those that waited for that.
func (f *frontier) pass(a *cursor, how mark) {
	n := a.events[a.at]
	a.at, f.marks[n], f.log = a.at+1, how, append(f.log, n)
	for i := f.waiters[n]; i != 0; i = f.waiters[n] {
		l := &f.links[i]
		if l.cursor.awaits == n {
			l.cursor.awaits = eventgraph.None
			f.enqueue(l.cursor)
		}
		f.waiters[n], l.next, f.spare = l.next, f.spare, i
	}
}
