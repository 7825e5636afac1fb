package match

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxGroups     = 100     // of a mismatch
	maxNamed      = 20      // goroutines of a group or a node
	maxExpected   = 8       // events of a group
	maxLookedOver = 200_000 // events, for the lines at which an expected one happens
)

// A Mismatch says where a model failed: at the attempt that took the most events.
type Mismatch struct {
	Model   string   `json:"model"`
	Path    string   `json:"path"`    // of the innermost event that was under way
	At      string   `json:"at"`      // the step that failed, in the model file
	Reached int      `json:"reached"` // how many watched events it had taken
	Watched int      `json:"watched"`
	Reasons []string `json:"reasons,omitempty"` // that are no one goroutine's
	Groups  []*Group `json:"groups"`            // those at fault first, and the smaller first
	Others  int      `json:"others,omitempty"`  // goroutines of the groups after the first 100
}

// A Group is goroutines that stood alike at a mismatch. Its events are those of the first.
type Group struct {
	Status     Status   `json:"status"`
	Count      int      `json:"count"`
	Func       string   `json:"func"`
	Goroutines []string `json:"goroutines"`      // the ids of the first few
	Part       string   `json:"part,omitempty"`  // as the model has it, such as "all worker"
	At         string   `json:"at,omitempty"`    // of the part, in the model file
	Of         int      `json:"of,omitempty"`    // how many goroutines the part has
	Took       int      `json:"took"`            // watched events in the step
	Since      string   `json:"since,omitempty"` // the path of an earlier event that went on without it
	After      *Leaf    `json:"after,omitempty"`
	Last       *Leaf    `json:"last,omitempty"`     // what one that ended too soon did last, if that is not watched
	Expected   []*Leaf  `json:"expected,omitempty"` // with the lines at which the part's goroutines did so
	Found      *Leaf    `json:"found,omitempty"`
	HeldBy     *Leaf    `json:"held_by,omitempty"` // an event that Found comes of, and that the model did not take in time

	first *goroutine
}

// groupOutcomes returns the goroutines that stood alike, in the order of [Mismatch.Groups].
func (t *tree) groupOutcomes() [][]*goroutine {
	type groupKey struct {
		status   Status
		function string
		part     *item
		state    *automaton.State
		found    int32
		held     bool
		block    *trace.Site
	}
	judged := slices.DeleteFunc(slices.Clone(t.goroutines), func(m *goroutine) bool { return t.mismatch.outcomes[m] == nil })
	groups := display.Fold(judged, func(m *goroutine) groupKey {
		s := t.mismatch.outcomes[m]
		key := groupKey{status: s.status, function: m.function, part: s.part, found: -1, held: s.heldBy != nil}
		if s.status.isFault() && len(s.expectations) > 0 {
			key.state = s.expectations[0].state
		}
		if s.status == Unexpected || s.status == Late {
			key.found = t.leafNumber(m.events[s.next])
		} else if s.status == Ended && m.Block != nil {
			key.block = m.Block.Site
		}
		return key
	})
	rank := func(group []*goroutine) int {
		s := t.mismatch.outcomes[group[0]]
		if s.status == Ended && group[0].Block != nil || s.status == Unexpected && s.heldBy != nil {
			return 1 // it may only suffer from another's fault
		}
		return map[Status]int{Held: 2, Matched: 3, Idle: 4}[s.status]
	}
	slices.SortStableFunc(groups, func(a, b []*goroutine) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(a), len(b))) })
	return groups
}

func (t *tree) explain() *Mismatch {
	d := t.mismatch
	m := &Mismatch{
		Model: t.model.Root.Name, Path: t.pathOf(d.open), At: t.model.Root.At.String(),
		Reached: d.taken, Watched: t.watched, Groups: []*Group{},
	}
	if d.step == nil {
		m.Reasons = []string{"the model ended, but the run went on"}
	} else {
		m.At = d.step.At.String()
		for k, part := range d.step.body {
			first, end := t.spansOf(d.firstPart + int32(k))
			switch r := part.role; {
			case r.allowsActive(int(end - first)):
			case len(r.goroutines) == 0:
				m.Reasons = append(m.Reasons, fmt.Sprintf("%s: %s: the run has no such goroutine%s", r.At, r.Heading, t.nearGoroutines(r.Set.Include[0])))
			case !r.All:
				m.Reasons = append(m.Reasons, fmt.Sprintf("%s: %s: expected %s to take part, found %d of %d", r.At, r.Heading, r.Count, end-first, len(r.goroutines)))
			}
		}
	}
	for _, alike := range t.groupOutcomes() {
		if len(m.Groups) == maxGroups {
			m.Others += len(alike)
		} else {
			m.Groups = append(m.Groups, t.group(alike))
		}
	}
	return m
}

