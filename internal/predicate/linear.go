package predicate

import (
	"math"

	"github.com/ddgen/ddgen/internal/lattice"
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

// goalOf restates a comparison of two sums. The demand is met just when the goal is and each of parts is a number.
func goalOf(d demand) (goal lattice.Goal, parts []*term, ok bool) {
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
		addend := lattice.Addend{Changes: lattice.Changes{Lane: part.lane, States: part.track.starts}}
		previous := 0
		for _, v := range part.track.values {
			switch v := v.(type) {
			case int:
				l.reach += math.Abs((float64(v) - float64(previous)) * float64(l.factors[i]))
				previous = v
			case absent, *doubt:
				if d.lenient {
					return goal, nil, false
				}
			default:
				return goal, nil, false
			}
			addend.Values = append(addend.Values, int64(previous)*l.factors[i])
		}
		goal.Addends = append(goal.Addends, addend)
	}
	goal.Constant = l.constant
	return goal, l.parts, l.reach < math.MaxInt/4
}

// add reports whether t is linear.
func (l *linear) add(t *term, factor int64) bool {
	const maxVisits, maxFactor = 1 << 22, 1 << 30
	if l.visits++; l.visits > maxVisits {
		return false
	}
	switch {
	case t.form == constant:
		number, whole := t.value.(int)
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
	case t.operator == "*":
		for i, arg := range t.args {
			if number, whole := arg.value.(int); whole && math.Abs(float64(number)*float64(factor)) < maxFactor {
				return l.add(t.args[1-i], factor*int64(number))
			}
		}
	}
	return false
}
