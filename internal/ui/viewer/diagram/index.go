// Package diagram holds a run's events in memory, placed in time, and answers
// the questions of a space-time diagram: what lies in a window, what an event
// follows and leads to, and which events match a search.
//
//	index, err := timeline.Build(run, filter.Filter{})
//	scene := index.Scene(timeline.Window{…})
//
// An Index shares its run, so it too must be used by one goroutine at a time.
package diagram

import (
	"iter"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// A Node is a place in the index's order, in which causes come before effects. It stands for
//
//   - an event;
//   - a wait that never ended, which follows its goroutine's last event;
//   - a hub, which lets all the waiters at a barrier share one list of causes.
//
// Hubs and the events that the filter dropped are never shown, but causality passes through them.
type Node int32

// None is no node.
const None Node = -1

// An Index is the graph of a run in columns.
type Index struct {
	Run       *history.Run
	Selection *filter.Selection
	Lanes     []Lane  // alike goroutines lie side by side, and so do those of a process
	Folds     []Fold  // in the order of their lanes
	Shapes    []Shape // the first is that of nodes which are never shown
	Report    *findings.Report
	Waits     []findings.Wait
	Events    int  // that the filter kept
	Whole     bool // no limit ended the walk, so that Report and the fates are known

	// By node.
	lane     []int32  // -1 for a hub
	seq      []uint32 // counted from its lane's base
	shape    []int32
	object   []int32 // in objects
	previous []Node
	from     []Node
	afterEnd []uint32 // the node's causes end here in after, and begin where the node before it ends
	lamport  []uint32
	time     []int64 // as recorded, in nanoseconds since its process began, or 0
	waited   []int64
	step     []int32
	tags     map[string][]uint32

	parts     map[string][]Stretch
	firstWait Node // the waits come last
	after     []Node
	objects   []history.Object // the first is none
	values    []nodeValue      // by node
	laneOf    []int32          // by Goroutine.Index
	names     *display.Names

	wall     []float64 // made on demand, as are the rest
	laneByID map[string]int32
	axis     *axis
	cone     *cone
}

// Len returns the number of nodes.
func (x *Index) Len() int { return len(x.lane) }

func (x *Index) has(n Node) bool { return n >= 0 && int(n) < x.Len() && x.lane[n] >= 0 }

// afterOf returns the direct causes of n, other than its goroutine's previous event and the send that it received.
func (x *Index) afterOf(n Node) []Node {
	if n == 0 {
		return x.after[:x.afterEnd[0]]
	}
	return x.after[x.afterEnd[n-1]:x.afterEnd[n]]
}

// causes yields all that n directly follows.
func (x *Index) causes(n Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if x.previous[n] != None && !yield(x.previous[n]) || x.from[n] != None && !yield(x.from[n]) {
			return
		}
		for _, cause := range x.afterOf(n) {
			if !yield(cause) {
				return
			}
		}
	}
}

// Node returns the node of g's event with that Seq, or None. One past the last event is the wait that never ended.
func (x *Index) Node(g *history.Goroutine, seq uint64) Node {
	if lane := &x.Lanes[x.laneOf[g.Index]]; seq-lane.base < uint64(len(lane.nodes)) {
		return lane.nodes[seq-lane.base]
	}
	return None
}

// LaneOf returns the number of g's lane.
func (x *Index) LaneOf(g *history.Goroutine) int { return int(x.laneOf[g.Index]) }

// Ref returns the goroutine and the Seq of n, and whether that is an event rather than a wait.
func (x *Index) Ref(n Node) (g *history.Goroutine, seq uint64, isEvent bool) {
	return x.Lanes[x.lane[n]].Goroutine, x.seqOf(n), !x.isWait(n)
}

func (x *Index) seqOf(n Node) uint64 { return x.Lanes[x.lane[n]].base + uint64(x.seq[n]) }

// Sender returns the send whose value n received, or None.
func (x *Index) Sender(n Node) Node { return x.from[n] }

// Shape returns the shape of n.
func (x *Index) Shape(n Node) *Shape { return &x.Shapes[x.shape[n]] }

// ID returns the id of n, without the process if the run has only one.
func (x *Index) ID(n Node) string {
	return x.laneID(x.lane[n]) + "@" + strconv.FormatUint(x.seqOf(n), 10)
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
	for _, spelling := range []string{id, x.local(id)} {
		if lane, found := x.laneByID[spelling]; found {
			return lane
		}
	}
	return -1
}

func (x *Index) local(id string) string {
	if len(x.Run.Processes) > 1 {
		return id
	}
	return strings.TrimPrefix(id, x.Run.Processes[0].ID+"/")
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

// Latest returns the last node at a position of the goroutine with that id. If it has
// none there, it returns its last node of all, and None if there is no such goroutine.
func (x *Index) Latest(goroutine, position string) Node {
	lane := x.findLane(goroutine)
	if lane < 0 || len(x.Lanes[lane].nodes) == 0 {
		return None
	}
	nodes := x.Lanes[lane].nodes
	for n := nodes[len(nodes)-1]; n != None; n = x.previous[n] {
		if x.Shapes[x.shape[n]].position == position && position != "" {
			return n
		}
	}
	return nodes[len(nodes)-1]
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
