package match

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
)

// A tree is the match of one model, unfolded. It may have millions of nodes, so they hold no pointers.
type tree struct {
	*Result
	*scope
	model      *model.Model
	alphabet   automaton.Alphabet
	items      []*item
	goroutines []*goroutine // in order of id
	classes    []*class
	watched    int // events of all goroutines

	nodes    list[node]   // in preorder
	spans    list[span]   // in the order of their nodes, and then of their goroutines
	mismatch *diagnosis   // nil if the model matched
	unmet    []*Violation // of what it requires

	extents map[string][]extent // see instances
}

// An item is a statement at one place in a model, or a step: the parts that stand together.
type item struct {
	*model.Statement
	number int32
	name   string
	body   []*item
	role   *role // of a part
	isStep bool
	isLast bool // a step that nothing can follow
}

// A role is a part, with the goroutines that it stands for in this run.
type role struct {
	*model.Part
	*automaton.Automaton
	goroutines []*goroutine
	classes    []*class
}

// A goroutine is one of the run that has a part in the model.
type goroutine struct {
	*history.Goroutine
	function string // what the report calls it
	number   int32
	class    *class
	events   []eventgraph.Node
	symbols  []automaton.Symbol // one for each of events
}

// A node is an instance of an event or of a part.
type node struct {
	item  int32
	end   int32 // the node after its last descendant
	spans int32 // the first that is its own or a descendant's
}

// A span is what one goroutine gave to one part: the watched ones among its events[from:to].
type span struct{ goroutine, from, to int32 }

func (t *tree) itemOf(n int32) *item { return t.items[t.nodes.at(n).item] }

// spansOf returns the range of the spans below a node.
func (t *tree) spansOf(n int32) (first, end int32) {
	if after := t.nodes.at(n).end; after < t.nodes.length {
		return t.nodes.at(n).spans, t.nodes.at(after).spans
	}
	return t.nodes.at(n).spans, t.spans.length
}

func (t *tree) symbolsOf(s span) []automaton.Symbol {
	return t.goroutines[s.goroutine].symbols[s.from:s.to]
}

// length returns the number of watched events of s.
func (t *tree) length(s span) (events int) {
	for _, symbol := range t.symbolsOf(s) {
		if symbol != automaton.Unwatched {
			events++
		}
	}
	return events
}

// isOpen reports whether a node was under way when the match failed.
func (t *tree) isOpen(n int32) bool {
	return t.mismatch != nil && (n >= t.mismatch.firstPart || slices.Contains(t.mismatch.open, n))
}

const pageSize = 1 << 12

// A list grows by pages, since growing a slice would double the peak of memory.
type list[T any] struct {
	pages  []*[pageSize]T
	length int32
}

func (l *list[T]) at(i int32) *T { return &l.pages[uint32(i)/pageSize][uint32(i)%pageSize] }

func (l *list[T]) add(value T) int32 {
	if int(l.length) == len(l.pages)*pageSize {
		l.pages = append(l.pages, new([pageSize]T))
	}
	*l.at(l.length) = value
	l.length++
	return l.length - 1
}
