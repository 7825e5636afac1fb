// Package cuts names the global states of a run.
//
// A cut takes some first events of each goroutine. It is consistent if it holds
// every cause of every event that it holds. [Resolve] turns a name into a
// consistent cut, and [Save] gives a name to one.
package cuts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Cut says how many events of each goroutine lie before it. An absent goroutine has none.
type Cut map[*history.Goroutine]uint64

// Holds reports whether an event lies before the cut.
func (c Cut) Holds(event history.Ref) bool { return event.Seq < c[event.Goroutine] }

// Events returns how many events lie before the cut.
func (c Cut) Events() (total uint64) {
	for _, count := range c {
		total += count
	}
	return total
}

// Goroutines returns those with an event before the cut, in order of Index.
func (c Cut) Goroutines() []*history.Goroutine {
	all := slices.DeleteFunc(slices.Collect(maps.Keys(c)), func(g *history.Goroutine) bool { return c[g] == 0 })
	slices.SortFunc(all, func(a, b *history.Goroutine) int { return cmp.Compare(a.Index, b.Index) })
	return all
}

// ByID returns the counts that are not zero by their goroutines' ids, as JSON output has them.
func (c Cut) ByID() map[string]uint64 {
	counts := make(map[string]uint64, len(c))
	for g, count := range c {
		if count > 0 {
			counts[g.ID()] = count
		}
	}
	return counts
}

// An Inconsistency is an edge that leads into a cut from beyond it.
type Inconsistency struct{ Cause, Effect history.Ref }

func (i *Inconsistency) Error() string {
	return fmt.Sprintf("the cut is not consistent: it holds the %s %s, but not its cause, the %s %s",
		i.Effect.Kind, i.Effect.ID(), i.Cause.Kind, i.Cause.ID())
}

// Check returns an [*Inconsistency] if c is not consistent. It takes one walk, up to the cut's last event.
func Check(run *history.Run, c Cut) error {
	unfinished := 0
	for _, g := range c.Goroutines() {
		unfinished++
		if c[g] > g.Events {
			return fmt.Errorf("the cut takes %d events of %s, which has only %d", c[g], g.ID(), g.Events)
		}
	}
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil || unfinished == 0 {
			return err
		}
		if !c.Holds(e.Ref) {
			continue
		}
		if cause := c.missingCause(e); cause.Exists() {
			return &Inconsistency{cause, e.Ref}
		}
		if e.Seq+1 == c[e.Goroutine] {
			unfinished--
		}
	}
	return nil
}

// missingCause returns a cause of e that lies beyond c, or none.
func (c Cut) missingCause(e *history.Event) history.Ref {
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

// ResetLine returns all that happens before an event, without the event.
// Each goroutine's last event in it is that goroutine's latest to precede the event.
func ResetLine(graph *eventgraph.Graph, event eventgraph.Node) Cut {
	return graph.Past(graph.Causes(nil, event), nil)
}

// Close returns the least consistent cut that holds all of c.
func Close(graph *eventgraph.Graph, c Cut) Cut { return graph.Past(c.Frontier(graph), nil) }

// Frontier returns the last event of each goroutine before the cut, of those that the trace holds, in order.
func (c Cut) Frontier(graph *eventgraph.Graph) (last []eventgraph.Node) {
	for g, count := range c {
		lane := graph.Lane(g)
		held, _ := slices.BinarySearchFunc(lane, count, func(n eventgraph.Node, seq uint64) int { return cmp.Compare(graph.Seq(n), seq) })
		if held > 0 {
			last = append(last, lane[held-1])
		}
	}
	slices.Sort(last)
	return last
}

// Replayable returns the cut nearest to a consistent c at which a replay can stand still.
//
// The two halves of an unbuffered message are one step, so a send whose receive
// lies beyond c is left out, and its goroutine stands at it. A replay also keeps
// the recorded order of each object's events, even of concurrent ones, so the
// earlier events of each object are taken in, with their causes.
func Replayable(run *history.Run, c Cut) (Cut, error) {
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
	otherHalf := func(n eventgraph.Node) eventgraph.Node {
		if graph.Label(n).Flags&trace.Direct != 0 && graph.Mate(n) > n {
			return graph.Mate(n)
		}
		return eventgraph.None
	}
	var seeds []eventgraph.Node
	for _, n := range c.Frontier(graph) {
		if half := otherHalf(n); half != eventgraph.None && !c.Holds(graph.Ref(half)) {
			n = graph.Previous(n)
		}
		if n != eventgraph.None {
			seeds = append(seeds, n)
		}
	}
	return graph.Past(seeds, func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
		for _, needed := range [...]eventgraph.Node{earlier[n], otherHalf(n)} {
			if needed != eventgraph.None {
				list = append(list, needed)
			}
		}
		return list
	}), nil
}
