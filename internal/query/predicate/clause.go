package predicate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/lattice"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// A requirement is that a term be true, or false. It may also accept a term that is absent, or unknown.
type requirement struct {
	*term
	truth, allowAbsent, allowUnknown bool
}

func (d requirement) accepts(v any) bool {
	v = condition(v, d.at)
	return v == d.truth || d.allowAbsent && v == absent{} || d.allowUnknown && asUnknown(v) != nil
}

// A clause is requirements that must all be met.
type clause []requirement

// maxClauses bounds what multiplying out may make.
const maxClauses = 4096

// clausesOf returns the disjunctive normal form of a requirement.
func clausesOf(d requirement) []clause {
	left := 1_000_000 // parts that are looked into; a let can make a small predicate have very many
	var expand func(d requirement) []clause
	expand = func(d requirement) (clauses []clause) {
		left--
		switch {
		case d.form == constant && d.accepts(d.value):
			return []clause{{}}
		case d.form == constant:
			return nil
		case left < 0:
		case d.form == not:
			return expand(requirement{d.args[0], !d.truth, d.allowAbsent, d.allowUnknown})
		case d.form == holds:
			return expand(requirement{d.args[0], d.truth, !d.truth, d.allowUnknown})
		case d.form == or && d.truth, d.form == and && !d.truth:
			for _, arg := range d.args {
				clauses = append(clauses, expand(requirement{arg, d.truth, d.allowAbsent, d.allowUnknown})...)
			}
			return clauses
		case d.form == or, d.form == and:
			clauses = []clause{{}}
			for _, arg := range d.args {
				factor := requirement{arg, d.truth, d.allowAbsent, d.allowUnknown}
				choices := expand(factor)
				if len(clauses) > 1 && len(choices) > 1 && len(clauses)*len(choices) > maxClauses {
					choices = []clause{{factor}}
				}
				clauses = multiply(clauses, choices)
			}
			return clauses
		}
		return []clause{{d}}
	}
	return expand(d)
}

// multiply may change left.
func multiply(left, right []clause) (product []clause) {
	for _, a := range left {
		for _, b := range right {
			if len(right) > 1 {
				a = slices.Clip(a)
			}
			product = append(product, append(a, b...))
		}
	}
	return product
}

// A plan is a clause sorted by what package lattice can do with its requirements.
type plan struct {
	conditions []lattice.Local
	goals      []lattice.Goal
	pure       bool // the conditions are all there is to it
}

func planOf(c clause) plan {
	p, spans := plan{pure: true}, allowedStates{}
	for _, d := range c {
		if d.form == local {
			spans.require(d.term, d.accepts)
			continue
		}
		p.pure = false
		if goal, parts, ok := goalOf(d); ok {
			p.goals = append(p.goals, goal)
			for _, part := range parts {
				if slices.ContainsFunc(part.series.values, func(v any) bool { return !isWhole(v) }) {
					spans.require(part, isWhole)
				}
			}
		}
	}
	p.conditions = spans.conditions()
	return p
}

// allowedStates has those of each goroutine that is constrained, by its Index.
type allowedStates map[int][]lattice.Span

// require keeps only the states in which the value of a local is accepted.
func (spans allowedStates) require(l *term, accepts func(any) bool) {
	allowed := spansOf(l.series, accepts)
	if earlier, ok := spans[l.owner]; ok {
		allowed = intersect(earlier, allowed)
	}
	spans[l.owner] = allowed
}

func (spans allowedStates) conditions() (conditions []lattice.Local) {
	for _, owner := range slices.Sorted(maps.Keys(spans)) {
		conditions = append(conditions, lattice.Local{Goroutine: owner, Spans: spans[owner]})
	}
	return conditions
}

func isWhole(v any) bool {
	_, ok := eval.Whole(v)
	return ok
}

// lastState is beyond any goroutine's, and leaves room to add one.
const lastState = 1<<32 - 2

func spansOf(t *series, accepts func(any) bool) (spans []lattice.Span) {
	inside := false
	for i, start := range t.starts {
		accepted := accepts(t.values[i])
		if accepted && !inside {
			spans = append(spans, lattice.Span{First: start, Last: lastState})
		} else if !accepted && inside {
			spans[len(spans)-1].Last = start - 1
		}
		inside = accepted
	}
	return spans
}

func intersect(a, b []lattice.Span) (both []lattice.Span) {
	for len(a) > 0 && len(b) > 0 {
		if s := (lattice.Span{First: max(a[0].First, b[0].First), Last: min(a[0].Last, b[0].Last)}); s.First <= s.Last {
			both = append(both, s)
		}
		if a[0].Last < b[0].Last {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

// disjuncts returns a condition for each goroutine, if t holds just when one of them does.
func disjuncts(t *term) (conditions []lattice.Local, ok bool) {
	spansByOwner := map[int][]lattice.Span{}
	for _, c := range clausesOf(requirement{term: t, truth: true}) {
		p := planOf(c)
		if !p.pure || len(p.conditions) > 1 || t.slots != 0 {
			return nil, false
		}
		for _, own := range p.conditions {
			spansByOwner[own.Goroutine] = append(spansByOwner[own.Goroutine], own.Spans...)
		}
	}
	for owner, spans := range spansByOwner {
		slices.SortFunc(spans, func(a, b lattice.Span) int { return cmp.Compare(a.First, b.First) })
		var united []lattice.Span
		for _, s := range spans {
			if last := len(united) - 1; last >= 0 && s.First <= united[last].Last+1 {
				united[last].Last = max(united[last].Last, s.Last)
			} else {
				united = append(united, s)
			}
		}
		conditions = append(conditions, lattice.Local{Goroutine: owner, Spans: united})
	}
	return conditions, true
}
