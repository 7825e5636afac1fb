package match

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/run/readout"
	"github.com/ddgen/ddgen/logging/trace"
)

// markValues are the payloads of one goroutine's marks.
type markValues struct {
	places []markPlace
	text   []byte
}

type markPlace struct {
	seq   uint64
	end   int    // in text
	kinds uint64 // of its numbers
}

// markOf returns a mark's payload, and the kinds of the numbers in it.
func (r *Result) markOf(n eventgraph.Node) (payload []byte, kinds uint64) {
	g := r.graph.Goroutine(n)
	held := r.payloads[g]
	if held == nil {
		held = &markValues{places: []markPlace{{}}}
		cursor := g.Process.Trace.Cursor(g.Number())
		for record := cursor.Next(); record != nil; record = cursor.Next() {
			if record.Kind == trace.Mark && len(record.Payload) > 0 {
				held.text = append(held.text, record.Payload...)
				held.places = append(held.places, markPlace{record.Seq, len(held.text), uint64(record.Value)})
			}
		}
		check(cursor.Err())
		r.payloads[g] = held
	}
	k, found := slices.BinarySearchFunc(held.places[1:], r.graph.Seq(n), func(p markPlace, seq uint64) int { return cmp.Compare(p.seq, seq) })
	if !found {
		return nil, 0
	}
	return held.text[held.places[k].end:held.places[k+1].end], held.places[k+1].kinds
}

// valuesOf returns a record of a mark's values, or of a message under the name [model.Value].
func (r *Result) valuesOf(n eventgraph.Node, asker *model.Expression) *captured.Value {
	if !r.notedUntyped && r.graph.Goroutine(n).Process.Trace.Version == 1 {
		r.notedUntyped = true
		r.note("this run does not give the types of its values, so a whole number is taken for an int; record it again for Go's arithmetic on other types")
	}
	if r.label(n).Kind == trace.Mark {
		return captured.ParseMark(r.markOf(n))
	}
	send := n
	if r.label(n).Kind == trace.Recv {
		send = r.graph.From(n)
		if send == eventgraph.None || r.label(n).Flags&trace.Unsure != 0 {
			check(asker.Errorf("the value of %s is unknown, since its sender is", r.describe(n)))
		}
	}
	if r.messages == nil {
		r.messages = readout.Open(r.run, readout.Options{Messages: true, Consent: r.options.Consent, Note: r.note})
	}
	sender := r.graph.Goroutine(send)
	check(r.messages.Load(sender.Process))
	message := r.messages.Message(sender, r.graph.Seq(send))
	if message == nil || message.Kind == captured.Unread {
		check(asker.Errorf("the value of %s is unknown: %s", r.describe(n), cmp.Or(r.messages.Unread(sender.Process), "a replay did not read it")))
	}
	return &captured.Value{Kind: captured.Record, Keys: []string{model.Value}, Items: []*captured.Value{message}}
}

// describe names an event in an error.
func (r *Result) describe(n eventgraph.Node) string {
	g := r.graph.Goroutine(n)
	return fmt.Sprintf("%s (%s, %s)", actionOf(r.label(n)), r.names.ID(g.Process, r.graph.Ref(n).ID()), r.names.Position(r.label(n).Site))
}

// field returns one of the values of an event, or a field of that. If Go would panic, it returns that error.
func (r *Result) field(n eventgraph.Node, record *captured.Value, at model.Position, name, field string) any {
	written := record.Child(name)
	if written == nil {
		check(at.Errorf("%s has no value %s; %s", r.describe(n), name, suggestValue(name, record.Keys)))
	}
	value := expression.Decode(written)
	if field == "" {
		return value
	}
	inner, err := eval.FieldOf(value, field)
	if err != nil && eval.ClassOf(err) == eval.Missing {
		return eval.Errorf(eval.Missing, "%s has no field %s; %s", name, field, suggestValue(field, eval.FieldNames(value)))
	} else if err != nil {
		return err
	}
	return inner
}

func suggestValue(name string, known []string) string {
	if len(known) == 0 {
		return "it has none"
	}
	return filter.Suggest(name, known)
}

// satisfies reports whether the values of an event meet a condition.
func (r *Result) satisfies(n eventgraph.Node, condition *model.Expression) bool {
	record := r.valuesOf(n, condition)
	result := r.evaluate(condition, func(v model.Variable) any { return r.field(n, record, v.At, v.Name, v.Field) },
		func() string { return r.describe(n) })
	return truthOf(result, condition)
}
