package diagram

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// Limits on a window, and on the scene that it yields.
const (
	maxRows   = 1024
	maxBins   = 4096
	maxMarks  = 12_000
	maxArrows = 2_500
	maxTerms  = 64
)

// A Window is the part of a diagram that somebody looks at.
type Window struct {
	Lens
	From     float64    `json:"from"`
	To       float64    `json:"to"`
	Bin      float64    `json:"bin"`  // the stretch of time within which a row's events become one mark
	Rows     [][2]int32 `json:"rows"` // the first lane and the count of each, in order
	Selected string     `json:"selected,omitempty"`
	Search   []Term     `json:"search,omitempty"`
	Bare     bool       `json:"bare,omitempty"` // leave out arrows and waits
}

// A Scene is what lies in a window. Its size has a bound, however many events there are.
type Scene struct {
	Bin     float64 `json:"bin"` // wider than was asked for, if that made too many marks
	Rows    []Row   `json:"rows"`
	Arrows  []Arrow `json:"arrows"`
	Crossed int     `json:"crossed"` // the arrows that the window has, of which Arrows may be a sample
}

// A Row is one lane or several.
type Row struct {
	First int32   `json:"first"`
	Count int32   `json:"count"`
	Name  string  `json:"name,omitempty"` // of a lone goroutine
	ID    string  `json:"id,omitempty"`
	Begin float64 `json:"begin"`
	End   float64 `json:"end"`
	// The place of its last event in the past of the selected one, and of its first in the future.
	Past   *float64     `json:"past,omitempty"`
	Future *float64     `json:"future,omitempty"`
	Marks  []Mark       `json:"marks"`
	Waits  [][2]float64 `json:"waits"` // the stretches in which a lone goroutine was blocked
}

// A Mark is the events of one row in one bin. The most notable of them stands for all.
type Mark struct {
	Node    Node              `json:"node"`
	X       float64           `json:"x"`
	Shape   int32             `json:"shape"`
	Count   int32             `json:"count"`
	Hues    [2]int            `json:"hues"`              // the least and the greatest that any of them has, or 0
	Light   Light             `json:"light,omitempty"`   // of any of them
	Found   bool              `json:"found,omitempty"`   // the search finds any of them
	Guessed bool              `json:"guessed,omitempty"` // its wall time was not recorded
	Tags    map[string]uint32 `json:"tags,omitempty"`

	rank int8
}

// An Arrow is a message, or another edge between two goroutines.
type Arrow struct {
	From    End   `json:"from"`
	To      End   `json:"to"`
	Message bool  `json:"message,omitempty"`
	Light   Light `json:"light,omitempty"` // what both ends have
}

// An End is an event at which an arrow begins or ends.
type End struct {
	Lane  int32   `json:"lane"`
	X     float64 `json:"x"`
	Shape int32   `json:"shape"`
	// Level is its number under TagSnapshot. A message is in transit at the snapshots above its send's, up to its receive's.
	Level uint32 `json:"level,omitempty"`
}

func (w *Window) check(lanes int) error {
	if !(w.Bin > 0 && w.From <= w.To && (w.To-w.From)/w.Bin <= maxBins && math.Abs(w.From/w.Bin) < 1<<52) {
		return errors.New("a window must run forwards, and have at most " + display.Count(maxBins, "bin"))
	}
	if len(w.Rows) > maxRows {
		return errors.New("a window may have at most " + display.Count(maxRows, "row"))
	}
	var end int64
	for _, row := range w.Rows {
		if int64(row[0]) < end || row[1] < 1 || int64(row[0])+int64(row[1]) > int64(lanes) {
			return errors.New("a window's rows must be lanes of the run, in order")
		}
		end = int64(row[0]) + int64(row[1])
	}
	return cmp.Or(w.Check(), checkTerms(w.Search))
}

func checkTerms(terms []Term) error {
	if len(terms) > maxTerms || slices.ContainsFunc(terms, func(t Term) bool { return len(t.IDs) > maxTerms }) {
		return errors.New("a search or a filter may have at most " + display.Count(maxTerms, "term") + ", and a term as many ids")
	}
	return nil
}

// A sceneBuilder has what is needed while a scene is made.
type sceneBuilder struct {
	*Index
	Window
	axis        *axis
	cone        cone
	found       func(Node) bool
	checkpoints []uint32
	rowOf       []int32 // by lane, from 1
	scene       Scene
	bins        [][]Mark // by row
	arrows      []edge
}

// An edge is an arrow that a scene may have. It has the shape of cause, and begins at the place of tail.
type edge struct {
	cause, tail, effect Node
	message             bool
}

