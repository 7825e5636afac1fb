package match

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ddgen/ddgen/internal/history/display"
)

// What fits on a screen.
const (
	shownVariants = 4 // alike-named children of a node
	shownChildren = 12
	shownGroups   = 4
	shownClasses  = 20
	shownModels   = 3 // that matched, with their trees
	sourceWidth   = 60
)

// A printer writes a report. Its cells are clean, so they hold no tabs.
type printer struct {
	*Report
	table *tabwriter.Writer
	all   bool
}

// WriteText writes the trees, what failed, the relations and the saved cuts. Unless all, it leaves out what would not fit on a screen.
func (a *Answer) WriteText(w io.Writer, all bool) error {
	out := bufio.NewWriter(w)
	p := &printer{a.Report, tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), all}
	for _, root := range a.Models {
		p.model(root)
	}
	for _, partition := range a.Partitions {
		p.partition(partition)
	}
	for _, m := range a.Mismatches {
		p.mismatch(m)
	}
	for _, v := range a.Violations {
		p.violation(v)
	}
	for k, note := range a.Notes {
		if k == 0 {
			p.line("")
		}
		p.line("note: " + note)
	}
	for _, r := range a.Relations {
		p.line("")
		p.comparison(r.Comparison, r.First+" "+r.Relation.phrase()+" "+r.Second, "")
	}
	for k, saved := range a.Cuts {
		if k == 0 {
			p.line("")
		}
		p.line("saved the cut " + saved.Name + ", at which 'ddgen debug' can stop")
	}
	return cmp.Or(p.table.Flush(), out.Flush())
}

func (p *printer) line(cells ...string) {
	for len(cells) > 1 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	for k, cell := range cells {
		cells[k] = display.Clean(cell)
	}
	fmt.Fprintln(p.table, strings.Join(cells, "\t"))
}

// leaf writes text, and then where the leaf is.
func (p *printer) leaf(text string, leaf *Leaf) {
	p.line(text, p.names.Position(leaf.site), display.Clip(leaf.Source, sourceWidth))
}

// event is leaf with the event's id.
func (p *printer) event(lead string, leaf *Leaf) {
	if leaf == nil {
		return
	}
	text := lead + leaf.Text
	if leaf.ref.Exists() {
		text += " (" + p.names.ID(leaf.ref.Goroutine.Process, leaf.Event) + ")"
	}
	p.leaf(text, leaf)
}

func (p *printer) model(root *Node) {
	verdict := "matches, " + display.Count(root.Events, "event")
	if root.Failed {
		verdict = "DOES NOT MATCH"
	}
	if p.Unknown {
		verdict = "UNKNOWN, since only a part of the run is there"
	}
	p.line("model " + root.Label + ": " + verdict)
	if p.all || root.Failed || len(p.Models) <= shownModels {
		p.children(root, "  ")
	}
}

func (p *printer) children(n *Node, indent string) {
	shown := n.Children
	if !p.all {
		shown = notable(n)
	}
	for _, child := range shown {
		label := child.Label
		// A part that only names a function needs no second line for its goroutines.
		if only := child.Children; child.Kind == PartNode && len(only) == 1 && only[0].Name == child.Name && (label == child.Name || only[0].Label == child.Name) {
			if label == child.Name {
				label = only[0].Label
			}
			child = &Node{Kind: GoroutinesNode, Children: only[0].Children, Failed: child.Failed}
		}
		if child.Failed {
			label += "  ✗"
		}
		if child.Leaf != nil {
			p.leaf(indent+label, child.Leaf)
		} else {
			p.line(indent + label)
		}
		p.children(child, indent+"  ")
	}
	if hidden := len(n.Children) - len(shown); hidden > 0 {
		p.line(fmt.Sprintf("%s… and %s more; --all shows them", indent, display.Number(hidden)))
	}
}

// notable returns the children that failed, and of the others the commonest and the rarest of each name.
func notable(n *Node) []*Node {
	named, hidden := map[string][]*Node{}, map[*Node]bool{}
	for _, child := range n.Children {
		if child.Leaf == nil && !child.Failed {
			named[child.Name] = append(named[child.Name], child)
		}
	}
	for _, alike := range named {
		slices.SortStableFunc(alike, func(a, b *Node) int { return b.Instances - a.Instances })
		for k, child := range alike {
			hidden[child] = k >= shownVariants/2 && k < len(alike)-shownVariants/2
		}
	}
	room := shownChildren
	if n.Failed && len(n.Children) > shownChildren {
		room = 0 // the failure matters more than what went well beside it
	}
	return slices.DeleteFunc(slices.Clone(n.Children), func(child *Node) bool {
		if child.Failed || hidden[child] {
			return !child.Failed
		}
		room--
		return room < 0
	})
}

