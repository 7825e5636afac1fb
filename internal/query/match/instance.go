package match

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
	"github.com/ddgen/ddgen/logging/trace"
)

// An Instance is one abstract event: of a model, an event, a named part, a behavior or a mark.
type Instance struct {
	tree  *tree
	name  string
	index int32      // among the tree's instances of name
	only  *goroutine // if not nil, the one goroutine that it is narrowed to
}

// An extent places an instance in a tree. It is a whole node, or a stretch of one of its spans.
type extent struct {
	node     int32
	span     int32 // or wholeNode
	from, to int32
	depth    int32 // of behaviors
}

const wholeNode = -1

func (e extent) compare(other extent) int {
	return cmp.Or(cmp.Compare(e.node, other.node), cmp.Compare(e.span, other.span), cmp.Compare(e.from, other.from), cmp.Compare(e.depth, other.depth))
}

// instances returns the extents of a name in the order of the tree.
func (t *tree) instances(name string) []extent {
	extents, known := t.extents[name]
	if known {
		return extents
	}
	subject := t.file.Subject(name)
	for n := range t.nodes.length {
		it := t.itemOf(n)
		if subject == model.Abstract && it.name == name {
			extents = append(extents, extent{node: n, span: wholeNode})
		}
		if it.role == nil || subject == model.Abstract || subject == model.Behavior && !it.role.HasBehaviors {
			continue
		}
		for s, end := t.spansOf(n); s < end; s++ {
			if subject == model.Behavior {
				extents = t.appendBehaviors(extents, name, n, s)
			} else {
				extents = t.appendMarks(extents, name, n, s)
			}
		}
	}
	t.extents[name] = extents
	return extents
}

func (t *tree) appendBehaviors(extents []extent, name string, n, s int32) []extent {
	stretch := *t.spans.at(s)
	t.itemOf(n).role.Parse(t.symbolsOf(stretch), func(i int, context *automaton.Context, kept int) {
		for context != nil && context.Name != name {
			context = context.Outer
		}
		if at := stretch.from + int32(i); context.Depth() > kept {
			extents = append(extents, extent{n, s, at, at + 1, int32(context.Depth())})
		} else if context != nil {
			extents[len(extents)-1].to = at + 1
		}
	})
	return extents
}

func (t *tree) appendMarks(extents []extent, name string, n, s int32) []extent {
	stretch := *t.spans.at(s)
	for m, at := t.goroutines[stretch.goroutine], stretch.from; at < stretch.to; at++ {
		if label := t.label(m.events[at]); label.Kind == trace.Mark && label.Site.Name == name && m.symbols[at] != automaton.Unwatched {
			extents = append(extents, extent{n, s, at, at + 1, math.MaxInt32})
		}
	}
	return extents
}

func (i Instance) extent() extent { return i.tree.instances(i.name)[i.index] }

// within returns the instances of name that lie inside i.
func (i Instance) within(name string) (inner []Instance) {
	outer, all := i.extent(), i.tree.instances(name)
	beyond := extent{node: outer.node, span: outer.span, from: outer.to}
	if outer.span == wholeNode {
		beyond = extent{node: i.tree.nodes.at(outer.node).end, span: wholeNode}
	}
	first := sort.Search(len(all), func(k int) bool { return all[k].compare(outer) > 0 })
	end, _ := slices.BinarySearchFunc(all, beyond, extent.compare)
	i.tree.spend(10 * (1 + max(end-first, 0)))
	for k := first; k < end; k++ {
		if found := (Instance{i.tree, name, int32(k), i.only}); i.only == nil || !found.isEmpty() {
			inner = append(inner, found)
		}
	}
	return inner
}

// spans yields the stretches of i. Those of one goroutine come in order.
func (i Instance) spans() iter.Seq[span] {
	return func(yield func(span) bool) {
		e := i.extent()
		first, end := e.span, e.span+1
		if e.span == wholeNode {
			first, end = i.tree.spansOf(e.node)
		}
		for ; first < end; first++ {
			s := *i.tree.spans.at(first)
			i.tree.spend(1)
			if e.span != wholeNode {
				s.from, s.to = e.from, e.to
			}
			if (i.only == nil || i.only.number == s.goroutine) && !yield(s) {
				return
			}
		}
	}
}

func (i Instance) firstSpan() (span, bool) {
	for s := range i.spans() {
		return s, true
	}
	return span{}, false
}

func (i Instance) isEmpty() bool {
	_, found := i.firstSpan()
	return !found
}

// A Span is the stretch of one goroutine from its first event in an instance to its last, by their Seq.
type Span struct {
	Goroutine   *history.Goroutine
	First, Last uint64
}

// Spans returns a span for each goroutine that takes part in i.
func (i Instance) Spans() (spans []Span) {
	i.tree.refill(i.tree.model.Root.At)
	graph := i.tree.graph
	for _, b := range boundsOf([]Instance{i}) {
		spans = append(spans, Span{graph.Goroutine(b.first), graph.Seq(b.first), graph.Seq(b.last)})
	}
	return spans
}
