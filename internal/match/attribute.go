package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/model"
)

const (
	maxString      = 1024 // bytes of an attribute
	evaluationWork = 10
)

// evaluate works out an expression. subject names what for, in an error.
func (r *Result) evaluate(e *model.Expression, valueOf func(model.Variable) any, subject func() string) any {
	values := r.scratch[e]
	if values == nil {
		values = map[string]any{}
		for _, relation := range []Relation{Precedes, Concurrent, Overlaps} {
			values[string(relation)] = func(a, b any) bool { return r.holds(relation, a, b) }
		}
		r.scratch[e] = values
	}
	longest := 1
	for _, v := range e.Variables {
		value := valueOf(v)
		longest = max(longest, lengthOf(value))
		if values[v.Key()] = value; isOpaque(value) {
			check(v.At.Errorf("%s of %s was not read in full: %s", v.Key(), subject(), show(value)))
		}
	}
	r.spend(evaluationWork + int(min(math.Pow(float64(longest), float64(e.Loops)), math.MaxInt32)))
	result, err := e.Evaluate(values)
	if r.left < 0 { // expr has made an error of the panic
		r.giveUp()
	}
	if fault, ok := errors.AsType[*model.Error](err); ok {
		check(fault.At.Errorf("%s, for %s", fault.Message, subject()))
	}
	return result
}

func lengthOf(value any) int {
	switch list := value.(type) {
	case []Instance:
		return len(list)
	case []any:
		return len(list)
	}
	return 1
}

// holds is a relation as a function of expressions. It is true where either side has no events.
func (r *Result) holds(relation Relation, a, b any) bool {
	first, second := boundsOf(instancesIn(a)), boundsOf(instancesIn(b))
	if len(first) == 0 || len(second) == 0 || r.relation(first, second) == relation {
		return true
	}
	if r.refuted != nil {
		*r.refuted = new(r.compare(first, second))
	}
	return false
}

// instancesIn panics on anything else, and expr then tells where in the expression that was.
func instancesIn(value any) (instances []Instance) {
	switch value := value.(type) {
	case nil:
	case Instance:
		return []Instance{value}
	case []Instance:
		return value
	case []any:
		for _, each := range value {
			instances = append(instances, instancesIn(each)...)
		}
	default:
		panic(fmt.Sprintf("expected an event, found %v", value))
	}
	return instances
}

func truthOf(result any, e *model.Expression) bool {
	truth, ok := result.(bool)
	if !ok {
		check(e.Errorf("expected true or false, found %s", show(result)))
	}
	return truth
}

// ask works out a query for an instance.
func (i Instance) ask(q *model.Query) any {
	return i.tree.evaluate(q.Expression, i.variable, i.Path)
}

// scalar is ask for what must be one small value.
func (i Instance) scalar(q *model.Query) any {
	switch value := i.ask(q).(type) {
	case nil, bool, int, json.Number:
		return value
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Sprint(value)
		} else if value == math.Trunc(value) && math.Abs(value) < 1<<30 {
			return int(value)
		}
		return value
	case string:
		if len(value) <= maxString {
			return value
		}
	}
	check(q.Errorf("expected a number, a boolean or a string of up to %d bytes for %s; reduce a list with len, sum, min or max", maxString, i.Path()))
	return nil
}

func (i Instance) variable(v model.Variable) any {
	file, about := i.tree.file, i
	switch {
	case v.Name == model.Previous && i.index == 0:
		return nil
	case v.Name == model.Previous || v.Name == model.This:
		if v.Name == model.Previous {
			about.index--
		}
		if v.Field == "" {
			return about
		}
		return about.attribute(v.At, v.Field, "")
	case file.Subject(v.Name) == model.Unknown || file.Subject(i.name) == model.Mark:
		return i.attribute(v.At, v.Name, v.Field)
	}
	inner := i.within(v.Name)
	switch v.Field {
	case "":
		return inner
	case model.Events:
		return countEvents(inner)
	case model.Goroutines:
		return len(boundsOf(inner))
	}
	list := make([]any, len(inner))
	for k, each := range inner {
		list[k] = each.attribute(v.At, v.Field, "")
	}
	return list
}

// attribute returns one of i's attributes, or a field of it.
func (i Instance) attribute(at model.Position, name, field string) any {
	t := i.tree
	first, found := i.firstSpan()
	if t.file.Subject(i.name) == model.Mark && t.file.Attribute(i.name, name) == nil {
		n := t.members[first.member].lane[first.from]
		if record := t.valuesOf(n, nil); slices.Contains(record.Keys, name) || !model.IsOwnAttribute(name) {
			return t.field(n, record, at, name, field)
		}
	}
	switch {
	case field != "":
		check(at.Errorf("%s has no fields", name))
	case name == model.Index:
		return int(i.index) + 1
	case name == model.Events:
		return countEvents([]Instance{i})
	case name == model.Goroutines:
		return len(boundsOf([]Instance{i}))
	case !model.IsOwnAttribute(name):
		return i.scalar(t.file.Attribute(i.name, name))
	case !found:
		return nil
	}
	m := t.members[first.member]
	if name == model.Pos {
		return t.names.Position(t.label(m.lane[first.from]).Site)
	}
	return t.names.ID(m.Process, m.ID())
}

func countEvents(instances []Instance) (events int) {
	for _, i := range instances {
		for s := range i.spans() {
			i.tree.spend(int(s.to-s.from) / 8)
			events += i.tree.length(s)
		}
	}
	return events
}
