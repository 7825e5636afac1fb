package expression

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// Decode returns the value of a variable or a message, with as much of its type as the program has written.
func Decode(v *captured.Value) any {
	return (&decoder{root: v, typed: v.Type != nil}).decode(v, nil)
}

type decoder struct {
	root  *captured.Value
	typed bool                    // so a number that has no type of its own is an int
	done  map[*captured.Value]any // the lists and records that an alias can stand for
}

// decode takes the type that v has if it gives none itself, which may be nil.
func (d *decoder) decode(v *captured.Value, t *captured.Type) any {
	return d.enclosed(v, cmp.Or(v.Type, t))
}

// enclosed puts v within the pointers and interfaces that led to it.
func (d *decoder) enclosed(v *captured.Value, t *captured.Type) any {
	switch {
	case t == nil:
		return d.content(v, new(captured.Type))
	case t.Kind == reflect.Interface.String() && t.Elem != nil:
		return eval.Interface{Value: d.enclosed(v, t.Elem), Name: t.Elem.Name}
	case t.Kind == reflect.Interface.String() && v.Kind == captured.Literal:
		return eval.Interface{}
	case t.Kind != reflect.Pointer.String():
		return d.content(v, t)
	case t.Elem == nil && v.Kind == captured.Literal && v.Text == "null":
		return nil
	}
	p := &eval.Pointer{To: d.enclosed(v, t.Elem), Name: t.Name, Root: d.root, Place: v}
	if t.Elem == nil && v.Kind == captured.Alias {
		p.Place = d.follow(v.Text)
	} else if t.Elem == nil && (v.Kind == captured.Omitted || v.Kind == captured.Described) {
		p.Root = v // the writer did not look whether it had seen this one before
	}
	return p
}

func (d *decoder) content(v *captured.Value, t *captured.Type) any {
	switch v.Kind {
	case captured.Literal:
		return d.literal(v.Text, t)
	case captured.String:
		return v.Text
	case captured.Described:
		return d.described(v.Text, t)
	case captured.Channel:
		if v.Channel.Exists() {
			return eval.Channel(v.Channel.ID())
		}
		return eval.Channel("")
	case captured.List, captured.Record, captured.Pairs:
		made := d.composite(v, t)
		if d.done == nil {
			d.done = map[*captured.Value]any{}
		}
		d.done[v] = made
		return made
	case captured.Alias:
		return d.alias(v.Text)
	case captured.Omitted:
		return leftOut(v)
	}
	return eval.Unread("a value was not read: " + v.Text)
}

func leftOut(v *captured.Value) eval.Unread {
	return eval.Unread("a value was too large to be read in full: " + v.Text)
}

func (d *decoder) literal(text string, t *captured.Type) any {
	switch {
	case text == "null" && t.Kind == reflect.Slice.String():
		return []any(nil)
	case text == "null" && t.Kind == reflect.Map.String():
		r := d.record(t)
		r.IsNil = true
		return r
	case text == "null":
		return nil
	case text == "true" || text == "false":
		return text == "true"
	case eval.NumberKind(t.Kind) != 0:
		return eval.ParseNumber(text, eval.NumberKind(t.Kind))
	case d.typed:
		return eval.ParseNumber(text, reflect.Int)
	}
	if whole, err := strconv.Atoi(text); err == nil {
		return whole
	} else if large := eval.ParseNumber(text, reflect.Uint64); large != nil {
		return large
	} else if fraction, err := strconv.ParseFloat(text, 64); err == nil {
		return fraction
	}
	return eval.Unread("a number was not read: " + text)
}

// described reads what JSON has no form for. What has no type to go by is its text.
func (d *decoder) described(text string, t *captured.Type) any {
	quoted, err := strconv.Unquote(text)
	switch {
	case err == nil:
		return quoted
	case eval.NumberKind(t.Kind) != 0:
		return eval.ParseNumber(text, eval.NumberKind(t.Kind))
	case text == "NaN" || text == "+Inf" || text == "-Inf":
		f, _ := strconv.ParseFloat(text, 64) // it reads those three
		return f
	case text == "secret" || strings.HasPrefix(text, "panic"):
		return eval.Unread("a value was not read: " + text)
	case t.Name == "time.Time":
		return eval.Time(text)
	case !d.typed:
		return text
	}
	return eval.Opaque(text)
}

func (d *decoder) composite(v *captured.Value, t *captured.Type) (made any) {
	items := v.Items
	var rest eval.Unread
	if last := len(items) - 1; last >= 0 && (v.Kind == captured.Record && v.Keys[last] == string(captured.Omitted) ||
		v.Kind != captured.Record && isRemainder(items[last])) {
		items, rest = items[:last], leftOut(items[last])
	}
	var element *captured.Type
	if numberKind(t.Zero) != 0 {
		element = t.Zero.Type
	}
	if v.Kind == captured.List {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = d.decode(item, element)
		}
		made = list
	} else {
		r := d.record(t)
		for i, item := range items {
			if v.Kind == captured.Record {
				r.Add(keyNamed(v.Keys[i], t), d.decode(item, element))
			} else if len(item.Items) == 2 {
				r.Add(d.decode(item.Items[0], nil), d.decode(item.Items[1], element))
			}
		}
		made = r
	}
	if rest != "" {
		return eval.Partial{Known: made, Rest: rest}
	}
	return made
}

// numberKind returns the kind of v's type if v is not nil and that is one of numbers, or else 0.
func numberKind(v *captured.Value) reflect.Kind {
	if v == nil || v.Type == nil {
		return 0
	}
	return eval.NumberKind(v.Type.Kind)
}

func (d *decoder) record(t *captured.Type) *eval.Record {
	r := &eval.Record{Name: t.Name, Embedded: t.Embedded}
	if t.Key != nil && t.Zero != nil {
		r.IsMap, r.ZeroKey, r.ZeroItem = true, d.decode(t.Key, nil), d.decode(t.Zero, nil)
	}
	return r
}

// keyNamed returns the key of a map of type t that JSON has made a string of.
func keyNamed(name string, t *captured.Type) any {
	if kind := numberKind(t.Key); kind != 0 {
		return eval.ParseNumber(name, kind)
	}
	return name
}

func isRemainder(v *captured.Value) bool {
	return (v.Kind == captured.Omitted || v.Kind == captured.Unread) && strings.HasSuffix(v.Text, " more")
}

// alias returns what was made of the value at a path, unless that holds the alias itself.
func (d *decoder) alias(path string) any {
	at := d.follow(path)
	if made, ok := d.done[at]; ok {
		return made
	} else if at != nil && (at.Kind == captured.Literal || at.Kind == captured.String) {
		return eval.Plain(d.decode(at, nil))
	}
	return eval.Unread("a value is the same as " + path + ", and was read only there")
}

// follow returns the value at a path such as ring.next["a"][0], or nil.
func (d *decoder) follow(path string) *captured.Value {
	at := d.root
	rest := path[min(len(path), strings.IndexAny(path+".", ".[")):]
	for rest != "" && at != nil {
		var key string
		if quoted, err := strconv.QuotedPrefix(rest[1:]); err == nil && rest[0] == '[' {
			key, _ = strconv.Unquote(quoted) // it has just been found sound
			rest = strings.TrimPrefix(rest[1+len(quoted):], "]")
		} else {
			end := 1 + strings.IndexAny(rest[1:]+".", ".[")
			key, rest = strings.TrimSuffix(rest[1:end], "]"), rest[end:]
		}
		at = at.Child(key)
	}
	return at
}
