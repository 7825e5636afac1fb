package predicate

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/lattice"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// A linear is a sum of whole multiples of locals.
type linear struct {
	parts    []*term
	factors  []int64
	constant int64
	reach    float64 // bounds the sum of all changes, so that nothing overflows
	visits   int
}

var negations = map[string]string{"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}

// goalOf restates a comparison of two sums. The requirement is met just when the goal is and each of parts is a number.
func goalOf(d requirement) (goal lattice.Goal, parts []*term, ok bool) {
	operator := d.operator
	if _, compares := negations[operator]; !compares || d.form != applied {
		return goal, nil, false
	}
	if !d.truth {
		operator = negations[operator]
	}
	var l linear
	sign := int64(1)
	switch operator {
	case "==":
		goal.Relation = lattice.Equal
	case "!=":
		goal.Relation = lattice.Unequal
	case "<":
		sign, l.constant = -1, -1
	case "<=":
		sign = -1
	case ">":
		l.constant = -1
	}
	if !l.add(d.args[0], sign) || !l.add(d.args[1], -sign) {
		return goal, nil, false
	}
	for i, part := range l.parts {
		addend := lattice.Addend{Changes: lattice.Changes{Goroutine: part.owner, States: part.series.starts}}
		previous := 0
		for _, v := range part.series.values {
			if whole, ok := eval.Whole(v); ok {
				l.reach += math.Abs((float64(whole) - float64(previous)) * float64(l.factors[i]))
				previous = whole
			} else if d.allowAbsent || missing([]any{v}) == nil {
				return goal, nil, false
			}
			addend.Values = append(addend.Values, int64(previous)*l.factors[i])
		}
		goal.Addends = append(goal.Addends, addend)
	}
	goal.Constant = l.constant
	return goal, l.parts, l.reach < math.MaxInt/4 && extentOf(d.args[0]).exact && extentOf(d.args[1]).exact
}

// An extent bounds the values of a linear term.
type extent struct {
	least, greatest float64
	sample          any  // one of them, or nil if it never has a value
	exact           bool // no operation in it wraps around, so it is the sum that it seems to be
}

func extentOf(t *term) extent {
	if t.form == constant || t.form == local {
		return extentOfValues(t.values())
	}
	e, samples := extent{exact: true, sample: 0}, make([]any, len(t.args))
	for i, arg := range t.args {
		part := extentOf(arg)
		samples[i], e.exact = part.sample, e.exact && part.exact
		switch {
		case t.operator == "*" && i > 0:
			corners := []float64{e.least * part.least, e.least * part.greatest, e.greatest * part.least, e.greatest * part.greatest}
			e.least, e.greatest = slices.Min(corners), slices.Max(corners)
		case t.operator == "-" && i == len(t.args)-1:
			e.least, e.greatest = e.least-part.greatest, e.greatest-part.least
		default:
			e.least, e.greatest = e.least+part.least, e.greatest+part.greatest
		}
	}
	if slices.Contains(samples, nil) {
		e.sample = nil
	} else if t.form == applied {
		e.sample = t.function(samples)
		least, greatest, isInteger := eval.Range(e.sample)
		e.exact = e.exact && isInteger && least <= e.least && e.greatest <= greatest
	}
	return e
}

// extentOfValues takes values of several stated types for inexact: each pair of them wraps around in its own way.
func extentOfValues(values []any) extent {
	e := extent{exact: true}
	for _, v := range values {
		whole, ok := eval.Whole(v)
		if !ok {
			continue
		} else if e.sample == nil {
			e.least, e.greatest, e.sample = float64(whole), float64(whole), v
		}
		e.least, e.greatest = min(e.least, float64(whole)), max(e.greatest, float64(whole))
		if _, typed := e.sample.(eval.Int); !typed {
			e.sample = v
		} else if _, typed := v.(eval.Int); typed {
			e.exact = e.exact && eval.TypeName(v) == eval.TypeName(e.sample)
		}
	}
	return e
}

// add reports whether t is linear.
func (l *linear) add(t *term, factor int64) bool {
	const maxVisits, maxFactor = 1 << 22, 1 << 30
	l.visits++
	if l.visits > maxVisits {
		return false
	}
	switch {
	case t.form == constant:
		number, whole := eval.Whole(t.value)
		l.constant, l.reach = l.constant+int64(number)*factor, l.reach+math.Abs(float64(number)*float64(factor))
		return whole
	case t.form == local:
		l.parts, l.factors = append(l.parts, t), append(l.factors, factor)
		return true
	case t.form == total || t.operator == "+":
		for _, arg := range t.args {
			if !l.add(arg, factor) {
				return false
			}
		}
		return true
	case t.operator == "-" && len(t.args) == 1:
		return l.add(t.args[0], -factor)
	case t.operator == "-":
		return l.add(t.args[0], factor) && l.add(t.args[1], -factor)
	case t.operator == "*" && len(t.args) == 2:
		for i, arg := range t.args {
			if number, whole := eval.Whole(arg.value); whole && math.Abs(float64(number)*float64(factor)) < maxFactor {
				return l.add(t.args[1-i], factor*int64(number))
			}
		}
	}
	return false
}
