package diagram

import (
	"cmp"
	"slices"
)

// maxFound is the most events that one search returns.
const maxFound = 200

// A Brief is an event in a list.
type Brief struct {
	ID    string  `json:"id"`
	Name  string  `json:"name"` // of its goroutine
	Lane  int32   `json:"lane"`
	X     float64 `json:"x"`
	Shape int32   `json:"shape"` // 0 if the run's filter dropped it
}

func (x *Index) brief(a *axis, n Node) Brief {
	return Brief{ID: x.ID(n), Name: x.names.FunctionAt(x.Goroutine(n), x.Seq(n)), Lane: x.lane(n), X: a.at[n], Shape: cmp.Or(a.shape[n], x.shape[n])}
}

// A Search asks for the next events in the diagram's order, which is by place and then by node.
type Search struct {
	Lens
	Terms    []Term   `json:"terms,omitempty"`
	Lanes    [2]int32 `json:"lanes"`            // the first and the count of those to look in; all if the count is 0
	Beyond   string   `json:"beyond,omitempty"` // the id of the event to go on from
	X        *float64 `json:"x,omitempty"`      // or the place to begin at; with neither, the diagram's edge
	Backward bool     `json:"backward,omitempty"`
	Limit    int      `json:"limit"`
}

// Found is the answer to a search.
type Found struct {
	Total  int     `json:"total"`
	Passed int     `json:"passed"` // the matches that the search began beyond
	Events []Brief `json:"events"` // the nearest first
}

// Find scans every node once.
func (x *Index) Find(search Search) (Found, error) {
	if err := cmp.Or(search.Check(), checkTerms(search.Terms)); err != nil {
		return Found{}, err
	}
	a := x.axisOf(search.Lens)
	matches, limit := x.matcher(a, search.Terms), max(1, min(search.Limit, maxFound))
	direction, n := 1, Node(1)
	if search.Backward {
		direction, n = -1, Node(x.Len())
	}
	compare := func(m, n Node) int { return direction * cmp.Or(cmp.Compare(a.at[m], a.at[n]), cmp.Compare(m, n)) }
	beyond, found := x.Lookup(search.Beyond), Found{Events: []Brief{}}
	var nearest []Node
	for ; n != None && int(n) <= x.Len(); n = Node(int(n) + direction) {
		if offset := x.lane(n) - search.Lanes[0]; !a.shown[n] || search.Lanes[1] > 0 && (offset < 0 || offset >= search.Lanes[1]) || !matches(n) {
			continue
		}
		found.Total++
		if beyond != None && compare(n, beyond) <= 0 || search.X != nil && direction*cmp.Compare(a.at[n], *search.X) < 0 {
			found.Passed++
		} else if len(nearest) < limit || compare(n, nearest[limit-1]) < 0 {
			at, _ := slices.BinarySearchFunc(nearest, n, compare)
			nearest = slices.Insert(nearest[:min(len(nearest), limit-1)], at, n)
		}
	}
	for _, n := range nearest {
		found.Events = append(found.Events, x.brief(a, n))
	}
	return found, nil
}
