// Package flow abstracts a run to who sends what to whom: goroutines grouped by
// function, channels grouped by where they were made, and the messages between
// them, each with statistics. It takes one walk, and memory for the groups alone.
package flow

import (
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Flow is the abstract message flow of a run. Each list has the busiest first.
type Flow struct {
	Run      *history.Run
	Roles    []*Role    // those with an event or an edge
	Channels []*Channel // the channels, and the timers, contexts and connections that an edge passes
	Locks    []*Channel // the other objects, at which a goroutine had to wait
	Calls    []*Call    // those that had to wait, if libraries are folded
	Edges    []*Edge
}

// A Channel is the objects of one name that come from one place.
type Channel struct {
	Number int    // distinct in a Flow
	Name   string // clean
	First  history.Object
	Count  int // of objects

	Events, Sent, Received uint64
	Capacity               uint64 // the largest
	Peak                   uint64 // the most values that one buffer held
	Inexact                bool   // some events are uninstrumented or lost, so the depths are unknown
	// Receivers also counts the waits at an object that is no channel.
	Senders, Receivers Blocking

	depths uint64 // summed over the sends
}

// MeanDepth returns how many values a buffer held just after a send, on average.
func (c *Channel) MeanDepth() float64 { return float64(c.depths) / float64(max(c.Sent, 1)) }

// A Call is the calls of one library function from one place.
type Call struct {
	Site    *trace.Site // has the place and the Callee
	Blocked Blocking    // each call counts as one wait
}

// Blocking sums up the waits that came to an end. A select's wait counts for the case that it took.
type Blocking struct {
	Count          uint64
	Total, Longest time.Duration
	LongestAt      history.Ref // the event that ended the longest
}

func (b *Blocking) add(waited time.Duration, end history.Ref) {
	if waited > 0 {
		b.Count, b.Total = b.Count+1, b.Total+waited
	}
	if waited > b.Longest {
		b.Longest, b.LongestAt = waited, end
	}
}

// An Edge is what the goroutines of one role did to those of another in one way.
type Edge struct {
	Kind     EdgeKind
	From, To *Role    // nil for a timer or uninstrumented code, and To for what is Unreceived
	Channel  *Channel // nil for Starts and Library
	Callee   string   // of Library: the user's call by which it left or arrived; clean
	Messages uint64   // or whatever Kind counts
	Unsure   uint64   // how many of the pairings are in doubt
	// First is the first receive or Start on the edge, or with no To, the first send.
	First history.Ref
}

// An EdgeKind says what an edge counts.
type EdgeKind string

// The kinds of edge.
const (
	Sends      EdgeKind = "send"       // messages
	Unreceived EdgeKind = "unreceived" // messages that nobody was seen to receive
	Closes     EdgeKind = "close"      // receives that a close or a cancel ended
	Writes     EdgeKind = "write"      // reads of what was written to a connection
	Starts     EdgeKind = "go"         // goroutines
	Library    EdgeKind = "library"    // messages that libraries passed on, such as requests; see [history.Event.Via]
)

// Of walks run. A selection, if there is one, limits the statistics to its
// events, and the edges to those that have one of its events at either end.
// With no selection nothing is folded.
func Of(run *history.Run, selection *filter.Selection) (*Flow, error) {
	t := tally{run: run, names: display.NewNames(run), bySite: map[origin]*Channel{}, byPlace: map[origin]*Channel{}}
	t.roles = RolesOf(run)
	return t.walk(selection)
}

// OfEach is [Of] with nothing grouped: each goroutine is a role, and each object a channel.
func OfEach(run *history.Run, selection *filter.Selection) (*Flow, error) {
	t := tally{run: run, names: display.NewNames(run), single: map[history.Object]*Channel{}}
	var roles []*Role
	for i, g := range run.Goroutines {
		roles = append(roles, &Role{Number: i, Name: t.names.Goroutine(g), Goroutines: run.Goroutines[i : i+1], first: history.Ref{Goroutine: g}})
	}
	t.roles = &Roles{All: roles, byGoroutine: roles}
	return t.walk(selection)
}

func (t *tally) walk(selection *filter.Selection) (*Flow, error) {
	t.byEnds, t.byCall, t.selection = map[ends]*Edge{}, map[origin]*Call{}, selection
	keeps := func(*history.Event) bool { return true }
	if selection != nil && !selection.KeepsAll() {
		keeps, t.folds = selection.Counter(), selection.Folds()
	}
	if selection != nil && selection.Narrows() {
		t.kept = map[eventKey]bool{}
	}
	for e, err := range t.run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		kept := keeps(e)
		t.addEnd(e, kept)
		if t.folds {
			t.linkVia(e, kept)
		}
		switch {
		case !t.isFolded(e):
			if kept {
				t.add(e)
			}
			t.link(e, kept)
		case kept:
			t.addCall(e)
		}
	}
	return t.flow(), nil
}