// Scene returns what lies in a window. Its time follows the events near the window, and the number of lanes.
func (x *Index) Scene(w Window) (Scene, error) {
	if err := w.check(len(x.Lanes)); err != nil {
		return Scene{}, err
	}
	s := &sceneBuilder{Index: x, Window: w, axis: x.axisOf(w.Lens), cone: x.coneOf(x.Lookup(w.Selected)), rowOf: make([]int32, len(x.Lanes))}
	s.checkpoints = x.tags[TagCheckpoint]
	if len(w.Search) > 0 {
		s.found = x.matcher(s.axis, w.Search)
	}
	for s.gather() > maxMarks {
		s.Bin *= 2
	}
	s.finishMarks()
	s.sampleArrows()
	return s.scene, nil
}

// gather fills the bins, and returns how many have a mark.
func (s *sceneBuilder) gather() (marks int) {
	s.scene = Scene{Bin: s.Bin, Rows: make([]Row, len(s.Rows)), Arrows: []Arrow{}}
	s.bins, s.arrows = make([][]Mark, len(s.Rows)), s.arrows[:0]
	for i, row := range s.Rows {
		s.scene.Rows[i] = s.newRow(i, row[0], row[1])
	}
	for i, block := range s.axis.blocks {
		if block.begin > s.To || block.end < s.From {
			continue
		}
		for n := Node(i * blockSize); int(n) < min((i+1)*blockSize, len(s.shape)); n++ {
			if !s.axis.shown[n] || s.axis.at[n] < s.From {
				continue
			}
			row := s.rowOf[s.lane(n)] - 1
			if row >= 0 && s.axis.at[n] <= s.To && s.mark(row, n) {
				marks++
			}
			if !s.Bare {
				s.link(row, n)
			}
		}
	}
	return marks
}

func (s *sceneBuilder) newRow(index int, first, count int32) Row {
	row := Row{First: first, Count: count, Begin: s.axis.extent, Marks: []Mark{}, Waits: [][2]float64{}}
	if count == 1 {
		row.Name, row.ID = s.names.Function(s.Lanes[first].Goroutine), s.laneID(first)
	}
	for number := first; number < first+count; number++ {
		s.rowOf[number] = int32(index) + 1
		if nodes := s.nodesOf(number); len(nodes) > 0 {
			row.Begin, row.End = min(row.Begin, s.axis.at[nodes[0]]), max(row.End, s.axis.at[nodes[len(nodes)-1]])
			if !s.Lanes[number].isOver() {
				row.End = s.axis.extent
			}
			s.addFrontiers(&row, nodes)
		}
	}
	return row
}

// addFrontiers widens a row's lit stretches by those of a lane.
func (s *sceneBuilder) addFrontiers(row *Row, nodes []Node) {
	if s.Selected == "" {
		return
	}
	past := sort.Search(len(nodes), func(i int) bool { return s.light(&s.cone, nodes[i])&Past == 0 })
	if past > 0 && (row.Past == nil || *row.Past < s.axis.at[nodes[past-1]]) {
		row.Past = &s.axis.at[nodes[past-1]]
	}
	future := sort.Search(len(nodes), func(i int) bool { return s.light(&s.cone, nodes[i])&Future != 0 })
	if future < len(nodes) && (row.Future == nil || *row.Future > s.axis.at[nodes[future]]) {
		row.Future = &s.axis.at[nodes[future]]
	}
}

// mark adds n to its bin, and reports whether it is the first there.
func (s *sceneBuilder) mark(row int32, n Node) bool {
	first := math.Floor(s.From / s.Bin)
	if s.bins[row] == nil {
		s.bins[row] = make([]Mark, int(math.Floor(s.To/s.Bin)-first)+1)
	}
	m := &s.bins[row][int(math.Floor(s.axis.at[n]/s.Bin)-first)]
	found, light := s.found != nil && s.found(n), s.light(&s.cone, n)
	rank := int8(1)
	switch shape := &s.Shapes[s.axis.shape[n]]; {
	case light == Past|Future:
		rank = 5
	case found:
		rank = 4
	case shape.Alarm, s.checkpoints != nil && s.checkpoints[n] != 0:
		rank = 3
	case shape.Hue != 0:
		rank = 2
	}
	if rank > m.rank {
		m.Node, m.rank = n, rank
	}
	if hue := s.Shapes[s.axis.shape[n]].Hue; hue != 0 {
		m.Hues = [2]int{min(cmp.Or(m.Hues[0], hue), hue), max(m.Hues[1], hue)}
	}
	m.Count, m.Light, m.Found = m.Count+1, m.Light|light, m.Found || found
	return m.Count == 1
}

