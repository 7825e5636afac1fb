package viewer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// Bounds on a match tree.
const (
	maxChildren = 40  // of a branch, apart from those that failed
	maxParts    = 400 // the abstract events that a search can name
)

type tree struct {
	Title    string    `json:"title"`
	About    string    `json:"about"`
	Failed   bool      `json:"failed"`
	Notes    []string  `json:"notes"`
	Problems []problem `json:"problems"`
	Roots    []branch  `json:"roots"`
}

type branch struct {
	Kind     string   `json:"kind,omitempty"`
	Label    string   `json:"label"`
	Pos      string   `json:"pos,omitempty"`
	Source   string   `json:"source,omitempty"`
	Count    string   `json:"count,omitempty"`
	Failed   bool     `json:"failed,omitempty"`
	Link     link     `json:"link"`
	Children []branch `json:"children,omitempty"`
}

// A problem is a mismatch or a false assertion, with the events that show it.
type problem struct {
	Title string   `json:"title"`
	Pos   string   `json:"pos"` // in the model
	Lines []branch `json:"lines"`
}

// A treeBuilder makes the tree of a match.
type treeBuilder struct {
	*Viewer
	parts int
}

// A Match is how a run matches a model.
type Match struct {
	Report *match.Report // all that the page says of it
	result *match.Result // which events each abstract one has
}

// NewMatch holds the run against a model. It returns nil if there is no model.
func NewMatch(run *history.Run, file *model.File, options match.Options) (*Match, error) {
	if file == nil {
		return nil, nil
	}
	result, err := match.Run(run, file, options)
	if err != nil {
		return nil, err
	}
	report, err := result.Report()
	if err != nil {
		return nil, err
	}
	return &Match{report, result}, nil
}

// matchTree returns the match as the page draws it, and names its abstract events in the index.
func (v *Viewer) matchTree() *tree {
	s, report := &treeBuilder{Viewer: v}, v.options.Match.Report
	t := &tree{
		Title: "Match", About: "Alike abstract events are one line, which leads to the first of them.",
		Failed: !report.Matched, Notes: cleanAll(report.Notes), Problems: []problem{}, Roots: []branch{},
	}
	for _, m := range report.Mismatches {
		t.Problems = append(t.Problems, s.mismatch(m))
	}
	for _, violation := range report.Violations {
		t.Problems = append(t.Problems, s.violation(violation))
	}
	for _, root := range report.Models {
		t.Roots = append(t.Roots, s.branch(root, link{}))
	}
	return t
}

// branch returns the tree below n. A node with no path of its own lights the events of the one above it.
func (s *treeBuilder) branch(n *match.Node, above link) branch {
	if n.Leaf != nil {
		b := s.leaf("", n.Leaf)
		b.Label, b.Link.Search = display.Clip(n.Label, maxText), above.Search
		return b
	}
	b := branch{Kind: string(n.Kind), Label: display.Clip(n.Label, maxText), Count: display.Count(n.Events, "event"), Failed: n.Failed}
	if n.Events > 0 {
		b.Link.Search = cmp.Or(s.part(n.Path), above.Search)
	}
	children := n.Children
	if n.Kind == match.PartNode && len(children) == 1 && children[0].Label == n.Name { // one goroutine needs no line
		children = children[0].Children
	}
	left := 0
	for i, child := range children {
		if i >= maxChildren && !child.Failed {
			left++
			continue
		}
		b.Children = append(b.Children, s.branch(child, b.Link))
		b.Link.Event = cmp.Or(b.Link.Event, b.Children[len(b.Children)-1].Link.Event)
	}
	if left > 0 {
		b.Children = append(b.Children, branch{Count: "and " + display.Number(left) + " more; 'ddgen match --all' lists them"})
	}
	return b
}

// part returns a search for the abstract event at a path, or "" if there is no single one.
func (s *treeBuilder) part(path string) string {
	s.parts++
	if path == "" || s.parts > maxParts {
		return ""
	}
	instance, err := s.options.Match.result.Find(path)
	if err != nil {
		return ""
	}
	var stretches []diagram.Stretch
	for _, span := range instance.Spans() {
		stretches = append(stretches, diagram.Stretch{Lane: int32(s.index.LaneOf(span.Goroutine)), First: span.First, Last: span.Last})
	}
	name := display.Clean(path)
	s.index.NamePart(name, stretches)
	return term("match", name)
}

func (s *treeBuilder) leaf(lead string, leaf *match.Leaf) branch {
	return branch{
		Kind: lead, Label: display.Clip(leaf.Text, maxText), Pos: s.position(leaf.Pos), Source: display.Clip(leaf.Source, maxText),
		Link: link{Event: s.nodeID(s.index.Lookup(leaf.Event))},
	}
}

// addLeaves puts below b those of leaves that exist.
func (s *treeBuilder) addLeaves(b *branch, lead string, leaves ...*match.Leaf) {
	for _, leaf := range leaves {
		if leaf != nil {
			b.Children = append(b.Children, s.leaf(lead, leaf))
			b.Link.Event = cmp.Or(b.Children[len(b.Children)-1].Link.Event, b.Link.Event)
		}
	}
}

func (s *treeBuilder) mismatch(m *match.Mismatch) problem {
	p := problem{
		Title: display.Clip(fmt.Sprintf("Mismatch in %s, after %s of %s", m.Path, display.Number(m.Reached), display.Count(m.Watched, "watched event")), maxText),
		Pos:   display.Clean(m.At), Lines: []branch{},
	}
	for _, reason := range cleanAll(m.Reasons) {
		p.Lines = append(p.Lines, branch{Label: reason})
	}
	for _, g := range m.Groups {
		if g.Status == match.Matched || g.Status == match.Idle {
			continue
		}
		b := branch{Kind: string(g.Status), Label: display.Times(display.Clip(g.Func, maxText), g.Count)}
		if g.Count == 1 && len(g.Goroutines) == 1 {
			if n := s.index.Latest(g.Goroutines[0], ""); n != diagram.None {
				b.Label = s.names.Goroutine(s.index.Goroutine(n))
			}
		}
		if g.Since != "" {
			b.Count = "as early as " + display.Clip(g.Since, maxText)
		}
		s.addLeaves(&b, "after", g.After)
		s.addLeaves(&b, "expected", g.Expected...)
		s.addLeaves(&b, "found", g.Found)
		s.addLeaves(&b, "comes of", g.HeldBy)
		p.Lines = append(p.Lines, b)
	}
	return p
}

func (s *treeBuilder) violation(v *match.Violation) problem {
	p := problem{
		Title: display.Clip(fmt.Sprintf("False for %s of %s %s: %s", display.Number(v.Failed), display.Number(v.Instances), v.Subject, v.Assertion), maxText),
		Pos:   display.Clean(v.At), Lines: []branch{},
	}
	for _, e := range v.Examples {
		var values []string
		for _, binding := range e.Values {
			values = append(values, binding.Name+" = "+binding.Value)
		}
		b := branch{Label: display.Clip(e.Path, maxText), Source: display.Clip(strings.Join(values, ", "), maxText), Link: link{Search: s.part(e.Path)}}
		s.addLeaves(&b, "begins with", e.First)
		if e.Comparison != nil {
			for _, witness := range []*match.Witness{e.Comparison.Forward, e.Comparison.Backward} {
				if witness != nil {
					s.addLeaves(&b, "this", witness.From)
					s.addLeaves(&b, "happens before", witness.To)
				}
			}
		}
		p.Lines = append(p.Lines, b)
	}
	return p
}
