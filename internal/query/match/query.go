package match

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxExamples = 5    // instances that a violation or a class names
	maxClasses  = 1000 // of a partition
)

// A Violation is an assertion that does not hold for every instance, or an event that must happen and does not.
type Violation struct {
	At        string     `json:"at"` // in the model file
	Subject   string     `json:"subject"`
	Assertion string     `json:"assertion"`
	Instances int        `json:"instances"`
	Failed    int        `json:"failed"`
	Examples  []*Example `json:"examples"`         // the first few that failed
	Reason    string     `json:"reason,omitempty"` // of the second sort, in words
}

// An Example is an instance for which an assertion is false.
type Example struct {
	Path       string      `json:"path"`
	First      *Leaf       `json:"first,omitempty"`    // its first event
	Values     []Binding   `json:"values,omitempty"`   // of the assertion's variables
	Comparison *Comparison `json:"relation,omitempty"` // of the last relation that did not hold
}

// A Binding is a name with its value as text.
type Binding struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Partition sorts the instances of a name by the value of an expression.
type Partition struct {
	Subject string   `json:"subject"`
	By      string   `json:"by"`
	Classes []*Class `json:"classes"`          // in order of value
	Others  int      `json:"others,omitempty"` // instances whose values came after the first 1,000
}

// A Class is the instances that have one value.
type Class struct {
	Value     any      `json:"value"`
	Instances int      `json:"instances"`
	Examples  []string `json:"examples"` // the paths of the first few
}

// complete yields the instances of a query's subject, but for those that were under way at a mismatch.
func (r *Result) complete(q *model.Query) iter.Seq[Instance] {
	return func(yield func(Instance) bool) {
		r.refill(q.At)
		for _, t := range r.trees {
			for k, e := range t.instances(q.Subject) {
				if !t.isOpen(e.node) && !yield(Instance{t, q.Subject, int32(k), nil}) {
					return
				}
			}
		}
	}
}

// assert returns nil if q holds.
func (r *Result) assert(q *model.Query) *Violation {
	v := &Violation{At: q.At.String(), Subject: q.Subject, Assertion: q.Text}
	for i := range r.complete(q) {
		v.Instances++
		if !truthOf(i.ask(q), q.Expression) {
			v.Failed++
			if v.Failed <= maxExamples {
				v.Examples = append(v.Examples, i.example(q))
			}
		}
	}
	if v.Instances == 0 && r.overlooksMarks(q.Subject) {
		check(q.At.Errorf("no pattern takes the marks %s that this run has, so the assertion would hold untried; give them a place in a part", q.Subject))
	} else if v.Instances == 0 {
		r.note("%s: the match has no complete %s, so this assertion was not tried", q.At, q.Subject)
	}
	if v.Failed == 0 {
		return nil
	}
	return v
}

// overlooksMarks reports whether the run has marks of that name, although every model matched without one.
func (r *Result) overlooksMarks(name string) bool {
	return r.file.Subject(name) == model.Mark &&
		!slices.ContainsFunc(r.trees, func(t *tree) bool { return t.mismatch != nil || len(t.unmet) > 0 }) &&
		slices.ContainsFunc(r.labels, func(label *eventgraph.Label) bool { return label.Kind == trace.Mark && label.Site.Name == name })
}

func (i Instance) example(q *model.Query) *Example {
	t, e := i.tree, &Example{Path: i.Path()}
	if s, found := i.firstSpan(); found {
		e.First = t.leaf(t.goroutines[s.goroutine].events[s.from])
	}
	for _, v := range q.Variables {
		if v.Field != "" || v.Name != model.This && v.Name != model.Previous {
			e.Values = append(e.Values, Binding{v.Key(), show(i.variable(v))})
		}
	}
	t.refuted = &e.Comparison
	defer func() { t.refuted = nil }()
	i.ask(q)
	return e
}

func (r *Result) partition(q *model.Query) *Partition {
	p, classes := &Partition{Subject: q.Subject, By: q.Text, Classes: []*Class{}}, map[any]*Class{}
	for i := range r.complete(q) {
		value := i.scalar(q)
		c := classes[value]
		if c == nil && len(classes) == maxClasses {
			p.Others++
			continue
		} else if c == nil {
			c = &Class{Value: value}
			classes[value], p.Classes = c, append(p.Classes, c)
		}
		c.Instances++
		if c.Instances <= maxExamples {
			c.Examples = append(c.Examples, i.Path())
		}
	}
	slices.SortFunc(p.Classes, func(a, b *Class) int { return compareValues(a.Value, b.Value) })
	return p
}

// compareValues puts numbers first.
func compareValues(a, b any) int {
	number := func(value any) (rank int, _ float64) {
		if large, ok := value.(uint64); ok {
			return 0, float64(large)
		} else if f, ok := eval.Float64(value); ok {
			return 0, f
		}
		return 1, 0
	}
	rankA, x := number(a)
	rankB, y := number(b)
	return cmp.Or(cmp.Compare(rankA, rankB), cmp.Compare(x, y), compareIDs(show(a), show(b)))
}

// show returns a value as short, clean text.
func show(value any) string {
	const width, elements = 80, 40
	switch value := value.(type) {
	case nil:
		return "nil"
	case string:
		return display.Clip(strconv.Quote(value), width)
	case Instance:
		return value.Path()
	case []Instance:
		return display.Count(len(value), "instance")
	case []any:
		return display.Clip(eval.Format(value[:min(len(value), elements)]), width)
	}
	return display.Clip(eval.Format(value), width)
}
