package viewer

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// fewColumns is how many goroutines a picture gives a column each. With more, alike ones share
// a column. If those are still more, a column is used again once its goroutines are done.
const fewColumns = 16

// A plan gives each event of a picture its row and column.
type plan struct {
	*diagram.Extract
	index    *diagram.Index
	folded   bool
	rows     []pictureRow
	rowOf    []int // by node
	units    []*unit
	columnOf map[int32]int // by unitOf
	columns  int
}

// A pictureRow is an event, or else a snapshot with its caption.
type pictureRow struct {
	node    diagram.Item
	caption string
}

// A unit is the goroutines that share a line. Its numbers are rows.
type unit struct {
	key                     int32
	name                    string
	members                 int
	first, beforeLast, last int
}

func newPlan(index *diagram.Index, e *diagram.Extract) *plan {
	p := &plan{Extract: e, index: index, folded: len(e.Lanes) > fewColumns, rowOf: make([]int, len(e.Lane)), columnOf: map[int32]int{}}
	var nodes []diagram.Item
	for n, shape := range e.Shape {
		if shape != 0 {
			nodes = append(nodes, diagram.Item(n))
		}
	}
	slices.SortStableFunc(nodes, func(a, b diagram.Item) int { return cmp.Compare(e.Step[a], e.Step[b]) })
	levels := e.Tags[diagram.TagSnapshot]
	if len(index.Run.Processes) > 1 { // each has its own snapshots, and no straight line parts them
		levels = nil
	}
	for i, n := range nodes {
		if i > 0 && levels != nil && levels[n] > levels[nodes[i-1]] && e.Wants[n] == nil {
			p.rows = append(p.rows, pictureRow{diagram.NoItem, p.caption(levels, levels[nodes[i-1]]+1, levels[n])})
		}
		p.rowOf[n], p.rows = len(p.rows), append(p.rows, pictureRow{node: n})
	}
	p.findUnits(nodes)
	p.giveColumns()
	return p
}

func (p *plan) shape(n diagram.Item) *diagram.Shape { return &p.index.Shapes[p.Shape[n]] }

// causesOf returns the events in the picture that n directly follows, apart from its send.
func (p *plan) causesOf(n diagram.Item) []diagram.Item {
	if after := p.After[n]; len(after) != 1 || p.Lane[after[0]] >= 0 {
		return after
	}
	return nil // a barrier's arrows would blacken the picture
}

func (p *plan) caption(levels []uint32, first, last uint32) string {
	if first < last {
		return "snapshots " + strconv.Itoa(int(first)) + " to " + strconv.Itoa(int(last))
	}
	crossing := 0
	for n, from := range p.From {
		if from != diagram.NoItem && levels[from] < first && first <= levels[n] {
			crossing++
		}
	}
	return "snapshot " + strconv.Itoa(int(first)) + ", crossed here by " + display.Count(crossing, "message")
}

func (p *plan) unitOf(n diagram.Item) int32 {
	if p.folded {
		return p.Lanes[p.Lane[n]].Fold
	}
	return p.Lane[n]
}

func (p *plan) findUnits(nodes []diagram.Item) {
	for _, own := range display.Fold(nodes, p.unitOf) {
		fold := p.index.Folds[p.Lanes[p.Lane[own[0]]].Fold]
		name, lanes := fold.Name, display.Fold(own, func(n diagram.Item) int32 { return p.Lane[n] })
		if len(p.index.Run.Processes) > 1 {
			name = p.index.Run.Processes[fold.Process].ID + "/" + name
		}
		p.units = append(p.units, &unit{
			key: p.unitOf(own[0]), name: display.Times(display.Clip(name, 32), len(lanes)), members: len(lanes),
			first: p.rowOf[own[0]], beforeLast: p.rowOf[own[max(len(own)-2, 0)]], last: p.rowOf[own[len(own)-1]],
		})
	}
}

func (p *plan) giveColumns() {
	if len(p.units) <= fewColumns {
		slices.SortFunc(p.units, func(a, b *unit) int { return cmp.Compare(a.key, b.key) })
	}
	var busyUntil []int
	for _, u := range p.units {
		column := slices.IndexFunc(busyUntil, func(row int) bool { return row+1 < u.first })
		if column < 0 || len(p.units) <= fewColumns {
			column, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		p.columnOf[u.key], busyUntil[column] = column, u.last
	}
	p.columns = len(busyUntil)
}
