// Package cuts names the global states of a run.
//
// [Resolve] turns a name into a consistent [history.Cut], [Save] gives a name to one,
// and [Check] says whether any cut is consistent.
package cuts

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// Check returns an error that names an edge into c if that is not consistent. It takes one walk, up to the cut's last event.
func Check(run *history.Run, c history.Cut) error {
	begun := c.Goroutines(run)
	for _, g := range begun {
		if c.Count(g) > g.Events {
			return fmt.Errorf("the cut takes %d events of %s, which has only %d", c.Count(g), g.ID(), g.Events)
		}
	}
	unfinished := len(begun)
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil || unfinished == 0 {
			return err
		}
		if !c.Holds(e.Ref) {
			continue
		}
		if cause := missingCause(c, e); cause.Exists() {
			return fmt.Errorf("the cut is not consistent: it holds the %s %s, but not its cause, the %s %s", e.Kind, e.ID(), cause.Kind, cause.ID())
		}
		if e.Seq+1 == c.Count(e.Goroutine) {
			unfinished--
		}
	}
	return nil
}

// missingCause returns a cause of e that lies beyond c, or none.
func missingCause(c history.Cut, e *history.Event) history.Ref {
	if e.From.Exists() && !c.Holds(e.From) {
		return e.From
	}
	for _, cause := range e.After {
		if !c.Holds(cause) {
			return cause
		}
	}
	return history.Ref{}
}

// Replayable returns the cut nearest to a consistent c at which a replay can stand still.
//
// The two halves of an unbuffered message are one step, so a send whose receive
// lies beyond c is left out, and its goroutine stands at it. A replay also keeps
// the recorded order of each object's events, even of concurrent ones, so the
// earlier events of each object are taken in, with their causes.
func Replayable(run *history.Run, c history.Cut) (history.Cut, error) {
	earlier, latest := []eventgraph.Node{eventgraph.None}, map[history.Object]eventgraph.Node{}
	graph, err := eventgraph.Load(run, func(n eventgraph.Node, e *history.Event) {
		earlier = append(earlier, latest[e.Object])
		if e.State != nil && e.State.Final() {
			delete(latest, e.Object)
		} else if e.Object.Exists() {
			latest[e.Object] = n
		}
	})
	if err != nil {
		return nil, err
	}
	seeds := graph.Frontier(c)
	for i, n := range seeds {
		if !graph.Holds(c, graph.Handoff(n)) {
			seeds[i] = graph.Previous(n)
		}
	}
	return graph.Extend(run.Start(), seeds, func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
		return append(graph.Causes(list, n), earlier[n], graph.Handoff(n))
	}), nil
}