func (t *tree) group(alike []*goroutine) *Group {
	m := alike[0]
	s := t.mismatch.outcomes[m]
	g := &Group{Status: s.status, Count: len(alike), Func: m.function, Took: s.took, first: m}
	for _, each := range alike[:min(len(alike), maxNamed)] {
		g.Goroutines = append(g.Goroutines, each.ID())
	}
	if part := cmp.Or(s.late, s.part); part != nil {
		g.Part, g.At, g.Of = part.role.Heading, part.At.String(), len(part.role.goroutines)
	}
	if s.status == Matched || s.status == Idle {
		return g
	}
	if s.since != 0 {
		g.Since = t.pathOf(t.ancestry(s.since))
	}
	for at := s.next - 1; at >= 0 && g.After == nil; at-- {
		if m.symbols[at] != automaton.Unwatched {
			g.After = t.leaf(m.events[at])
		}
	}
	if s.status == Late {
		g.Found, g.HeldBy = t.found(m, s.next), t.leaf(s.cause)
	}
	if s.status == Surplus || s.status == Late {
		return g
	}
	if s.status == Ended && m.Last.Kind == trace.End {
		if last := t.lastSeen(m, len(m.events)-2); last > 0 && m.symbols[last] == automaton.Unwatched {
			g.Last = t.leaf(m.events[last])
		}
	}
	g.Expected, g.Found = t.expected(s), t.found(m, s.next)
	if s.heldBy != nil {
		g.HeldBy = t.found(s.heldBy, t.mismatch.outcomes[s.heldBy].next)
	}
	return g
}

// lastSeen returns the index of a goroutine's last event, up to the one at an index, that is not in a library out of the model's sight.
func (t *tree) lastSeen(m *goroutine, at int) int {
	for at > 0 && !t.sees(m.events[at]) && !isLife(t.label(m.events[at])) {
		at--
	}
	return at
}

// found returns a goroutine's event, or how it stood when it had no more.
func (t *tree) found(m *goroutine, at int32) *Leaf {
	switch {
	case int(at) < len(m.events):
		return t.leaf(m.events[at])
	case m.Block != nil && !t.inSight(m.Block.Site) && m.Block.Site.HasUserFrame():
		return t.leafAt("it waits in "+t.names.Callee(m.Block.Site)+" until the run ends", m.Process, m.Block.Site)
	case m.Block != nil && t.inSight(m.Block.Site):
		var wants []string
		for _, want := range m.Block.Wants[:min(len(m.Block.Wants), 3)] {
			wants = append(wants, t.names.Want(want))
		}
		return t.leafAt("it waits "+cmp.Or(strings.Join(wants, ", or "), "there")+" until the run ends", m.Process, m.Block.Site)
	case len(m.events) == 0:
		return t.leafAt("it never started", m.Process, m.Site)
	}
	leaf, lead := t.leaf(m.events[t.lastSeen(m, len(m.events)-1)]), "no event after "
	if last := m.Last.Kind; last == trace.End || last == trace.Quit || last == trace.TestEnd {
		lead = "its end: "
	}
	leaf.Text = lead + leaf.Text
	return leaf
}

func (t *tree) expected(s *outcome) (expected []*Leaf) {
	seen, unlisted := map[string]bool{}, 0
	for _, h := range s.expectations {
		for _, p := range h.part.role.Expected(h.state) {
			switch text := textOf(p); {
			case seen[text]:
			case len(expected) < maxExpected:
				seen[text], expected = true, append(expected, t.linesOf(h.part.role, p, text)...)
			default:
				seen[text], unlisted = true, unlisted+1
			}
		}
	}
	if unlisted > 0 {
		expected = append(expected, &Leaf{Text: display.Count(unlisted, "other event"), site: new(trace.Site)})
	}
	if s.canEnd {
		expected = append(expected, &Leaf{Text: "no more here", site: new(trace.Site)})
	}
	return expected
}

func textOf(p *model.Pattern) string {
	var atoms []string
	for _, a := range p.Atoms {
		atoms = append(atoms, a.Text)
	}
	switch text := strings.Join(atoms, " | "); {
	case p.Operator == model.OneOf:
		return text
	case text != "":
		return "any event but " + text
	}
	return "any event"
}

// linesOf returns a leaf for each of the first lines at which a role's goroutines did what p describes.
func (t *tree) linesOf(r *role, p *model.Pattern, text string) (leaves []*Leaf) {
	const most = 2
	budget, seen := maxLookedOver, map[int32]bool{}
	for _, m := range r.goroutines {
		if p.Operator != model.OneOf || budget <= 0 {
			break
		}
		atom := t.alphabet.Number(p.Atoms[0])
		for at, symbol := range m.symbols[:min(len(m.symbols), budget)] {
			if symbol != automaton.Unwatched && len(leaves) < most && t.alphabet.Fits(symbol, atom) && !seen[t.leafNumber(m.events[at])] {
				seen[t.leafNumber(m.events[at])], leaves = true, append(leaves, t.leafAt(text, m.Process, t.label(m.events[at]).Site))
			}
		}
		budget -= 1 + len(m.symbols)
	}
	if leaves == nil {
		return []*Leaf{{Text: text, site: new(trace.Site)}}
	}
	return leaves
}
