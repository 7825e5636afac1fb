package diagram

import (
	"cmp"
	"slices"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
)

// An Item is the number of a node in an [Extract], from 0.
type Item int32

// NoItem is none.
const NoItem Item = -1

// An Extract is a part of an index that stands alone, for a file. Its nodes are numbered anew, in the same order.
// The waiters at a barrier reach its causes through a hub: an item that has no lane, and is never shown.
type Extract struct {
	Lanes   map[int32]LaneText   `json:"lanes"` // only those that have a node
	Objects map[int32]ObjectText `json:"objects"`
	Parts   map[string][]Stretch `json:"parts"`

	// By item.
	Lane    []int32             `json:"lane"` // -1 for a hub
	Seq     []uint64            `json:"seq"`
	Shape   []int32             `json:"shape"`
	Object  []int32             `json:"object"`
	From    []Item              `json:"from"`
	After   [][]Item            `json:"after"`
	Step    []int32             `json:"step"`
	Wall    []float64           `json:"wall"`
	Lamport []clock.Lamport     `json:"lamport"`
	Time    []time.Duration     `json:"time"`
	Waited  []time.Duration     `json:"waited"`
	Tags    map[string][]uint32 `json:"tags"`
	Values  map[Item]string     `json:"values"`
	Wants   map[Item][]string   `json:"wants"`

	Calls    map[Item]CallText        `json:"calls"`
	Passages map[Item][]Passage[Item] `json:"passages"`
	Through  map[Item][]Item          `json:"through"` // see [Index.AddPaths]

	Shown   int  `json:"-"`
	Unfolds bool `json:"unfolds"` // it has the events in libraries; if not, a call has only the shape of a whole call
	Dropped int  `json:"-"`       // the earlier nodes that would have been shown
	Vectors bool `json:"vectors"` // it has the whole past of each node
	Paths   bool `json:"-"`       // it has every path between two nodes that are shown

	items []Item // by node
}

// A CallText is what an extract has of a call into a library.
type CallText struct {
	First  uint64        `json:"first"`
	Events uint64        `json:"events"`
	Waited time.Duration `json:"waited"`
}

// A LaneText is what an extract has of a goroutine.
type LaneText struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Fold    int32  `json:"fold"`
	Running bool   `json:"running,omitempty"`
	Library bool   `json:"library,omitempty"` // it is a library's own
}

// An ObjectText is what an extract has of an object.
type ObjectText struct {
	ID    string `json:"id"`
	About string `json:"about"`
}

// Extract returns the latest nodes that can be shown, up to a limit. It has up to carriers
// more that are not shown and that causality passes through, with nothing but their place.
// The events in libraries are whole if they are no more than that.
func (x *Index) Extract(limit, carriers int) *Extract {
	var nodes []Node
	for n := range x.shape {
		if x.foldedShape(Node(n)) != 0 {
			nodes = append(nodes, Node(n))
		}
	}
	e := &Extract{
		Lanes: map[int32]LaneText{}, Objects: map[int32]ObjectText{}, Tags: map[string][]uint32{},
		Values: map[Item]string{}, Wants: map[Item][]string{}, Shown: min(len(nodes), limit), Dropped: max(len(nodes)-limit, 0),
		Parts: x.parts, Lane: []int32{}, Calls: map[Item]CallText{}, Passages: map[Item][]Passage[Item]{}, Through: map[Item][]Item{},
		items: slices.Repeat([]Item{NoItem}, len(x.shape)),
	}
	e.Unfolds = x.Folded > 0 && x.Folded <= carriers && e.Dropped == 0
	if e.Dropped > 0 {
		slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(x.step[a], x.step[b]), cmp.Compare(a, b)) })
	}
	nodes = nodes[e.Dropped:]
	shown := make([]bool, len(x.shape))
	for _, n := range nodes {
		shown[n] = true
	}
	for n, shape := range x.shape {
		if e.Unfolds && shape != 0 && !shown[n] {
			shown[n], nodes = true, append(nodes, Node(n))
		}
	}
	tails := map[Node]bool{}
	for n, passages := range x.passages {
		for _, p := range passages {
			tails[p.Tail] = tails[p.Tail] || shown[n] && shown[p.Sender]
		}
	}
	c := x.newCone(nodes...)
	var before, between int
	for n := Node(1); int(n) <= x.Len(); n++ {
		if light := x.light(&c, n); !shown[n] && light&Past != 0 {
			before++
			if light&Future != 0 {
				between++
			}
		}
	}
	e.Vectors, e.Paths = before <= carriers, between <= carriers
	to := extractor{Index: x, e: e, items: e.items, hubs: map[Node][]Item{}}
	for n := Node(1); int(n) <= x.Len(); n++ {
		if light := x.light(&c, n); shown[n] || tails[n] || e.Vectors && light&Past != 0 || e.Paths && light == Past|Future {
			to.copy(n, shown[n])
		}
	}
	for n, passages := range x.passages {
		for _, p := range passages {
			if shown[n] && shown[p.Sender] {
				e.Passages[e.items[n]] = append(e.Passages[e.items[n]], Passage[Item]{e.items[p.Sender], e.items[p.Tail]})
			}
		}
	}
	return e
}