// link notes the arrows into n and the wait before it, as far as they touch the window.
func (s *sceneBuilder) link(row int32, n Node) {
	add := func(e edge) {
		if s.axis.shown[e.cause] && s.axis.at[e.tail] <= s.To && (row >= 0 || s.rowOf[s.lane(e.cause)] > 0) {
			s.arrows = append(s.arrows, e)
		}
	}
	addDirect := func(cause Node) {
		if !s.isCall(s.axis, n) && !s.isCall(s.axis, cause) {
			add(edge{cause, cause, n, s.isMessage(cause, n)})
		}
	}
	if from := s.Graph.From(n); from != None {
		addDirect(from)
	}
	for _, cause := range s.arrowCauses(n) {
		if s.isDrawn(cause, n) {
			addDirect(cause)
		}
	}
	for _, p := range s.passagesTo(s.axis, n) {
		add(edge{p.Sender, p.Tail, n, true})
	}
	previous, waited := s.waitBefore(s.axis, n)
	if row >= 0 && s.Rows[row][1] == 1 && previous != None && (waited > 0 || s.isWait(n)) {
		begin, end := s.axis.at[previous], s.axis.at[n]
		if s.Wall && waited > 0 {
			begin = max(begin, end-float64(waited))
		}
		if begin <= s.To && end-begin >= 2*s.Bin {
			s.scene.Rows[row].Waits = append(s.scene.Rows[row].Waits, [2]float64{begin, end})
		}
	}
}

func (s *sceneBuilder) finishMarks() {
	for row, bins := range s.bins {
		for _, m := range bins {
			if m.Count > 0 {
				m.X, m.Shape, m.Guessed, m.Tags = s.axis.at[m.Node], s.axis.shape[m.Node], s.Wall && s.Recorded(m.Node) == 0, s.tagsOf(m.Node)
				s.scene.Rows[row].Marks = append(s.scene.Rows[row].Marks, m)
			}
		}
	}
}

// tagsOf returns the numbers of n under the tags that a diagram draws.
func (x *Index) tagsOf(n Node) (tags map[string]uint32) {
	for name, numbers := range x.tags {
		if numbers[n] != 0 && (cuts(name) || name == TagGroup || name == TagCheckpoint) {
			if tags == nil {
				tags = map[string]uint32{}
			}
			tags[name] = numbers[n]
		}
	}
	return tags
}

// sampleArrows keeps about maxArrows at most. It picks them by a hash, so that the same ones stay while the window moves.
func (s *sceneBuilder) sampleArrows() {
	s.scene.Crossed = len(s.arrows)
	threshold := uint32(math.MaxUint32)
	for count := len(s.arrows); count > maxArrows; count /= 2 {
		threshold /= 2
	}
	for _, e := range s.arrows {
		if uint32(e.tail+e.effect)*2654435761 <= threshold {
			from := s.end(e.tail)
			from.Shape = s.axis.shape[e.cause]
			s.scene.Arrows = append(s.scene.Arrows, Arrow{
				From: from, To: s.end(e.effect), Light: s.light(&s.cone, e.tail) & s.light(&s.cone, e.effect), Message: e.message,
			})
		}
	}
}

func (s *sceneBuilder) end(n Node) End {
	end := End{Lane: s.lane(n), X: s.axis.at[n], Shape: s.axis.shape[n]}
	if levels := s.tags[TagSnapshot]; levels != nil {
		end.Level = levels[n]
	}
	return end
}

// isMessage reports whether the edge from cause to n carries a value, or the bytes of a connection or a pipe.
func (x *Index) isMessage(cause, n Node) bool {
	return cause == x.From(n) || PassesBytes(&x.Shapes[x.shape[cause]], &x.Shapes[x.shape[n]])
}

// PassesBytes reports whether an edge between such events leads from a write to its read.
func PassesBytes(cause, effect *Shape) bool {
	return cause.key.kind == trace.NetWrite && effect.key.kind == trace.NetRead || cause.key.kind == trace.PipeWrite && effect.key.kind == trace.PipeRead
}

// isDrawn reports whether a diagram has an arrow for the edge from cause to n, which is not a message's.
// Those from a receive, which only say that a sender could go on, would double the arrows of every channel.
func (x *Index) isDrawn(cause, n Node) bool {
	return x.lane(cause) != x.lane(n) && x.Shapes[x.shape[cause]].key.kind != trace.Recv
}
