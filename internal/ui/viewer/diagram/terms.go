package diagram

import (
	"slices"
	"strings"
)

// A Term is one condition on an event. It is met if any of its parts is.
type Term struct {
	Not    bool     `json:"not,omitempty"`
	Shapes []int32  `json:"shapes,omitempty"`
	Folds  []int32  `json:"folds,omitempty"`
	IDs    []string `json:"ids,omitempty"`   // of the event, its goroutine or its object
	Value  string   `json:"value,omitempty"` // a part of its recorded value, in any case
	Part   string   `json:"part,omitempty"`  // see [Index.NamePart]
	Tag    string   `json:"tag,omitempty"`   // its number under this tag is from Low to High
	Low    uint32   `json:"low,omitempty"`
	High   uint32   `json:"high,omitempty"`
}

// A test is a term whose parts have been looked up.
type test struct {
	Term
	shapes, folds  []bool
	lanes, objects []int32
	nodes          []Node
	valued         map[Node]bool
	stretches      map[int32]Stretch // by lane
	numbers        []uint32
}

// matcher returns a function that reports whether a node can be shown and meets every term.
func (x *Index) matcher(a *axis, terms []Term) func(Node) bool {
	tests := make([]test, len(terms))
	for i, term := range terms {
		tests[i] = x.prepare(term)
	}
	return func(n Node) bool {
		if a.shape[n] == 0 {
			return false
		}
		for i := range tests {
			if x.meets(a, n, &tests[i]) == tests[i].Not {
				return false
			}
		}
		return true
	}
}

func (x *Index) meets(a *axis, n Node, t *test) bool {
	return t.shapes[a.shape[n]] || t.folds[x.Lanes[x.lane(n)].Fold] || slices.Contains(t.lanes, x.lane(n)) || slices.Contains(t.nodes, n) ||
		(slices.Contains(t.objects, x.object[n]) || t.valued != nil && t.valued[n]) && !x.isCall(a, n) ||
		t.stretches != nil && x.isWithin(n, t.stretches) || t.numbers != nil && t.Low <= t.numbers[n] && t.numbers[n] <= t.High
}

func (x *Index) isWithin(n Node, stretches map[int32]Stretch) bool {
	s, exists := stretches[x.lane(n)]
	return exists && s.First <= x.Seq(n) && x.Seq(n) <= s.Last
}

func (x *Index) prepare(term Term) test {
	t := test{
		Term: term, shapes: setOf(term.Shapes, len(x.Shapes)), folds: setOf(term.Folds, len(x.Folds)),
		numbers: x.tags[term.Tag],
	}
	for _, id := range term.IDs {
		t.lanes, t.objects, t.nodes = append(t.lanes, x.findLane(id)), append(t.objects, x.findObject(id)), append(t.nodes, x.Lookup(id))
	}
	if stretches := x.parts[term.Part]; stretches != nil {
		t.stretches = map[int32]Stretch{}
		for _, s := range stretches {
			t.stretches[s.Lane] = s
		}
	}
	if part := strings.ToLower(term.Value); part != "" {
		t.valued = map[Node]bool{}
		for _, v := range x.values {
			if strings.Contains(strings.ToLower(x.valueText(v)), part) {
				t.valued[v.node], t.valued[x.From(v.node)] = true, true
			}
		}
	}
	return t
}

func setOf(indexes []int32, size int) []bool {
	set := make([]bool, size)
	for _, i := range indexes {
		if i >= 0 && int(i) < size {
			set[i] = true
		}
	}
	return set
}

// findObject returns the number of the object with that id, or -1.
func (x *Index) findObject(id string) int32 {
	colon := strings.LastIndexByte(id, ':')
	if colon < 0 {
		return -1
	}
	lane := x.findLane(id[:colon])
	if lane < 0 {
		return -1
	}
	for number, o := range x.objects {
		if o.Exists() && o.Creator() == x.Lanes[lane].Goroutine && strings.HasSuffix(o.ID(), id[colon:]) {
			return int32(number)
		}
	}
	return -1
}
