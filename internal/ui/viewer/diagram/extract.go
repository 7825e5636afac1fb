package diagram

import (
	"cmp"
	"slices"
)

// An Extract is a part of an index that stands alone, for a file. Its nodes are numbered anew, in the same order.
type Extract struct {
	Lanes   map[int32]LaneText   `json:"lanes"` // only those that have a node
	Objects map[int32]ObjectText `json:"objects"`
	Parts   map[string][]Stretch `json:"parts"`

	// By node, as in an Index.
	Lane    []int32             `json:"lane"`
	Seq     []uint64            `json:"seq"`
	Shape   []int32             `json:"shape"`
	Object  []int32             `json:"object"`
	From    []Node              `json:"from"`
	After   [][]Node            `json:"after"`
	Step    []int32             `json:"step"`
	Wall    []float64           `json:"wall"`
	Lamport []uint32            `json:"lamport"`
	Time    []int64             `json:"time"`
	Waited  []int64             `json:"waited"`
	Tags    map[string][]uint32 `json:"tags"`
	Values  map[Node]string     `json:"values"`
	Wants   map[Node][]string   `json:"wants"`

	Shown   int  `json:"-"`
	Dropped int  `json:"-"`       // the earlier nodes that would have been shown
	Vectors bool `json:"vectors"` // it has the whole past of each node
	Paths   bool `json:"-"`       // it has every path between two nodes that are shown
}

// A LaneText is what an extract has of a goroutine.
type LaneText struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Fold    int32  `json:"fold"`
	Running bool   `json:"running,omitempty"`
}

// An ObjectText is what an extract has of an object.
type ObjectText struct {
	ID    string `json:"id"`
	About string `json:"about"`
}

// Extract returns the latest nodes that can be shown, up to a limit. It has up to carriers
// more that are not shown and that causality passes through, with nothing but their place.
func (x *Index) Extract(limit, carriers int) *Extract {
	var nodes []Node
	for n, shape := range x.shape {
		if shape != 0 {
			nodes = append(nodes, Node(n))
		}
	}
	e := &Extract{
		Lanes: map[int32]LaneText{}, Objects: map[int32]ObjectText{}, Tags: map[string][]uint32{},
		Values: map[Node]string{}, Wants: map[Node][]string{}, Shown: min(len(nodes), limit), Dropped: max(len(nodes)-limit, 0),
		Parts: x.parts, Lane: []int32{},
	}
	if e.Dropped > 0 {
		slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(x.step[a], x.step[b]), cmp.Compare(a, b)) })
	}
	light := make([]Light, x.Len())
	shown := make([]bool, x.Len())
	for _, n := range nodes[e.Dropped:] {
		light[n], shown[n] = Past|Future, true
	}
	x.spread(light, 0, Node(x.Len()-1))
	var before, between int
	for n := range light {
		if !shown[n] && light[n]&Past != 0 {
			before++
			if light[n]&Future != 0 {
				between++
			}
		}
	}
	e.Vectors, e.Paths = before <= carriers, between <= carriers
	numbers := make([]Node, x.Len())
	for n := range Node(x.Len()) {
		carries := e.Vectors && light[n]&Past != 0 || (e.Paths || x.lane[n] < 0) && light[n] == Past|Future
		numbers[n] = None
		if shown[n] || carries {
			numbers[n] = Node(len(e.Lane))
			x.copyNode(e, n, numbers, shown[n])
		}
	}
	return e
}

func (x *Index) copyNode(e *Extract, n Node, numbers []Node, shown bool) {
	lane, from, after := x.lane[n], None, []Node{}
	if x.from[n] != None {
		from = numbers[x.from[n]]
	}
	for _, cause := range x.afterOf(n) {
		if numbers[cause] != None {
			after = append(after, numbers[cause])
		}
	}
	var seq uint64
	if lane >= 0 {
		seq = x.seqOf(n)
		if e.Lanes[lane].ID == "" {
			own := &x.Lanes[lane]
			e.Lanes[lane] = LaneText{ID: x.laneID(lane), Name: x.names.Function(own.Goroutine), Fold: own.Fold, Running: !own.isOver()}
		}
	}
	var shape, object int32
	if shown {
		shape, object = x.shape[n], x.object[n]
		if _, known := e.Objects[object]; !known && object != 0 {
			e.Objects[object] = ObjectText{ID: x.objectID(object), About: x.about(object)}
		}
		if value := x.valueOf(n); value != "" {
			e.Values[numbers[n]] = value
		}
		if x.isWait(n) {
			e.Wants[numbers[n]] = x.wants(n)
		}
	}
	e.Lane, e.Seq, e.Shape, e.Object = append(e.Lane, lane), append(e.Seq, seq), append(e.Shape, shape), append(e.Object, object)
	e.From, e.After, e.Step, e.Wall = append(e.From, from), append(e.After, after), append(e.Step, x.step[n]), append(e.Wall, x.wallTimes()[n])
	e.Lamport, e.Time, e.Waited = append(e.Lamport, x.lamport[n]), append(e.Time, x.time[n]), append(e.Waited, x.waited[n])
	for name, levels := range x.tags {
		e.Tags[name] = append(e.Tags[name], levels[n])
	}
}
