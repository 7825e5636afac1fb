package match

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
)

// A class is the goroutines that have the same roles.
type class struct {
	ready []*cursor // those that stand at a watched event, and perhaps some that no longer do
	part  *item     // theirs in the step under way, or nil
}

// A binder finds the goroutines and events that one model speaks of.
type binder struct {
	*tree
	roles   map[*model.Part]*role
	order   []*role
	claimed map[*history.Goroutine]bool // by the parts that do not say "others"
	chosen  map[*model.Selector][]*history.Goroutine
	peers   map[*model.Selector]map[*history.Goroutine]bool // the same as sets, for those of atoms
	fit     []int32                                         // scratch space of symbol
}

func (r *Result) bind(m *model.Model) *tree {
	b := &binder{
		tree: &tree{Result: r, model: m, extents: map[string][]extent{}}, roles: map[*model.Part]*role{},
		claimed: map[*history.Goroutine]bool{}, chosen: map[*model.Selector][]*history.Goroutine{},
		peers: map[*model.Selector]map[*history.Goroutine]bool{},
	}
	b.collect(m.Root)
	b.scope = b.newScope()
	b.assignGoroutines()
	b.classify()
	for last := b.compile(m.Root); last.Form == model.Event || last.isStep; last = last.body[len(last.body)-1] {
		last.isLast = last.isStep
		if last.isStep || len(last.body) == 0 {
			break
		}
	}
	return b.tree
}

func (b *binder) collect(s *model.Statement) {
	if s.Form == model.Act && b.roles[s.Part] == nil {
		r := &role{Part: s.Part, Automaton: automaton.Compile(s.Part.Pattern, &b.alphabet, b.spend)}
		b.roles[s.Part], b.order = r, append(b.order, r)
	}
	for _, inner := range s.Body {
		b.collect(inner)
	}
}

// assignGoroutines gives each role its goroutines, and sorts those into classes.
func (b *binder) assignGoroutines() {
	sets, goroutines := map[*role][]*history.Goroutine{}, map[*history.Goroutine]*goroutine{}
	for _, others := range []bool{false, true} {
		for _, r := range b.order {
			if saysOthers(r.Set) == others {
				sets[r] = b.set(r.Set)
			}
		}
		for _, set := range sets {
			for _, g := range set {
				if !others {
					b.claimed[g] = true
				}
				if goroutines[g] == nil {
					goroutines[g] = &goroutine{Goroutine: g, function: b.shownName(g), events: b.graph.Events(g.Index)}
				}
			}
		}
	}
	// The order of the trace depends on the schedule, and that of ids does not.
	b.goroutines = slices.SortedFunc(maps.Values(goroutines), func(x, y *goroutine) int { return compareIDs(x.ID(), y.ID()) })
	for i, m := range b.goroutines {
		m.number = int32(i)
	}
	for _, r := range b.order {
		split := map[*class]*class{}
		for _, g := range sets[r] {
			m := goroutines[g]
			if split[m.class] == nil {
				split[m.class] = new(class)
			}
			m.class, r.goroutines = split[m.class], append(r.goroutines, m)
		}
		slices.SortFunc(r.goroutines, func(x, y *goroutine) int { return cmp.Compare(x.number, y.number) })
	}
	b.classes = classesOf(b.goroutines)
	for _, r := range b.order {
		r.classes = classesOf(r.goroutines)
	}
}

func classesOf(goroutines []*goroutine) (classes []*class) {
	seen := map[*class]bool{}
	for _, m := range goroutines {
		if !seen[m.class] {
			seen[m.class], classes = true, append(classes, m.class)
		}
	}
	return classes
}

func saysOthers(s *model.Set) bool {
	return slices.ContainsFunc(slices.Concat(s.Include, s.Exclude), func(selector *model.Selector) bool {
		return selector.Others || selector.Set != nil && saysOthers(selector.Set)
	})
}

// compareIDs puts main.9 before main.10.
func compareIDs(a, b string) int {
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	digits := func(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }
	return cmp.Or(cmp.Compare(digits(a[same:]), digits(b[same:])), cmp.Compare(a[same:], b[same:]))
}

func (b *binder) newItem(s *model.Statement) *item {
	it := &item{Statement: s, number: int32(len(b.items)), name: s.Name}
	b.items = append(b.items, it)
	return it
}

// compile gathers parts into steps. A part begins a new step if one of its goroutines already has a part in this one.
func (b *binder) compile(s *model.Statement) *item {
	it := b.newItem(s)
	var step *item
	var busy map[*class]bool
	for _, inner := range s.Body {
		if inner.Form != model.Act {
			step = nil
			if inner.Form != model.Then {
				it.body = append(it.body, b.compile(inner))
			}
			continue
		}
		part := b.newItem(inner)
		part.role, part.name = b.roles[inner.Part], inner.Part.Name
		if step == nil || slices.ContainsFunc(part.role.classes, func(c *class) bool { return busy[c] }) {
			step, busy = b.newItem(inner), map[*class]bool{}
			step.isStep, it.body = true, append(it.body, step)
		}
		b.spend(len(part.role.classes))
		for _, c := range part.role.classes {
			busy[c] = true
		}
		step.body = append(step.body, part)
	}
	return it
}
