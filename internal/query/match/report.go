package match

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Report is a result for people and for programs. Its size follows the model and not the run.
type Report struct {
	Matched    bool         `json:"matched"` // there is no mismatch and no violation, in a run that is whole
	Unknown    bool         `json:"unknown"` // a part of the run is missing, and nothing in the rest is wrong
	Models     []*Node      `json:"models"`
	Mismatches []*Mismatch  `json:"mismatches"`
	Violations []*Violation `json:"violations"`
	Partitions []*Partition `json:"partitions"`
	Notes      []string     `json:"notes"` // what the match could not see

	names *display.Names
}

// Report folds the trees, and works out the file's attributes, assertions and partitions.
func (r *Result) Report() (_ *Report, err error) {
	defer catch(&err)
	report := &Report{Mismatches: []*Mismatch{}, Violations: []*Violation{}, Partitions: []*Partition{}, names: r.names}
	for _, t := range r.trees {
		r.refill(t.model.Root.At)
		root := t.fold()
		root.Failed = root.Failed || len(t.unmet) > 0
		report.Models, report.Violations = append(report.Models, root), append(report.Violations, t.unmet...)
		if t.mismatch != nil {
			report.Mismatches = append(report.Mismatches, t.explain())
		}
	}
	for _, q := range r.file.Assertions {
		if v := r.assert(q); v != nil {
			report.Violations = append(report.Violations, v)
		}
	}
	for _, q := range r.file.Partitions {
		report.Partitions = append(report.Partitions, r.partition(q))
	}
	report.Unknown = r.notePartial() && !report.showsFault()
	report.Matched = !report.Unknown && len(report.Mismatches)+len(report.Violations) == 0
	report.Notes = append([]string{}, r.notes...)
	return report, nil
}

// notePartial reports whether a part of the run is missing, and says which.
func (r *Result) notePartial() bool {
	var gaps []string
	if len(r.run.Damage) > 0 {
		gaps = append(gaps, "a part of the run is unreadable or was not recorded, and the match saw only the rest")
	}
	for _, p := range r.run.Processes {
		if p.Trace.Horizon != 0 {
			gaps = append(gaps, "the trace of "+p.ID+" was kept within a size, and the match saw only its last epochs")
		}
		if p.Running() {
			gaps = append(gaps, p.ID+" still runs, and the match saw only its events so far")
		}
	}
	for _, gap := range gaps {
		r.note("%s", gap)
	}
	return len(gaps) > 0
}

// showsFault reports whether something failed by what the run has, rather than by what it lacks.
func (r *Report) showsFault() bool {
	isWrong := func(g *Group) bool { return g.Status == Unexpected || g.Status == Late || g.Status == Surplus }
	return slices.ContainsFunc(r.Violations, func(v *Violation) bool { return v.Reason == "" }) ||
		slices.ContainsFunc(r.Mismatches, func(m *Mismatch) bool { return slices.ContainsFunc(m.Groups, isWrong) })
}

// A Leaf is an event, or a line at which one could happen.
type Leaf struct {
	Event  string `json:"event,omitempty"` // its id
	Text   string `json:"text"`            // such as "send jobs"
	Pos    string `json:"pos,omitempty"`
	Source string `json:"source,omitempty"` // the text of that line

	site *trace.Site
	ref  history.Ref
}

func (r *Result) leafAt(text string, p *history.Process, site *trace.Site) *Leaf {
	return &Leaf{Text: text, Pos: history.Position(site), Source: r.lines.Of(p, site), site: site}
}

func (r *Result) leaf(n eventgraph.Node) *Leaf {
	label := r.label(n)
	leaf := r.leafAt(actionOf(label), r.graph.Goroutine(n).Process, label.Site)
	if label.Kind == trace.Mark {
		payload, _ := r.markOf(n)
		leaf.Text = "mark " + display.Mark(label.Site, payload)
	}
	leaf.ref = r.graph.Ref(n)
	leaf.Event = leaf.ref.ID()
	return leaf
}

// actionOf describes events as a model would.
func actionOf(label *eventgraph.Label) string {
	names := namesOf(label)
	action, name := label.Action(), cmp.Or(names[0], names[1])
	switch {
	case isClosed(label):
		action = model.Closed
	case label.Kind == trace.Start || label.Kind == trace.End || label.Kind == trace.Quit || label.Kind == trace.Default:
		name = ""
	}
	action = strings.TrimSpace(action + " " + display.Clip(name, 48))
	if label.Flags&trace.Panicked != 0 {
		action += " (panicked)"
	}
	return action
}

func (r *Result) numberLeaves() {
	type leafKey struct{ action, position string }
	numbers := map[leafKey]int32{}
	for _, label := range r.labels {
		key := leafKey{actionOf(label), history.Position(label.Site)}
		if _, known := numbers[key]; !known {
			numbers[key] = int32(len(numbers))
		}
		r.leaves = append(r.leaves, numbers[key])
	}
}

func (r *Result) leafNumber(n eventgraph.Node) int32 { return r.leaves[r.graph.LabelNumber(n)] }