func (p *printer) partition(partition *Partition) {
	p.line("")
	p.line(partition.Subject + " by " + partition.By)
	hidden := partition.Others
	for k, c := range partition.Classes {
		if k >= shownClasses && !p.all {
			hidden += c.Instances
			continue
		}
		few := min(len(c.Examples), 3)
		p.line("  "+show(c.Value), "×"+display.Number(c.Instances), enumerate(c.Examples[:few], c.Instances > few))
	}
	if hidden > 0 {
		p.line("  … and " + display.Count(hidden, "instance") + " with other values")
	}
}

func (p *printer) violation(v *Violation) {
	p.line("")
	if v.Reason != "" {
		p.line(v.At + ": " + v.Reason)
		return
	}
	p.line(fmt.Sprintf("%s: false for %s of %s %s: %s", v.At, display.Number(v.Failed), display.Number(v.Instances), v.Subject, v.Assertion))
	for _, e := range v.Examples {
		text := "  " + e.Path
		for _, b := range e.Values {
			text += "  " + b.Name + " = " + b.Value
		}
		p.line(text)
		if e.Comparison != nil {
			p.comparison(*e.Comparison, "    the first "+e.Comparison.Relation.phrase()+" the second", "    ")
		} else {
			p.event("    begins with ", e.First)
		}
	}
}

func (r Relation) phrase() string {
	if r == Concurrent {
		return "is concurrent with"
	}
	return string(r)
}

func (p *printer) comparison(c Comparison, heading, indent string) {
	p.line(heading)
	for _, w := range []*Witness{c.Forward, c.Backward} {
		if w != nil && w.From.Event == w.To.Event {
			p.event(indent+"  both have ", w.From)
		} else if w != nil {
			p.event(indent+"  ", w.From)
			p.event(indent+"    happens before ", w.To)
		}
	}
}

func (p *printer) mismatch(m *Mismatch) {
	p.line("")
	p.line(fmt.Sprintf("%s: mismatch in %s, after %s of %s", m.At, m.Path, display.Number(m.Reached), display.Count(m.Watched, "watched event")))
	for _, reason := range m.Reasons {
		p.line("  " + reason)
	}
	hidden, detailed, rest := m.Others, 0, map[Status]int{}
	for _, g := range m.Groups {
		switch {
		case g.Status == Matched || g.Status == Idle:
			rest[g.Status] += g.Count
		case detailed >= shownGroups && !p.all:
			hidden += g.Count
		default:
			detailed++
			p.group(g)
		}
	}
	if hidden > 0 {
		p.line("  … and " + display.Count(hidden, "more goroutine") + " that did not get through; --all shows them")
	}
	if rest[Matched] > 0 {
		p.line("  " + display.Count(rest[Matched], "goroutine") + " matched so far")
	}
	if rest[Idle] > 0 {
		p.line("  " + display.Count(rest[Idle], "goroutine") + " took no part")
	}
}

func (p *printer) group(g *Group) {
	who := p.names.Goroutine(g.first.Goroutine)
	if g.Count > 1 {
		who = fmt.Sprintf("%s ×%s (such as %s)", p.names.Function(g.first.Goroutine), display.Number(g.Count), p.names.ID(g.first.Process, g.first.ID()))
	}
	if g.Of > 1 {
		who += fmt.Sprintf(", %s of %s", display.Number(g.Count), display.Number(g.Of))
	}
	what := map[Status]string{
		Unexpected: "did something else", Ended: "stopped short", Held: "depends on an event that the model did not take", Surplus: "took part",
		Late: "came too late for its part at " + g.At,
	}[g.Status]
	if g.Since != "" && g.Status != Held {
		what += ", as early as " + g.Since
	}
	p.line("  " + who + ": " + what)
	p.event("    after     ", g.After)
	if g.Status == Held || g.Status == Late {
		p.event("    next is   ", g.Found)
		p.event("    held by   ", g.HeldBy)
		return
	}
	lead := "    expected  "
	for _, leaf := range g.Expected {
		p.event(lead, leaf)
		lead = "    or        "
	}
	p.event("    found     ", g.Found)
	p.event("    last did  ", g.Last)
	p.event("    comes of  ", g.HeldBy)
}
