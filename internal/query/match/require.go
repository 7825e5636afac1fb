package match

import (
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file is what must happen at all. A pattern cannot say that, where any one goroutine may have no work.

// require notes each event that the model requires and that none of its goroutines had.
func (b *binder) require(r *model.Requirement) {
	set := b.set(r.Set)
	for _, a := range r.Atoms {
		b.checkAtom(a)
		fitting := make([]bool, len(b.labels))
		for number, label := range b.labels {
			fitting[number] = b.mentions(a, label) && isAt(label.Site, a.Place) && label.Flags&trace.Panicked == 0
		}
		has := func(g *history.Goroutine) bool {
			return slices.ContainsFunc(b.graph.Events(g.Index), func(n eventgraph.Node) bool { return fitting[b.graph.LabelNumber(n)] && b.holds(a, n) })
		}
		if slices.ContainsFunc(set, has) {
			continue
		}
		reason := fmt.Sprintf("no goroutine of %s did %s, which the model requires", r.Heading, a.Text)
		if len(set) == 0 {
			reason = fmt.Sprintf("the run has no %s, which the model requires to do %s", r.Heading, a.Text)
		}
		b.unmet = append(b.unmet, &Violation{
			At: a.At.String(), Subject: r.Heading, Assertion: "require " + a.Text, Instances: len(set), Failed: len(set), Examples: []*Example{}, Reason: reason,
		})
	}
}

// isIdle reports whether a model matches only because the run has none of its goroutines.
func (t *tree) isIdle() bool {
	return t.mismatch == nil && len(t.goroutines) == 0 && len(t.model.Required) == 0
}

// failIfIdle refuses a run that no model of the file is about. One of several may well describe what need not happen.
func (r *Result) failIfIdle() {
	if slices.ContainsFunc(r.trees, func(t *tree) bool { return !t.isIdle() }) {
		return
	}
	for _, t := range r.trees {
		root := t.model.Root
		t.unmet = append(t.unmet, &Violation{
			At: root.At.String(), Subject: root.Name, Assertion: "goroutines > 0", Instances: 1, Failed: 1, Examples: []*Example{},
			Reason: "the run has none of the goroutines of " + root.Name,
		})
	}
}
