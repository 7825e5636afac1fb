package predicate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// quantify compiles one of the quantifiers, whose body is the second argument of at if that has one.
func (c *compiler) quantify(at *eval.Node, name string, over *term, in scope) *term {
	var body *eval.Node
	if len(at.Args) > 1 {
		body = at.Args[1]
	}
	elements := over.elements
	list, fixed := over.value.([]any)
	if _, single := over.value.(goroutine); single {
		elements = []element{{guard: always, item: over}}
	} else if over.form != collection && (!fixed || name == "filter" || name == "map") {
		return c.iterate(at, name, over, body, in)
	}
	for _, item := range list {
		elements = append(elements, element{guard: always, item: constantOf(unknownIfUnread(item))})
	}
	bodies := make([]*term, len(elements))
	for i, m := range elements {
		inner := in
		if g, ok := m.item.value.(goroutine); ok {
			inner.subject, inner.implied = g, false
		}
		inner.current = m.item
		switch {
		case body != nil:
			bodies[i] = c.compile(body, inner)
		case over.form == collection && name == "count":
			bodies[i] = always
		default:
			bodies[i] = m.item
		}
		if c.err != nil {
			return constantOf(absent{})
		}
	}
	return c.fold(cmp.Or(body, at), name, elements, bodies)
}

// fold puts together what a quantifier's body is for each element. An element for which a condition is absent does not meet it.
func (c *compiler) fold(at *eval.Node, name string, elements []element, bodies []*term) *term {
	meets := func(i int) *term { return c.make(holds, at, c.join(and, at, elements[i].guard, bodies[i])) }
	ofMessages := len(elements) > 0 && elements[0].message != nil
	parts := make([]*term, len(elements))
	switch name {
	case "filter":
		kept := &term{form: collection, owner: severalGoroutines}
		for i, m := range elements {
			m.guard = meets(i)
			if m.guard.value == true {
				m.guard = always
			}
			if m.guard.value != false {
				kept.elements = append(kept.elements, m)
			}
		}
		return kept
	case "map":
		for i, m := range elements {
			parts[i] = c.make(choice, at, c.join(and, at, m.guard, c.presence(at, m.message)), bodies[i], constantOf(absent{}))
		}
		return c.apply(at, present, parts...)
	case "sum":
		for i, m := range elements {
			parts[i] = bodies[i]
			if ofMessages { // a message of another type has no such part
				parts[i] = c.make(fallback, at, parts[i], zero)
			}
			parts[i] = c.make(choice, at, m.guard, parts[i], zero)
			if g, ok := m.item.value.(goroutine); ok && same(absent{}, parts[i].value) {
				c.noteEmptySum(at, g)
			}
		}
		return c.tally(at, elements, parts)
	case "count", "one":
		for i := range elements {
			parts[i] = c.make(choice, at, meets(i), constantOf(1), zero)
		}
		if name == "one" {
			return c.compare(at, "==", c.tally(at, elements, parts), 1)
		}
		return c.tally(at, elements, parts)
	case "none":
		return c.make(not, at, c.fold(at, "any", elements, bodies))
	case "any":
		if ofMessages {
			return c.compare(at, ">", c.fold(at, "count", elements, bodies), 0)
		}
		for i := range elements {
			parts[i] = meets(i)
		}
		return c.join(or, at, parts...)
	}
	for i, m := range elements { // all
		parts[i] = c.join(or, at, c.make(not, at, m.guard), bodies[i])
		if ofMessages {
			parts[i] = c.make(not, at, c.make(holds, at, parts[i]))
		}
	}
	if ofMessages {
		return c.fold(at, "none", elements, parts)
	}
	return c.join(and, at, parts...)
}

var zero = constantOf(0)

func (c *compiler) compare(at *eval.Node, operator string, t *term, with int) *term {
	return c.operate(&eval.Node{Form: eval.Binary, Text: operator, At: at.At, Source: at.Source}, t, constantOf(with))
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
func (c *compiler) presence(at *eval.Node, m *message) *term {
	t := always
	if m == nil {
		return t
	}
	if m.sent.owner != noGoroutine {
		t = from(m.sent.owner, m.sent.state)
	}
	if m.received.owner != noGoroutine {
		t = c.join(and, at, t, c.make(not, at, from(m.received.owner, m.received.state)))
	}
	if m.unsure != nil {
		t = c.join(and, at, t, constantOf(m.unsure))
	}
	return t
}

// tally adds up the parts of the elements that are there.
//
// What is in transit is what has been sent less what has been received. So whole numbers
// make a running sum for each goroutine, and the result depends on no pair of them.
func (c *compiler) tally(at *eval.Node, elements []element, parts []*term) *term {
	type entry struct {
		state  uint32
		amount int
	}
	deltas := map[int][]entry{}
	var addends []*term
	for i, part := range parts {
		m := elements[i].message
		amount, whole := eval.Whole(part.value)
		switch {
		case whole && amount == 0:
		case !whole || max(amount, -amount-1) > math.MaxInt/(len(parts)+1) || m == nil || m.unsure != nil || m.sent.owner == noGoroutine:
			addends = append(addends, c.make(choice, at, c.presence(at, m), part, zero))
		default:
			deltas[m.sent.owner] = append(deltas[m.sent.owner], entry{m.sent.state, amount})
			if m.received.owner != noGoroutine {
				deltas[m.received.owner] = append(deltas[m.received.owner], entry{m.received.state, -amount})
			}
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(deltas)) {
		running, sum := &series{countsMessages: true}, 0
		running.set(0, sum)
		slices.SortFunc(deltas[owner], func(a, b entry) int { return cmp.Compare(a.state, b.state) })
		for _, e := range deltas[owner] {
			sum += e.amount
			running.set(e.state, sum)
		}
		addends = append(addends, localOf(owner, running))
	}
	return c.join(total, at, addends...)
}

// iterate compiles a quantifier over a list that changes from state to state.
func (c *compiler) iterate(at *eval.Node, name string, over *term, body *eval.Node, in scope) *term {
	if in.loops == len(c.slots) {
		return c.fail(at, "quantifiers are nested more than %d deep", len(c.slots))
	}
	t := &term{form: loop, at: at, slot: in.loops}
	each := &term{form: slot, owner: noGoroutine, slot: t.slot, slots: 1 << t.slot}
	in.current, in.loops = each, in.loops+1
	if body != nil {
		each = c.compile(body, in)
	}
	t.args = []*term{over, each}
	t.function = func(args []any) any { return reduce(cmp.Or(body, at), name, args[0].([]any), args[1].([]any)) }
	return c.build(t)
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
	case asUnknown(gap) != nil, name == "all" && gap != nil:
		return gap
	}
	result, _ := eval.Conclude(name, meeting) // only a sum can fail
	return result
}
