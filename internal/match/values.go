package match

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/causality"
	"github.com/ddgen/ddgen/internal/filter"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/model"
	"github.com/ddgen/ddgen/internal/snapshots"
	"github.com/ddgen/ddgen/internal/values"
	"github.com/ddgen/ddgen/logging/trace"
)

// A valueStore reads values when they are first asked for.
type valueStore struct {
	marks    map[*history.Goroutine]*markValues
	messages *values.Store
}

// markValues are the payloads of one goroutine's marks.
type markValues struct {
	places []markPlace
	text   []byte
}

type markPlace struct {
	seq uint64
	end int // in text
}

// payload returns the values of a mark, as the trace has them.
func (r *Result) payload(n causality.Node) []byte {
	g := r.graph.Goroutine(n)
	held := r.values.marks[g]
	if held == nil {
		held = &markValues{places: []markPlace{{}}}
		cursor := g.Process.Trace.Cursor(g.Number())
		for record := cursor.Next(); record != nil; record = cursor.Next() {
			if record.Kind == trace.Mark && len(record.Payload) > 0 {
				held.text = append(held.text, record.Payload...)
				held.places = append(held.places, markPlace{record.Seq, len(held.text)})
			}
		}
		if check(cursor.Err()); r.values.marks == nil {
			r.values.marks = map[*history.Goroutine]*markValues{}
		}
		r.values.marks[g] = held
	}
	k, found := slices.BinarySearchFunc(held.places[1:], r.graph.Seq(n), func(p markPlace, seq uint64) int { return cmp.Compare(p.seq, seq) })
	if !found {
		return nil
	}
	return held.text[held.places[k].end:held.places[k+1].end]
}

// valuesOf returns a record of a mark's values, or of a message under the name [model.Value].
func (r *Result) valuesOf(n causality.Node, asker *model.Expression) *snapshots.Value {
	if r.label(n).Kind == trace.Mark {
		return parseMark(r.payload(n))
	}
	send := n
	if r.label(n).Kind == trace.Recv {
		if send = r.graph.From(n); send == causality.None || r.label(n).Flags&trace.Unsure != 0 {
			check(asker.Errorf("the value of %s is unknown, since its sender is", r.describe(n)))
		}
	}
	if r.values.messages == nil {
		r.values.messages = values.Open(r.run, values.Options{Messages: true, Note: r.note})
	}
	sender := r.graph.Goroutine(send)
	check(r.values.messages.Load(sender.Process))
	message := r.values.messages.Message(sender, r.graph.Seq(send))
	if message == nil || message.Kind == snapshots.Unread {
		check(asker.Errorf("the value of %s is unknown: %s", r.describe(n), cmp.Or(r.values.messages.Unread(sender.Process), "a replay did not read it")))
	}
	return &snapshots.Value{Kind: snapshots.Record, Keys: []string{model.Value}, Items: []*snapshots.Value{message}}
}

// describe names an event in an error.
func (r *Result) describe(n causality.Node) string {
	g := r.graph.Goroutine(n)
	return fmt.Sprintf("%s (%s, %s)", actionOf(r.label(n)), r.names.ID(g.Process, r.graph.Ref(n).ID()), r.names.Position(r.label(n).Site))
}

// field follows names into the values of an event.
func (r *Result) field(n causality.Node, value *snapshots.Value, at model.Position, names ...string) any {
	for _, name := range names {
		if name == "" {
			break
		}
		k := slices.Index(value.Keys, name)
		if k < 0 || value.Kind != snapshots.Record {
			check(at.Errorf("%s has no value %s; %s", r.describe(n), name, suggestValue(name, value.Keys)))
		}
		value = value.Items[k]
	}
	return plain(value)
}

func suggestValue(name string, known []string) string {
	if len(known) == 0 {
		return "it has none"
	}
	return filter.Suggest(name, known)
}

// An opaque value was not read or can only be described. An expression can do nothing with it.
type opaque struct{ text string }

func (o opaque) String() string { return o.text }

// plain returns a value as an expression sees it.
func plain(value *snapshots.Value) any {
	switch value.Kind {
	case snapshots.String:
		return value.Text
	case snapshots.Literal:
		if whole, err := strconv.Atoi(value.Text); err == nil {
			return whole
		} else if _, err := strconv.ParseUint(value.Text, 10, 64); err == nil {
			return json.Number(value.Text) // it keeps every digit, and an expression can only test it for equality
		} else if number, err := strconv.ParseFloat(value.Text, 64); err == nil {
			return number
		} else if truth, err := strconv.ParseBool(value.Text); err == nil {
			return truth
		}
		return nil
	case snapshots.List:
		list := make([]any, len(value.Items))
		for i, item := range value.Items {
			list[i] = plain(item)
		}
		return list
	case snapshots.Record:
		record := make(map[string]any, len(value.Keys))
		for i, key := range value.Keys {
			record[key] = plain(value.Items[i])
		}
		return record
	}
	return opaque{cmp.Or(value.Text, "a channel")}
}

// isOpaque reports whether a value, or any piece of it, is.
func isOpaque(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, isOpaque)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), isOpaque)
	case opaque:
		return true
	}
	return false
}

// satisfies reports whether the values of an event meet a condition.
func (r *Result) satisfies(n causality.Node, condition *model.Expression) bool {
	record := r.valuesOf(n, condition)
	result := r.evaluate(condition, func(v model.Variable) any { return r.field(n, record, v.At, v.Name, v.Field) },
		func() string { return r.describe(n) })
	return truthOf(result, condition)
}