// AddPaths gives an extract that lacks some Paths an edge for each, so that its events are ordered as in the whole run. It reads the run again.
func (x *Index) AddPaths(e *Extract) error {
	itemOf := func(r history.Ref) Item { return e.items[x.Node(r.Goroutine, r.Seq)] }
	walk, read := x.Run.Walk(history.Options{}), 0
	walk.Restrict(func(event *history.Event) bool { return itemOf(event.Ref) != NoItem })
	for event, err := range walk.Events() {
		if err != nil {
			return err
		}
		for _, cause := range event.Through {
			e.Through[itemOf(event.Ref)] = append(e.Through[itemOf(event.Ref)], itemOf(cause))
		}
		read++
		if read == x.events.Len() {
			break
		}
	}
	e.Paths = true
	return nil
}

// An extractor copies nodes to an extract.
type extractor struct {
	*Index
	e     *Extract
	items []Item          // by node
	hubs  map[Node][]Item // by barrier: the After of its waiters
}

// after returns the items that n directly follows, apart from its previous event and its send.
func (x *extractor) after(n Node) []Item {
	barrier := x.Barrier(n)
	if hub, known := x.hubs[barrier]; known {
		return hub
	}
	after := []Item{}
	for _, cause := range x.After(n) {
		if x.items[cause] != NoItem {
			after = append(after, x.items[cause])
		}
	}
	if barrier == None {
		return after
	}
	if len(after) > 0 {
		hub := x.addItem(None, -1, after)
		x.e.Step[hub], x.e.Wall[hub] = x.step[n]-1, x.wallTimes()[n]
		after = []Item{hub}
	}
	x.hubs[barrier] = after
	return after
}

func (x *extractor) copy(n Node, shown bool) {
	e, lane := x.e, x.lane(n)
	item := x.addItem(n, lane, x.after(n))
	x.items[n], e.Seq[item] = item, x.Seq(n)
	if e.Lanes[lane].ID == "" {
		own := &x.Lanes[lane]
		e.Lanes[lane] = LaneText{ID: x.laneID(lane), Name: x.names.Function(own.Goroutine), Fold: own.Fold, Running: !own.isOver(), Library: own.IsLibrary()}
	}
	if !shown {
		return
	}
	if x.Shape(n).Category == CategoryLibrary {
		call := x.Call(n)
		e.Calls[item] = CallText{First: call.First, Events: call.Events, Waited: call.Waited}
		if !e.Unfolds {
			e.Shape[item] = x.foldedShape(n)
			return
		}
	}
	object := x.object[n]
	e.Shape[item], e.Object[item] = x.shape[n], object
	if _, known := e.Objects[object]; !known && object != 0 {
		e.Objects[object] = ObjectText{ID: x.objectID(object), About: x.about(object)}
	}
	if value := x.valueOf(n); value != "" {
		e.Values[item] = value
	}
	if x.isWait(n) {
		e.Wants[item] = x.wants(n)
	}
}

// addItem adds an item that is not shown, with the place and the edges of n. For a hub n is None.
func (x *extractor) addItem(n Node, lane int32, after []Item) Item {
	e := x.e
	e.Lane, e.Seq, e.Shape, e.Object = append(e.Lane, lane), append(e.Seq, 0), append(e.Shape, 0), append(e.Object, 0)
	e.From, e.After = append(e.From, x.items[x.From(n)]), append(e.After, after)
	e.Step, e.Wall = append(e.Step, x.step[n]), append(e.Wall, x.wallTimes()[n])
	e.Lamport, e.Time, e.Waited = append(e.Lamport, x.Lamport(n)), append(e.Time, x.Recorded(n)), append(e.Waited, x.Waited(n))
	for name, levels := range x.tags {
		e.Tags[name] = append(e.Tags[name], levels[n])
	}
	return Item(len(e.Lane) - 1)
}
