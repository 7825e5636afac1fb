// Package diagram lays out a run's event graph as a space-time diagram, with a lane for each
// goroutine, and answers a viewer's questions: what lies in a window, what an event
// follows and leads to, and which events match a search.
//
//	index, err := diagram.Build(run, filter.Filter{})
//	scene, err := index.Scene(diagram.Window{…})
//
// An Index shares its run, so it too must be used by one goroutine at a time.
package diagram

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// A Node is a node of the index's graph.
type Node = eventgraph.Node

// None is no node.
const None = eventgraph.None

// An Index is the graph of a run, with what a diagram adds to each node.
//
// After the events, the graph has a node for each wait that never ended, whose Seq is one past
// its goroutine's last. The events that the filter dropped are never shown, but causality passes through them.
type Index struct {
	*eventgraph.Graph
	Selection *filter.Selection
	Lanes     []Lane  // alike goroutines lie side by side, and so do those of a process
	Folds     []Fold  // in the order of their lanes
	Shapes    []Shape // the first is that of nodes which are never shown
	Report    *findings.Report
	Waits     []findings.Wait
	Events    int  // that the filter kept; a call into a library is one
	Folded    int  // the nodes in libraries that a lens can unfold
	Whole     bool // no limit ended the walk, so that Report and the end states are known

	events *eventgraph.Graph // Graph without the waits

	// By node, None included.
	shape  []int32
	object []int32 // in objects
	step   []int32
	tags   map[string][]uint32

	passages map[Node][]Passage[Node] // by the event that they end at
	parts    map[string][]Stretch
	objects  []history.Object // the first is none
	values   []nodeValue      // in order of node
	laneOf   []int32          // by Goroutine.Index
	names    *display.Names

	wall     []float64 // made on demand, as are the rest
	laneByID map[string]int32
	axis     *axis
	cone     cone
}

// RunGraph returns the events of the whole run. Those that the index has are the same nodes in both.
func (x *Index) RunGraph() (*eventgraph.Graph, error) {
	if x.Whole {
		return x.events, nil
	}
	return eventgraph.Load(x.Run, nil)
}

// HasEvent reports whether a node of [Index.RunGraph] is among the events that were read.
func (x *Index) HasEvent(n Node) bool { return n != None && int(n) <= x.events.Len() }

func (x *Index) isWait(n Node) bool { return int(n) > x.events.Len() }

func (x *Index) lane(n Node) int32 { return x.laneOf[x.Index(n)] }

// nodesOf returns the nodes of a lane in order.
func (x *Index) nodesOf(lane int32) []Node { return x.Graph.Events(x.Lanes[lane].Index) }

// LaneOf returns the number of g's lane.
func (x *Index) LaneOf(g *history.Goroutine) int { return int(x.laneOf[g.Index]) }

// Shape returns the shape of n while libraries are folded.
func (x *Index) Shape(n Node) *Shape { return &x.Shapes[x.foldedShape(n)] }

// ID returns the id of n, without the process if the run has only one.
func (x *Index) ID(n Node) string {
	return x.laneID(x.lane(n)) + "@" + strconv.FormatUint(x.Seq(n), 10)
}

func (x *Index) laneID(lane int32) string {
	g := x.Lanes[lane].Goroutine
	return x.names.ID(g.Process, g.ID())
}

func (x *Index) objectID(object int32) string {
	if o := x.objects[object]; o.Exists() {
		return x.names.ID(o.Process(), o.ID())
	}
	return ""
}

// findLane returns the lane of the goroutine with that id, or -1. In a run of one process the id may lack it.
func (x *Index) findLane(id string) int32 {
	if x.laneByID == nil {
		x.laneByID = make(map[string]int32, len(x.Lanes))
		for lane := range x.Lanes {
			x.laneByID[x.laneID(int32(lane))] = int32(lane)
		}
	}
	lane, found := x.laneByID[id]
	if !found && len(x.Run.Processes) == 1 {
		lane, found = x.laneByID[strings.TrimPrefix(id, x.Run.Processes[0].ID+"/")]
	}
	if !found {
		return -1
	}
	return lane
}

// Lookup returns the node with that id, or None.
func (x *Index) Lookup(id string) Node {
	goroutine, digits, found := strings.Cut(id, "@")
	seq, err := strconv.ParseUint(digits, 10, 64)
	if !found || err != nil {
		return None
	}
	if lane := x.findLane(goroutine); lane >= 0 {
		return x.Node(x.Lanes[lane].Goroutine, seq)
	}
	return None
}

// Latest returns the last node at a position of the goroutine with that id, preferring one that a fault struck and then those that are not folded.
// If it has none there, it returns its last node of all, and None if there is no such goroutine.
func (x *Index) Latest(goroutine, position string) Node {
	lane := x.findLane(goroutine)
	if lane < 0 || len(x.nodesOf(lane)) == 0 {
		return None
	}
	nodes := x.nodesOf(lane)
	last := None
	for _, n := range slices.Backward(nodes) {
		if shape := &x.Shapes[x.shape[n]]; shape.key.fault.Kind() != 0 && shape.position == position {
			return n
		}
	}
	for _, n := range slices.Backward(nodes) {
		if x.Shape(n).position == position && position != "" {
			return n
		}
		if last == None && !x.Shapes[x.shape[n]].Folded {
			last = n
		}
	}
	for _, n := range slices.Backward(nodes) {
		if x.Shapes[x.shape[n]].position == position && position != "" {
			return n
		}
	}
	return cmp.Or(last, nodes[len(nodes)-1])
}

// The tags that cut a run: the events of a process whose tag is below a number lie before that cut.
const (
	TagSnapshot = "snapshot"
	TagEpoch    = "epoch"
)

// The other tags that a diagram draws.
const (
	TagGroup      = "group"
	TagCheckpoint = "checkpoint" // of the event that follows one: its epoch
)

// Tag gives each node a number under a name, which marks then carry and terms can ask for. 0 stands for none.
// numbers is indexed by node, and so has one more than Len.
func (x *Index) Tag(name string, numbers []uint32) { x.tags[name], x.axis = numbers, nil }

// Levels returns the numbers under a tag, or nil. The caller must not change them.
func (x *Index) Levels(tag string) []uint32 { return x.tags[tag] }

// A Stretch is the events of one lane whose Seq is from First to Last.
type Stretch struct {
	Lane  int32  `json:"lane"`
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
}

// NamePart lets terms ask for the events of stretches, no two of which may be in one lane.
func (x *Index) NamePart(name string, stretches []Stretch) { x.parts[name], x.axis = stretches, nil }
