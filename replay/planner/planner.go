// Package planner finds the least that must be executed to replay a part of a recording,
// given its checkpoints and logged messages. Start with [NewPlanner] and [Planner.Plan].
//
// It runs in the ddgen command. Programs do not link it, and get only its answer, a route.
package planner

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A Planner works out how little of a recording must be executed to replay a part of it.
//
// It cuts each goroutine into segments at its birth, at the first heads of its
// loops and at its checkpoints, and closes the set of those that are needed:
//
//   - A segment that begins at a checkpoint needs an earlier head of the same loop. Any other needs its predecessor.
//   - A birth needs its go statement, and a goroutine that is started runs to its end.
//   - A receive needs its send, unless the log or the index has the message.
//   - A message through which memory is shared needs both of its ends.
//   - So does a message that a library sends or receives.
//   - An event on a lock or on another object needs those whose effect it may see, unless it is in a library that is vouched for.
//
// It keeps about 50 bytes for each event.
type Planner struct {
	file       *trace.File
	graph      *eventgraph.Trace
	goroutines []goroutine // as the graph indexes them, which is by increasing number

	// links has, by node, a send's receive, the other half of a lock's use, and any other event's cause.
	links    []node
	children map[node]int  // the goroutine that each go statement started
	zeros    map[int][]int // by wait group; see findZeros
	// libraryLabels has each label of an event in a library.
	libraryLabels []*eventgraph.Label
}

// NewPlanner reads a whole trace.
func NewPlanner(file *trace.File) (*Planner, error) {
	notes := newNoteReader(file.KeptGoroutines())
	graph, err := eventgraph.ReadTrace(file, notes.observe)
	if err != nil {
		return nil, err
	}
	if len(notes.goroutines) == 0 || notes.goroutines[0].number != 1 {
		return nil, errors.New("the trace has no main goroutine")
	}
	p := &Planner{file: file, graph: graph, goroutines: notes.goroutines, children: map[node]int{}, zeros: map[int][]int{}}
	for i := range p.goroutines {
		p.finishSegments(i)
	}
	p.link(notes.deltas)
	return p, nil
}

// A Goal is the part of a recording that is to be replayed.
type Goal struct {
	// Epoch asks for the events from that epoch on.
	Epoch uint64
	// Cut, if not nil, asks instead for each goroutine's events from that count on. It must be a cut at
	// which a replay can stand still. The goroutines and the buffers are then as they were at it.
	Cut map[uint64]uint64
	// Only, if not 0, asks for the events of that goroutine alone.
	Only uint64
	// Pure, if not nil, reports whether calls into a package may be taken to change nothing but their arguments.
	Pure func(importPath string) bool
	// Distrusted are loops that are not to be restored.
	Distrusted []trace.SiteID
	// Edited says that another build is to run, to which the states in the trace may not apply.
	Edited bool
}

// A Plan is a planner's answer.
type Plan struct {
	// Route is what the ddgen command hands to the program. Its content may change from release to release.
	Route *checkpoint.Route
	// Intervals counts those that are executed, wholly or in part, and AllIntervals those of the recording.
	// An interval runs from a goroutine's birth or checkpoint to its next checkpoint or end.
	Intervals, AllIntervals int
	// Events counts those that are executed, and Wanted those of them that the goal asks for.
	Events, Wanted uint64
	// WantsIndex says that it was planned without an index, and that state or messages which one would hold were missed.
	WantsIndex bool
	// Unguarded says that [Goal.Only] gets messages outside the loops whose memory is known, so that it may miss what their senders wrote.
	Unguarded bool
	Restored  []uint32 // the sites of the loops that are
	Setbacks  []Setback
	// Unfollowed are the packages whose locks and the like the replay is to leave to themselves.
	Unfollowed []string
	// Stopped counts the libraries' goroutines that do not run, since the trace has dropped some of their events.
	Stopped int
}

// A Setback is why a goroutine is replayed from further back than its latest checkpoint.
type Setback struct {
	Goroutine uint64
	Loop      uint32 // the site of the loop that cannot be restored, or 0 if the reason is another
	Reason    string
	Other     uint64 // the goroutine whose name follows the reason, or 0
	Doubt     string // the package that [Goal.Pure] could vouch for, if that is all that is amiss
}

// ErrDropped says that a replay needs events which the trace dropped to keep to its size.
var ErrDropped = errors.New("the replay needs events of epochs that were dropped")

