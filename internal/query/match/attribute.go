package match

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/eval"
)

const (
	maxString      = 1024 // bytes of an attribute
	evaluationWork = 10
)

// evaluate works out an expression. subject names what for, in an error.
func (r *Result) evaluate(e *model.Expression, valueOf func(model.Variable) any, subject func() string) any {
	values := make([]any, len(e.Variables))
	for k, v := range e.Variables {
		values[k] = valueOf(v)
		if instances, ok := values[k].([]Instance); ok {
			values[k] = listOf(instances)
		}
	}
	r.spend(evaluationWork)
	result, fault := e.Evaluate(values, r.relate, r.spend)
	if fault != nil {
		check(fault.At.Errorf("%s, for %s", fault.Message, subject()))
	}
	return result
}

func listOf(instances []Instance) []any {
	list := make([]any, len(instances))
	for k, i := range instances {
		list[k] = i
	}
	return list
}

// relate is a relation as a function of expressions. It is true where either side has no events.
func (r *Result) relate(relation string, args []any) (any, error) {
	a, errA := instancesIn(args[0])
	b, errB := instancesIn(args[1])
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	first, second := boundsOf(a), boundsOf(b)
	if len(first) == 0 || len(second) == 0 || r.relation(first, second) == Relation(relation) {
		return true, nil
	}
	if r.refuted != nil {
		*r.refuted = new(r.compare(first, second))
	}
	return false, nil
}

func instancesIn(value any) (instances []Instance, err error) {
	switch value := value.(type) {
	case nil:
	case Instance:
		return []Instance{value}, nil
	case []any:
		for _, each := range value {
			inner, err := instancesIn(each)
			if err != nil {
				return nil, err
			}
			instances = append(instances, inner...)
		}
	default:
		return nil, fmt.Errorf("expected an event, found %s", show(value))
	}
	return instances, nil
}

func truthOf(result any, e *model.Expression) bool {
	truth, err := eval.Truth(result)
	if err != nil {
		check(e.Errorf("%v", err))
	}
	return truth
}

// ask works out a query for an instance.
func (i Instance) ask(q *model.Query) any {
	return i.tree.evaluate(q.Expression, i.variable, i.Path)
}

// scalar is ask for what must be one small value, in the form that a report has.
func (i Instance) scalar(q *model.Query) any { return i.small(q, i.ask(q)) }

func (i Instance) small(q *model.Query, value any) any {
	if eval.Size(value) <= maxString+1 {
		value = eval.Native(value)
	}
	switch value := value.(type) {
	case eval.Unread:
		check(q.Errorf("%s, for %s", value, i.Path()))
	case nil, bool, int, uint64:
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

// declared returns the value of an attribute for another expression, so a number keeps its type.
func (i Instance) declared(q *model.Query) any {
	value := i.ask(q)
	i.small(q, value)
	return value
}

func (i Instance) variable(v model.Variable) any {
	switch file := i.tree.file; {
	case v.Name == model.Previous && i.index == 0:
		return nil
	case v.Name == model.Previous:
		i.index--
		fallthrough
	case v.Name == model.This:
		if v.Field == "" {
			return i
		}
		return i.attribute(v.At, v.Field, "")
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
		n := t.goroutines[first.goroutine].events[first.from]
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
		return i.declared(t.file.Attribute(i.name, name))
	case !found:
		return nil
	}
	m := t.goroutines[first.goroutine]
	if name == model.Pos {
		return t.names.Position(t.label(m.events[first.from]).Site)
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
