package match

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A Relation is how one abstract event stands to another.
type Relation string

// The relations. One event reaches another if any of its events happens before, or is, any of the other's.
const (
	Precedes   Relation = model.Precedes   // only the first reaches the second
	Follows    Relation = "follows"        // only the second reaches the first
	Overlaps   Relation = model.Overlaps   // each reaches the other
	Concurrent Relation = model.Concurrent // neither does
)

// bounds are the first and the last event of one goroutine in some instances.
type bounds struct{ first, last eventgraph.Node }

// boundsOf lists the goroutines in the order in which the instances come to them.
func boundsOf(instances []Instance) (all []bounds) {
	places := map[*history.Goroutine]int{}
	for _, i := range instances {
		for s := range i.spans() {
			m := i.tree.goroutines[s.goroutine]
			b := bounds{m.events[s.from], m.events[s.to-1]}
			if k, known := places[m.Goroutine]; known {
				all[k] = bounds{min(all[k].first, b.first), max(all[k].last, b.last)}
			} else {
				places[m.Goroutine], all = len(all), append(all, b)
			}
		}
	}
	return all
}

// A Comparison is a relation with its evidence.
type Comparison struct {
	Relation Relation `json:"relation"`
	Forward  *Witness `json:"forward,omitempty"`  // from the first to the second
	Backward *Witness `json:"backward,omitempty"` // from the second to the first
}

// A Witness is an event of one abstract event that happens before, or is, an event of another.
type Witness struct {
	From *Leaf `json:"from"`
	To   *Leaf `json:"to"`
}

// Relate says how a stands to b.
func (r *Result) Relate(a, b Instance) (_ Comparison, err error) {
	defer catch(&err)
	r.refill(a.tree.model.Root.At)
	return r.compare(boundsOf([]Instance{a}), boundsOf([]Instance{b})), nil
}

func (r *Result) compare(a, b []bounds) Comparison {
	return Comparison{r.relation(a, b), r.witness(a, b), r.witness(b, a)}
}

func (r *Result) relation(a, b []bounds) Relation {
	switch forward, backward := r.reaches(a, b), r.reaches(b, a); {
	case forward && backward:
		return Overlaps
	case forward:
		return Precedes
	case backward:
		return Follows
	}
	return Concurrent
}

// witness names the first goroutine of b that a reaches, and the first of a that reaches that.
// It halves the lists rather than take what a search meets first, which would depend on the schedule.
func (r *Result) witness(a, b []bounds) *Witness {
	if !r.reaches(a, b) {
		return nil
	}
	first := func(list []bounds, holds func([]bounds) bool) []bounds {
		for len(list) > 1 {
			if half := len(list) / 2; holds(list[:half]) {
				list = list[:half]
			} else {
				list = list[half:]
			}
		}
		return list
	}
	b = first(b, func(some []bounds) bool { return r.reaches(a, some) })
	a = first(a, func(some []bounds) bool { return r.reaches(some, b) })
	return &Witness{r.leaf(a[0].first), r.leaf(b[0].last)}
}

// reaches searches back from b's last events, and no farther than a's earliest.
func (r *Result) reaches(a, b []bounds) bool {
	if len(a) == 0 {
		return false
	}
	earliest := slices.MinFunc(a, func(x, y bounds) int { return cmp.Compare(x.first, y.first) }).first
	firsts, searched := map[*history.Goroutine]eventgraph.Node{}, map[*history.Goroutine]eventgraph.Node{}
	for _, each := range a {
		firsts[r.graph.Goroutine(each.first)] = each.first
	}
	var pending []eventgraph.Node
	for _, each := range b {
		pending = append(pending, each.last)
	}
	r.spend(len(a) + len(b))
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if n < earliest {
			continue
		}
		g := r.graph.Goroutine(n)
		if first, ok := firsts[g]; ok && first <= n {
			return true
		}
		done := searched[g]
		for searched[g] = max(done, n); n > done && n >= earliest; n = r.graph.Previous(n) {
			r.spend(2 + len(r.graph.After(n)))
			pending = r.appendCauses(pending, n)
		}
	}
	return false
}

// appendCauses appends the events of other goroutines that n follows as far as the models can tell. Of libraries that they do not see,
// only the messages count that those pass from the user's code to the user's code. Two calls of log.Print order nothing.
func (r *Result) appendCauses(causes []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
	if r.ordered[r.graph.LabelNumber(n)] {
		if from := r.graph.From(n); from != eventgraph.None && r.ordered[r.graph.LabelNumber(from)] {
			causes = append(causes, from)
		}
		for _, cause := range r.graph.After(n) {
			if r.ordered[r.graph.LabelNumber(cause)] {
				causes = append(causes, cause)
			}
		}
	}
	return append(causes, r.graph.Via(n)...)
}
