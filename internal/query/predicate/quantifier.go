package predicate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// quantify grounds one of the quantifiers. body may be nil.
func (g *grounder) quantify(at *eval.Node, name string, over *term, body *eval.Node, in scope) *term {
	members := over.members
	list, fixed := over.value.([]any)
	if _, single := over.value.(actor); single {
		members = []member{{guard: always, item: over}}
	} else if over.form != crowd && (!fixed || name == "filter" || name == "map") {
		return g.iterate(at, name, over, body, in)
	}
	for _, item := range list {
		members = append(members, member{guard: always, item: constantOf(doubtIfUnread(item))})
	}
	bodies := make([]*term, len(members))
	for i, m := range members {
		inner := in
		if a, ok := m.item.value.(actor); ok {
			inner.subject, inner.implied = a, false
		}
		inner.pointer = m.item
		if body != nil {
			bodies[i] = g.ground(body, inner)
		} else {
			bodies[i] = m.item
			if over.form == crowd && name == "count" {
				bodies[i] = always
			}
		}
		if g.err != nil {
			return constantOf(absent{})
		}
	}
	return g.fold(cmp.Or(body, at), name, members, bodies)
}

// fold puts together what a quantifier's body is for each member. A member for which a condition is absent does not meet it.
func (g *grounder) fold(at *eval.Node, name string, members []member, bodies []*term) *term {
	meets := func(i int) *term { return g.make(holds, at, g.join(and, at, members[i].guard, bodies[i])) }
	ofMessages := len(members) > 0 && members[0].message != nil
	parts := make([]*term, len(members))
	switch name {
	case "filter":
		kept := &term{form: crowd, lane: severalLanes}
		for i, m := range members {
			m.guard = meets(i)
			if m.guard.form == constant && m.guard.value == true {
				m.guard = always
			}
			if m.guard.form != constant || m.guard.value != false {
				kept.members = append(kept.members, m)
			}
		}
		return kept
	case "map":
		for i, m := range members {
			parts[i] = g.make(choice, at, g.join(and, at, m.guard, g.presence(at, m.message)), bodies[i], constantOf(absent{}))
		}
		return g.apply(at, present, parts...)
	case "sum":
		for i, m := range members {
			parts[i] = bodies[i]
			if ofMessages { // a message of another type has no such part
				parts[i] = g.make(fallback, at, parts[i], zero)
			}
			parts[i] = g.make(choice, at, m.guard, parts[i], zero)
			if a, ok := m.item.value.(actor); ok && same(absent{}, parts[i].value) {
				g.spoilSum(at, a)
			}
		}
		return g.tally(at, members, parts)
	case "count", "one":
		for i := range members {
			parts[i] = g.make(choice, at, meets(i), constantOf(1), zero)
		}
		if name == "one" {
			return g.compare(at, "==", g.tally(at, members, parts), 1)
		}
		return g.tally(at, members, parts)
	case "none":
		return g.make(not, at, g.fold(at, "any", members, bodies))
	case "any":
		if ofMessages {
			return g.compare(at, ">", g.fold(at, "count", members, bodies), 0)
		}
		for i := range members {
			parts[i] = meets(i)
		}
		return g.join(or, at, parts...)
	}
	for i, m := range members { // all
		parts[i] = g.join(or, at, g.make(not, at, m.guard), bodies[i])
		if ofMessages {
			parts[i] = g.make(not, at, g.make(holds, at, parts[i]))
		}
	}
	if ofMessages {
		return g.fold(at, "none", members, parts)
	}
	return g.join(and, at, parts...)
}

var zero = constantOf(0)

func (g *grounder) compare(at *eval.Node, operator string, t *term, with int) *term {
	return g.operate(&eval.Node{Form: eval.Binary, Text: operator, At: at.At, Source: at.Source}, t, constantOf(with))
}

// present returns the list of the values that are not absent.
func present(values []any) any {
	list := slices.DeleteFunc(append([]any{}, values...), func(v any) bool { return same(absent{}, v) })
	if gap := missing(list); gap != nil {
		return gap
	}
	return list
}

// presence returns the condition that m, if it is not nil, is in transit.
func (g *grounder) presence(at *eval.Node, m *message) *term {
	t := always
	if m == nil {
		return t
	}
	if m.sent.lane != noLane {
		t = from(m.sent.lane, m.sent.state)
	}
	if m.received.lane != noLane {
		t = g.join(and, at, t, g.make(not, at, from(m.received.lane, m.received.state)))
	}
	if m.unsure != nil {
		t = g.join(and, at, t, constantOf(m.unsure))
	}
	return t
}

// tally adds up the parts of the members that are there.
//
// What is in transit is what has been sent less what has been received. So whole numbers
// make a running sum for each goroutine, and the result depends on no pair of them.
func (g *grounder) tally(at *eval.Node, members []member, parts []*term) *term {
	type entry struct {
		state  uint32
		amount int
	}
	ledgers := map[int][]entry{}
	var addends []*term
	for i, part := range parts {
		m := members[i].message
		amount, whole := eval.Whole(part.value)
		switch {
		case whole && amount == 0:
		case !whole || max(amount, -amount-1) > math.MaxInt/(len(parts)+1) || m == nil || m.unsure != nil || m.sent.lane == noLane:
			addends = append(addends, g.make(choice, at, g.presence(at, m), part, zero))
		default:
			ledgers[m.sent.lane] = append(ledgers[m.sent.lane], entry{m.sent.state, amount})
			if m.received.lane != noLane {
				ledgers[m.received.lane] = append(ledgers[m.received.lane], entry{m.received.state, -amount})
			}
		}
	}
	for _, lane := range slices.Sorted(maps.Keys(ledgers)) {
		running, sum := &track{tallies: true}, 0
		running.set(0, sum)
		slices.SortFunc(ledgers[lane], func(a, b entry) int { return cmp.Compare(a.state, b.state) })
		for _, e := range ledgers[lane] {
			sum += e.amount
			running.set(e.state, sum)
		}
		addends = append(addends, localOf(lane, running))
	}
	return g.join(total, at, addends...)
}

// iterate grounds a quantifier over a list that changes from state to state.
func (g *grounder) iterate(at *eval.Node, name string, over *term, body *eval.Node, in scope) *term {
	if in.loops == len(g.slots) {
		return g.fail(at, "quantifiers are nested more than %d deep", len(g.slots))
	}
	t := &term{form: loop, at: at, slot: in.loops}
	each := &term{form: slot, lane: noLane, slot: t.slot, slots: 1 << t.slot}
	in.pointer, in.loops = each, in.loops+1
	if body != nil {
		each = g.ground(body, in)
	}
	t.args = []*term{over, each}
	t.function = func(args []any) any { return reduce(cmp.Or(body, at), name, args[0].([]any), args[1].([]any)) }
	return g.build(t)
}

// reduce is fold for values.
func reduce(at *eval.Node, name string, items, results []any) any {
	switch name {
	case "map":
		return present(results)
	case "sum":
		return sum(results, at)
	}
	meeting, refuted := []any{}, false
	for i := range results {
		results[i] = condition(results[i], at)
		if results[i] == true {
			meeting = append(meeting, items[i])
		}
		refuted = refuted || results[i] == false
	}
	switch gap := missing(results); {
	case name == "all" && refuted, name == "none" && len(meeting) > 0:
		return false
	case name == "any" && len(meeting) > 0:
		return true
	case doubtOf(gap) != nil, name == "all" && gap != nil:
		return gap
	case name == "filter":
		return meeting
	case name == "count":
		return len(meeting)
	case name == "one":
		return len(meeting) == 1
	}
	return name != "any"
}
