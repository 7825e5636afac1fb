// Package history reads a run as events and the edges between them. Every command that reads a run starts here.
//
// [Open] reads a run once, to learn its processes, goroutines and objects and
// to give them ids that hold from run to run. A [Walk] then streams the events,
// each with the edges that lead to it:
//
//	walk := run.Walk(history.Options{})
//	for event, err := range walk.Events() {
//		// event.From, event.After, event.State
//	}
//	// walk.EndState(goroutine), walk.State(object), walk.Held()
//
// An event is not kept once no later one can name it. Memory therefore follows
// the number of goroutines and objects, not of events, and a question that needs
// hindsight takes a second walk, or package eventgraph. A [Cut] is a global state between events.
//
// Most events of a real program are in libraries. Reports leave out those that are not [Event.IsShown]; fold.go has the rules.
//
// The records are not trusted. Where one names a cause that the trace does not
// hold, the event has no such edge and is marked Lost.
//
// A Run and all that it leads to must be used by one goroutine at a time.
package history