// Plan returns the route to a goal. Only the ddgen command has an index; with nil, the trace alone is used.
func (p *Planner) Plan(goal Goal, index *checkpoint.Index) (*Plan, error) {
	c := p.newClosure(goal, index)
	c.wantFrom(goal.Epoch)
	if !c.whole() {
		c.needPackageState()
	}
	c.close()
	if c.err != nil {
		return nil, c.err
	}
	plan := &Plan{Route: c.route(), Events: c.events, Wanted: c.wanted, WantsIndex: c.wouldIndex(), Setbacks: c.allSetbacks()}
	plan.Unguarded, plan.Restored = c.unguarded, c.restored
	plan.Unfollowed = c.unfollowed
	for i, g := range p.goroutines {
		if g.isCutOff() && c.progress[i].upTo == nil && !p.ended(&g) {
			plan.Stopped++
		}
		counted := false
		for k, b := range g.borders {
			if b.role == birth || b.role == checkpointed {
				plan.AllIntervals, counted = plan.AllIntervals+1, false
			}
			if c.progress[i].needs(k) && !counted && (c.progress[i].upTo[k] > b.at || b.role == checkpointed) {
				plan.Intervals, counted = plan.Intervals+1, true
			}
		}
	}
	return plan, nil
}

// A Worst is the most that a replay from any epoch must execute of earlier ones.
type Worst struct {
	Epoch, Events uint64
	// Earliest is the first epoch from which the trace can be replayed, or its count of epochs if there is none.
	Earliest   uint64
	WantsIndex bool
	Setbacks   []Setback
}

// Worst plans a replay from each epoch, whichever the goal has. index is as for [Planner.Plan].
func (p *Planner) Worst(goal Goal, index *checkpoint.Index) Worst {
	c, worst := p.newClosure(goal, index), Worst{Earliest: p.file.Epochs()}
	// What one epoch needs, every earlier one does too. Only one with a checkpoint can need less than that before it.
	epochs := []uint64{p.file.Horizon, p.file.Epochs() - 1}
	for _, g := range p.goroutines {
		for _, b := range g.borders {
			epochs = append(epochs, max(b.moment.Epoch, p.file.Horizon), min(max(b.moment.Epoch, p.file.Horizon)+1, p.file.Epochs()-1))
		}
	}
	slices.Sort(epochs)
	for _, epoch := range slices.Backward(slices.Compact(epochs)) {
		c.wantFrom(epoch)
		c.close()
		if c.err != nil {
			break
		}
		worst.Earliest = epoch
		if c.events-c.wanted > worst.Events {
			worst.Epoch, worst.Events = epoch, c.events-c.wanted
		}
		worst.WantsIndex = worst.WantsIndex || c.wouldIndex()
	}
	worst.Setbacks = c.allSetbacks()
	return worst
}

// wouldIndex reports whether an index is worth a whole replay. For unlogged messages alone it is
// only if they lead further back than the few epochs that they do under the epoch rule.
func (c *closure) wouldIndex() bool {
	return c.wantsIndex || c.index == nil && c.missedMessages && c.isCostly(c.events-c.wanted)
}

// isCostly reports whether so many events are more than a few epochs have.
func (c *closure) isCostly(events uint64) bool {
	const few = 4
	return events > few*uint64(c.graph.Len())/c.file.Epochs()
}

// withoutCheckpoints returns the user's goroutines that have none and run before the goal, busiest first, if that is costly.
func (c *closure) withoutCheckpoints() (setbacks []Setback) {
	var early []int
	var events uint64
	for i, g := range c.goroutines {
		if p := &c.progress[i]; !g.library && len(g.borders) == 1 && len(g.refused) == 0 && p.needs(0) && p.wantFrom > 0 && c.whole() {
			early, events = append(early, i), events+uint64(p.wantFrom)
		}
	}
	if !c.isCostly(events) {
		return nil
	}
	slices.SortStableFunc(early, func(a, b int) int { return cmp.Compare(c.progress[b].wantFrom, c.progress[a].wantFrom) })
	for _, i := range early {
		setbacks = append(setbacks, Setback{Goroutine: c.goroutines[i].number, Reason: "it took no checkpoint, so it runs from its birth"})
	}
	return setbacks
}

// allSetbacks adds the loops that the rewriter refused, in the goroutines that run.
func (c *closure) allSetbacks() []Setback {
	all := slices.Clone(c.setbacks)
	for i, g := range c.goroutines {
		for _, site := range g.refused {
			if c.progress[i].upTo != nil {
				all = append(all, Setback{Goroutine: g.number, Loop: site, Reason: c.loopAt(site).Refusal})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Setback) int { return cmp.Compare(a.Goroutine, b.Goroutine) })
	return append(all, c.withoutCheckpoints()...)
}
