package predicate

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/lattice"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// A term is a compiled expression.
type term struct {
	form  form
	args  []*term
	at    *eval.Node
	owner int    // the Index of the one goroutine that it depends on, or noGoroutine or severalGoroutines
	slots uint64 // a bit for each slot of an enclosing loop that it reads

	value    any                  // of a constant, and nil in any other
	series   *series              // of a local
	slot     int                  // of a slot or a loop
	operator string               // of an applied, if it may be part of a sum
	function func(args []any) any // of an applied or a loop
	elements []element            // of a collection
}

type form uint8

const (
	constant form = iota
	local         // it depends on one goroutine, and is known for all its states
	slot          // the current element of a loop
	and
	or
	not
	holds      // true if its argument is, and false if that is false or absent
	fallback   // ??
	choice     // ?:
	total      // the sum of its arguments
	applied    // a function of its arguments, which sees those that are absent or unknown too
	loop       // a function of a list, and of the list of what its second argument is for each element
	collection // goroutines or messages; it has no value, and only quantifiers take it
)

const noGoroutine, severalGoroutines = -1, -2

// An element is a goroutine or a message, which belongs to its collection while guard holds.
type element struct {
	guard, item *term
	message     *message // then guard does not say whether it is in transit
}

// A series is a value for each state of a goroutine: from each of starts on, the matching one of values.
type series struct {
	starts         []uint32 // the first is 0
	values         []any
	countsMessages bool // it only counts messages, and says nothing of the goroutine
	latest         int  // the index that was last looked up
}

// set gives the states from start on a value. start must not be below an earlier one.
func (t *series) set(start uint32, v any) {
	last := len(t.starts) - 1
	if last >= 0 && t.starts[last] == start {
		t.starts, t.values, last = t.starts[:last], t.values[:last], last-1
	}
	if last < 0 || !same(t.values[last], v) {
		t.starts, t.values = append(t.starts, start), append(t.values, v)
	}
}

func (t *series) at(state uint32) any {
	covers := func(i int) bool { return t.starts[i] <= state && (i+1 == len(t.starts) || state < t.starts[i+1]) }
	switch {
	case covers(t.latest):
	case t.latest+1 < len(t.starts) && covers(t.latest+1):
		t.latest++
	default:
		i, exact := slices.BinarySearch(t.starts, state)
		t.latest = i
		if !exact {
			t.latest--
		}
	}
	return t.values[t.latest]
}

func constantOf(v any) *term { return &term{form: constant, owner: noGoroutine, value: v} }

var always = constantOf(true)

func localOf(owner int, t *series) *term {
	if len(t.values) == 1 {
		return constantOf(t.values[0])
	}
	return &term{form: local, owner: owner, series: t}
}

// from returns the term that is true once a goroutine has had so many events.
func from(owner int, state uint32) *term {
	return localOf(owner, &series{starts: []uint32{0, state}, values: []any{false, true}})
}

// values returns all that a constant or a local ever has.
func (t *term) values() []any {
	if t.form == local {
		return t.series.values
	}
	return []any{t.value}
}

// locals calls visit once for each local within t.
func (t *term) locals(seen map[*term]bool, visit func(*term)) {
	if t.owner == noGoroutine || seen[t] {
		return
	}
	seen[t] = true
	if t.form == local {
		visit(t)
	}
	for _, arg := range t.args {
		arg.locals(seen, visit)
	}
}

// changesOf returns the states in which the terms may change.
func changesOf(terms ...*term) (changes []lattice.Changes) {
	seen, places := map[*term]bool{}, map[int]int{}
	for _, t := range terms {
		t.locals(seen, func(l *term) {
			place, known := places[l.owner]
			if !known {
				place, places[l.owner], changes = len(changes), len(changes), append(changes, lattice.Changes{Goroutine: l.owner})
			}
			changes[place].States = append(changes[place].States, l.series.starts...)
		})
	}
	for i := range changes {
		slices.Sort(changes[i].States)
		changes[i].States = slices.Compact(changes[i].States)
	}
	return changes
}

// An evaluator works out terms in one cut after another.
type evaluator struct {
	states []uint32 // of each goroutine in the cut at hand
	slots  [64]any
	stack  []any
	steps  int // that are left
}

// tooCostly is the value of everything once the steps are spent.
var tooCostly = &unknownValue{why: "the predicate takes too many steps to work out; narrow its quantifiers"}

func (e *evaluator) value(t *term) any {
	e.steps--
	if e.steps < 0 {
		return tooCostly
	}
	switch t.form {
	case constant:
		return t.value
	case local:
		return t.series.at(e.states[t.owner])
	case slot:
		return e.slots[t.slot]
	case and, or:
		return e.connect(t)
	case not:
		v := condition(e.value(t.args[0]), t.at)
		if truth, ok := v.(bool); ok {
			return !truth
		}
		return v
	case holds:
		if v := condition(e.value(t.args[0]), t.at); v != (absent{}) {
			return v
		}
		return false
	case fallback:
		if v := e.value(t.args[0]); !eval.IsNil(v) && isPresent(v) {
			return v
		}
		return e.value(t.args[1])
	case choice:
		switch v := condition(e.value(t.args[0]), t.at); v {
		case true:
			return e.value(t.args[1])
		case false:
			return e.value(t.args[2])
		default:
			return v
		}
	case loop:
		return e.loop(t)
	}
	begin := len(e.stack)
	for _, arg := range t.args {
		v := e.value(arg)
		e.stack = append(e.stack, v)
	}
	args := e.stack[begin:]
	e.stack = e.stack[:begin]
	if t.form == total {
		return sum(args, t.at)
	}
	return t.function(args)
}

// condition returns a bool, absent or an unknownValue.
func condition(v any, at *eval.Node) any {
	switch v := unknownIfUnread(eval.Plain(v)); v.(type) {
	case bool, absent, *unknownValue:
		return v
	case nil:
		return absent{}
	}
	return faultAt(at, "expected a condition, found %s", describe(v))
}

// connect is Kleene's logic: an argument that settles the matter makes up for those that have no value.
func (e *evaluator) connect(t *term) any {
	settling := t.form == or
	var result any = !settling
	for _, arg := range t.args {
		switch v := condition(e.value(arg), t.at); {
		case v == settling:
			return v
		case v != !settling && asUnknown(result) == nil:
			result = v
		}
	}
	return result
}

// missing returns the first unknownValue among values, or else absent if one of them is, or else nil.
func missing(values []any) (result any) {
	for _, v := range values {
		switch v.(type) {
		case *unknownValue:
			return v
		case absent:
			result = v
		}
	}
	return result
}

func sum(values []any, at *eval.Node) any {
	if v := missing(values); v != nil {
		return v
	}
	if slices.Contains(values, nil) {
		return absent{}
	}
	total, err := eval.Sum(values)
	if err != nil {
		return unknownFor(at, err)
	}
	return total
}

func (e *evaluator) loop(t *term) any {
	v := e.value(t.args[0])
	if gap := missing([]any{v}); gap != nil {
		return gap
	}
	list, err := eval.Elements(v)
	if err != nil {
		return unknownFor(t.at, err)
	}
	outer, results := e.slots[t.slot], make([]any, len(list))
	for i := 0; i < len(list) && e.steps >= 0; i++ {
		e.slots[t.slot] = unknownIfUnread(list[i])
		results[i] = e.value(t.args[1])
	}
	e.slots[t.slot] = outer
	if e.steps < 0 {
		return tooCostly
	}
	return t.function([]any{list, results})
}
