package diagram

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
)

// A Lens says which events a diagram has, and by which clock it places them.
type Lens struct {
	Wall bool   `json:"wall,omitempty"`
	Only []Term `json:"only,omitempty"`

	Unfold bool     `json:"unfold,omitempty"` // all that happens in libraries
	Opened []string `json:"opened,omitempty"` // or else the calls that hold the events with these ids
}

// Check refuses a lens that has too many parts.
func (l Lens) Check() error {
	if len(l.Opened) > maxTerms {
		return errors.New("at most " + display.Count(maxTerms, "call") + " can be unfolded one by one")
	}
	return checkTerms(l.Only)
}

// An axis is the place of every node under one lens.
type axis struct {
	lens   Lens
	shape  []int32 // see shapesUnder
	at     []float64
	shown  []bool
	extent float64
	blocks []span // what each blockSize nodes and the edges into them cover
}

type span struct{ begin, end float64 }

const blockSize = 512

// axisOf returns the axis of a lens. The latest is kept.
func (x *Index) axisOf(lens Lens) *axis {
	if x.axis != nil && reflect.DeepEqual(x.axis.lens, lens) {
		return x.axis
	}
	a := &axis{lens: lens, shape: x.shapesUnder(lens), shown: make([]bool, len(x.shape))}
	keeps := x.matcher(a, lens.Only)
	for n := range a.shown {
		a.shown[n] = keeps(Node(n))
	}
	if lens.Wall {
		a.at = x.wallTimes()
	} else {
		a.at = x.closeGaps(a.shown)
	}
	for n := range Node(len(x.shape)) {
		if n%blockSize == 0 {
			a.blocks = append(a.blocks, span{math.Inf(1), 0})
		}
		a.extent = max(a.extent, a.at[n])
		if a.shown[n] {
			block := &a.blocks[n/blockSize]
			block.begin, block.end = min(block.begin, a.at[n]), max(block.end, a.at[n])
			previous, _ := x.waitBefore(a, n)
			block.begin = min(block.begin, a.at[cmp.Or(previous, n)], a.at[cmp.Or(x.From(n), n)])
			for _, p := range x.passagesTo(a, n) {
				block.begin = min(block.begin, a.at[p.Tail])
			}
			for _, cause := range x.arrowCauses(n) {
				block.begin = min(block.begin, a.at[cause])
			}
		}
	}
	x.axis = a
	return a
}

// arrowCauses is After of n, but none at a barrier, whose arrows would blacken the diagram.
func (x *Index) arrowCauses(n Node) []Node {
	if x.Barrier(n) != None {
		return nil
	}
	return x.After(n)
}

// closeGaps numbers the steps at which something is shown. The nodes of other steps fall between two numbers.
func (x *Index) closeGaps(shown []bool) []float64 {
	places := make([]float64, slices.Max(x.step)+1)
	for n, step := range x.step {
		if shown[n] {
			places[step] = 1
		}
	}
	var count float64
	for step, used := range places {
		places[step] = count - (1-used)/2
		count += used
	}
	at := make([]float64, len(x.step))
	for n, step := range x.step {
		at[n] = places[step]
	}
	at[None] = 0
	return at
}

// A Layout is the whole diagram under a lens, in outline.
type Layout struct {
	Extent float64    `json:"extent"` // the last place; the first is 0
	Shown  int        `json:"shown"`
	Lanes  [][2]int32 `json:"lanes"` // that have something shown: the first and the count of each run of them
	Bands  []Band     `json:"bands"`
}

// A Band is where the events of one process lie that have one number under a tag that cuts.
type Band struct {
	Tag     string  `json:"tag"`
	Process int     `json:"process"`
	Level   uint32  `json:"level"`
	Begin   float64 `json:"begin"`
	End     float64 `json:"end"`
}

// Layout returns the outline of the diagram.
func (x *Index) Layout(lens Lens) Layout {
	a := x.axisOf(lens)
	layout := Layout{Extent: a.extent, Lanes: [][2]int32{}, Bands: []Band{}}
	used := make([]bool, len(x.Lanes))
	for n, shown := range a.shown {
		if shown {
			used[x.lane(Node(n))] = true
			layout.Shown++
		}
	}
	for lane := range used {
		switch {
		case !used[lane]:
		case lane > 0 && used[lane-1]:
			layout.Lanes[len(layout.Lanes)-1][1]++
		default:
			layout.Lanes = append(layout.Lanes, [2]int32{int32(lane), 1})
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(x.tags)) {
		if cuts(tag) {
			layout.Bands = append(layout.Bands, x.bands(a, tag)...)
		}
	}
	return layout
}

// TagCut begins the name of a tag that is 0 before one cut, and 1 after it.
const TagCut = "cut "

func cuts(tag string) bool {
	return tag == TagSnapshot || tag == TagEpoch || strings.HasPrefix(tag, TagCut)
}

func (x *Index) bands(a *axis, tag string) []Band {
	var bands []Band
	found := map[[2]int]int{}
	for n, level := range x.tags[tag] {
		if !a.shown[n] {
			continue
		}
		key := [2]int{x.Folds[x.Lanes[x.lane(Node(n))].Fold].Process, int(level)}
		at, known := found[key]
		if !known {
			at, found[key] = len(bands), len(bands)
			bands = append(bands, Band{Tag: tag, Process: key[0], Level: level, Begin: a.at[n]})
		}
		bands[at].Begin, bands[at].End = min(bands[at].Begin, a.at[n]), max(bands[at].End, a.at[n])
	}
	slices.SortFunc(bands, func(a, b Band) int { return cmp.Or(a.Process-b.Process, cmp.Compare(a.Level, b.Level)) })
	return bands
}
