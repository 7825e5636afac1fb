package redact

import (
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/match"
)

// Match returns a match's verdict and tree without the values that it read.
// A model may ask about values, so it has to be matched before [Run] removes them.
func Match(report *match.Report) *match.Report {
	kept := &match.Report{
		Matched: report.Matched, Models: each(report.Models, node),
		Mismatches: each(report.Mismatches, mismatch), Violations: each(report.Violations, violation),
	}
	if len(report.Notes) > 0 { // they may quote what a replay printed
		kept.Notes = []string{"the match could not see everything: 'ddgen match' prints its " + display.Count(len(report.Notes), "note")}
	}
	return kept
}

func each[T any](items []T, keep func(T) T) (kept []T) {
	for _, item := range items {
		kept = append(kept, keep(item))
	}
	return kept
}

func node(n *match.Node) *match.Node {
	name, label := action(n.Name), n.Label
	if len(n.Attributes) > 0 {
		label, _, _ = strings.Cut(label, "  "+n.Attributes[0].Name+" = ")
	}
	return &match.Node{
		Kind: n.Kind, Name: name, Label: strings.Replace(label, display.Clean(n.Name), display.Clean(name), 1),
		Path: n.Path, Failed: n.Failed, Events: n.Events, Children: each(n.Children, node), Leaf: leaf(n.Leaf),
	}
}

func leaf(l *match.Leaf) *match.Leaf {
	if l == nil {
		return nil
	}
	return &match.Leaf{Event: l.Event, Text: action(l.Text), Pos: l.Pos, Source: source(l.Pos, l.Source)}
}

// actionData matches a mark's name with the values that follow it, or a connection's network with its address.
var actionData = regexp.MustCompile(`(?s)\b(?:(mark \S+) [^=]*=|(tcp|udp|unix|unixgram|unixpacket|net):).*`)

// action returns the words for an event, such as "send jobs", as far as they come from the code.
func action(text string) string { return actionData.ReplaceAllString(text, "$1$2") }

func mismatch(m *match.Mismatch) *match.Mismatch {
	return &match.Mismatch{
		Model: m.Model, Path: m.Path, At: m.At, Reached: m.Reached, Watched: m.Watched, Reasons: m.Reasons, Groups: each(m.Groups, group),
	}
}

func group(g *match.Group) *match.Group {
	return &match.Group{
		Status: g.Status, Count: g.Count, Func: g.Func, Goroutines: g.Goroutines, Since: g.Since,
		After: leaf(g.After), Expected: each(g.Expected, leaf), Found: leaf(g.Found), HeldBy: leaf(g.HeldBy),
	}
}

func violation(v *match.Violation) *match.Violation {
	return &match.Violation{
		At: v.At, Subject: v.Subject, Assertion: v.Assertion, Instances: v.Instances, Failed: v.Failed, Examples: each(v.Examples, example),
	}
}

func example(e *match.Example) *match.Example {
	kept := &match.Example{Path: e.Path, First: leaf(e.First)}
	for _, binding := range e.Values {
		kept.Values = append(kept.Values, match.Binding{Name: binding.Name, Value: leftOut})
	}
	if e.Comparison != nil {
		kept.Comparison = &match.Comparison{Forward: witness(e.Comparison.Forward), Backward: witness(e.Comparison.Backward)}
	}
	return kept
}

func witness(w *match.Witness) *match.Witness {
	if w == nil {
		return nil
	}
	return &match.Witness{From: leaf(w.From), To: leaf(w.To)}
}
