package expression

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
)

// Decode returns the value of a variable or a message, with as much of its type as the program has written.
func Decode(v *captured.Value) any {
	d := decoder{root: v, typed: v.Type != nil}
	return d.decode(v, nil)
}

type decoder struct {
	root  *captured.Value
	typed bool                    // so a number that has no type of its own is an int
	done  map[*captured.Value]any // the lists and records that an alias can stand for
}

// decode takes the type that v has if it gives none itself, which may be nil.
func (d *decoder) decode(v *captured.Value, t *captured.Type) any {
	if v.Type != nil {
		t = v.Type
	}
	return d.enclosed(v, t)
}

// enclosed puts v within the pointers and interfaces that led to it.
func (d *decoder) enclosed(v *captured.Value, t *captured.Type) any {
	switch {
	case t == nil:
		return d.content(v, new(captured.Type))
	case t.Kind == reflect.Interface.String() && t.Elem != nil:
		return Interface{d.enclosed(v, t.Elem), t.Elem.Name}
	case t.Kind == reflect.Interface.String() && v.Kind == captured.Literal:
		return Interface{}
	case t.Kind != reflect.Pointer.String():
		return d.content(v, t)
	case t.Elem == nil && v.Kind == captured.Literal && v.Text == "null":
		return nil
	}
	p := &Pointer{to: d.enclosed(v, t.Elem), name: t.Name, root: d.root, place: v}
	if t.Elem == nil && v.Kind == captured.Alias {
		p.place = d.follow(v.Text)
	} else if t.Elem == nil && (v.Kind == captured.Omitted || v.Kind == captured.Described) {
		p.root = v // the writer did not look whether it had seen this one before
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
			return Channel(v.Channel.ID())
		}
		return Channel("")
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
	return Unread("a value was not read: " + v.Text)
}

func leftOut(v *captured.Value) Unread {
	return Unread("a value was too large to be read in full: " + v.Text)
}

func (d *decoder) literal(text string, t *captured.Type) any {
	switch {
	case text == "null" && t.Kind == reflect.Slice.String():
		return []any(nil)
	case text == "null" && t.Kind == reflect.Map.String():
		r := d.record(t)
		r.isNil = true
		return r
	case text == "null":
		return nil
	case text == "true" || text == "false":
		return text == "true"
	case kinds[t.Kind] != 0:
		return parseNumber(text, kinds[t.Kind])
	case d.typed:
		return parseNumber(text, reflect.Int)
	}
	for _, kind := range [...]reflect.Kind{reflect.Int, reflect.Uint64, reflect.Float64} {
		if number := parseNumber(text, kind); number != nil {
			return unstate(number)
		}
	}
	return Unread("a number was not read: " + text)
}

// described reads what JSON has no form for. A time is its text, and so is all that has no type to go by.
func (d *decoder) described(text string, t *captured.Type) any {
	quoted, err := strconv.Unquote(text)
	switch {
	case err == nil:
		return quoted
	case isFloat(kinds[t.Kind]):
		return parseNumber(text, kinds[t.Kind])
	case text == "NaN" || text == "+Inf" || text == "-Inf":
		return unstate(parseNumber(text, reflect.Float64))
	case text == "secret" || strings.HasPrefix(text, "panic"):
		return Unread("a value was not read: " + text)
	case t.Name == "time.Time" || !d.typed:
		return text
	}
	return Opaque(text)
}

func (d *decoder) composite(v *captured.Value, t *captured.Type) (made any) {
	items := v.Items
	var rest Unread
	if last := len(items) - 1; last >= 0 && (v.Kind == captured.Record && v.Keys[last] == string(captured.Omitted) ||
		v.Kind != captured.Record && isRemainder(items[last])) {
		items, rest = items[:last], leftOut(items[last])
	}
	var element *captured.Type
	if t.Zero != nil && kinds[kindName(t.Zero)] != 0 {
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
				r.add(r.keyNamed(v.Keys[i]), d.decode(item, element))
			} else if len(item.Items) == 2 {
				r.add(d.decode(item.Items[0], nil), d.decode(item.Items[1], element))
			}
		}
		made = r
	}
	if rest != "" {
		return Partial{made, rest}
	}
	return made
}

func kindName(v *captured.Value) string {
	if v.Type == nil {
		return ""
	}
	return v.Type.Kind
}

func (d *decoder) record(t *captured.Type) *Record {
	r := &Record{items: map[string]any{}, name: t.Name, embedded: t.Embedded}
	if t.Key != nil && t.Zero != nil {
		r.isMap, r.key, r.zero = true, d.decode(t.Key, nil), d.decode(t.Zero, nil)
	}
	return r
}

// keyNamed returns the key that JSON has made a string of.
func (r *Record) keyNamed(name string) any {
	if kind, typing := kindOf(r.key); typing != notNumber {
		return parseNumber(name, kind)
	}
	return name
}

func (r *Record) add(key, item any) {
	text := keyText(key)
	if _, taken := r.items[text]; taken { // keys that read alike, as pointers may, must still count as several
		key = Unread("a map has several keys that read alike, such as its number " + strconv.Itoa(len(r.keys)+1))
		text = keyText(key)
	}
	r.keys, r.items[text] = append(r.keys, key), item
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
		return Plain(d.decode(at, nil))
	}
	return Unread("a value is the same as " + path + ", and was read only there")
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
