package predicate

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/ddgen/ddgen/internal/snapshots"
)

// A value is nil, a bool, an int, a float64, a string, a []any or a map[string]any,
// as expr has them, or one of the types below, or an [event], its [variables] or an [actor].

// absent is the value of a variable that is not in scope, and of all that is made from it.
type absent struct{}

// A doubt stands for a value that there is, but that is not known. With a place, it is a fault of the predicate's.
type doubt struct {
	why string
	at  ast.Node
}

// A partial is a list or a map of which a limit left some out.
type partial struct {
	known any
	rest  *doubt
}

// doubtOf returns v if it is a doubt.
func doubtOf(v any) *doubt {
	switch v := v.(type) {
	case *doubt:
		return v
	case partial:
		return v.rest
	}
	return nil
}

func faultAt(at ast.Node, format string, args ...any) *doubt {
	return &doubt{fmt.Sprintf(format, args...), at}
}

// same reports whether two values are sure to be interchangeable.
func same(a, b any) bool {
	switch a := a.(type) {
	case nil, bool, int, float64, string, absent:
		return a == b
	case *doubt:
		other, ok := b.(*doubt)
		return ok && *a == *other
	}
	return false
}

// describe names the type of a value.
func describe(v any) string {
	switch v.(type) {
	case nil:
		return "nil"
	case bool:
		return "a boolean"
	case int, float64:
		return "a number"
	case string:
		return "a string"
	case []any:
		return "a list"
	case map[string]any, variables:
		return "a struct or map"
	case event:
		return "an event"
	case actor:
		return "a goroutine"
	}
	return "another kind of value"
}

// convert turns one variable or message, which may be nil, into a value.
func convert(v *snapshots.Value) any {
	if v == nil {
		return absent{}
	}
	return (&converter{root: v}).convert(v)
}

type converter struct {
	root *snapshots.Value
	done map[*snapshots.Value]any // the lists and maps that an alias can stand for
}

func (c *converter) convert(v *snapshots.Value) any {
	switch v.Kind {
	case snapshots.Literal:
		return literal(v.Text)
	case snapshots.String, snapshots.Described:
		return v.Text
	case snapshots.Channel:
		if v.Channel.Exists() {
			return v.Channel.ID()
		}
		return &doubt{why: "a channel that has had no event has no id"}
	case snapshots.List, snapshots.Record, snapshots.Pairs:
		made := c.composite(v)
		if c.done == nil {
			c.done = map[*snapshots.Value]any{}
		}
		c.done[v] = made
		return made
	case snapshots.Alias:
		return c.alias(v.Text)
	case snapshots.Omitted:
		return leftOut(v)
	}
	return &doubt{why: "a value was not read: " + v.Text}
}

func leftOut(v *snapshots.Value) *doubt {
	return &doubt{why: "a value was too large to be read in full: " + v.Text}
}

func literal(text string) any {
	if text == "null" {
		return nil
	} else if text == "true" || text == "false" {
		return text == "true"
	} else if whole, err := strconv.Atoi(text); err == nil {
		return whole
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

func (c *converter) composite(v *snapshots.Value) any {
	items, keys := v.Items, v.Keys
	var rest *doubt
	if last := len(items) - 1; last >= 0 && (v.Kind == snapshots.Record && keys[last] == string(snapshots.Omitted) ||
		v.Kind != snapshots.Record && isRemainder(items[last])) {
		items, rest = items[:last], leftOut(items[last])
	}
	var made any
	if v.Kind == snapshots.List {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = c.convert(item)
		}
		made = list
	} else {
		fields := make(map[string]any, len(items))
		for i, item := range items {
			if v.Kind == snapshots.Record {
				fields[keys[i]] = c.convert(item)
			} else if len(item.Items) == 2 {
				// Keys that read alike, as pointers may, must still count as several.
				key := keyText(c.convert(item.Items[0]))
				if _, taken := fields[key]; taken {
					key += "#" + strconv.Itoa(i)
				}
				fields[key] = c.convert(item.Items[1])
			}
		}
		made = fields
	}
	if rest != nil {
		return partial{made, rest}
	}
	return made
}

func isRemainder(v *snapshots.Value) bool {
	return (v.Kind == snapshots.Omitted || v.Kind == snapshots.Unread) && strings.HasSuffix(v.Text, " more")
}

// keyText returns the string that stands for a map's key.
func keyText(key any) string {
	if size, unknown := measure(key); unknown != nil || size > maxValueSize {
		return "?"
	}
	return fmt.Sprint(key)
}

// alias returns what was made of the value at a path such as ring.next["a"][0], unless that holds the alias itself.
func (c *converter) alias(path string) any {
	at := c.root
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
		at = child(at, key)
	}
	if made, ok := c.done[at]; ok {
		return made
	} else if at != nil && (at.Kind == snapshots.Literal || at.Kind == snapshots.String) {
		return c.convert(at)
	}
	return &doubt{why: "a value is the same as " + path + ", and was read only there"}
}

func child(v *snapshots.Value, key string) *snapshots.Value {
	if i, err := strconv.Atoi(key); v.Kind == snapshots.List && err == nil && 0 <= i && i < len(v.Items) {
		return v.Items[i]
	}
	for i, name := range v.Keys {
		if name == key {
			return v.Items[i]
		}
	}
	return nil
}

// maxValueSize bounds what an operator is given and may make, in elements and in bytes of strings.
const maxValueSize = 1 << 20

// measure returns a value's size, or one beyond maxValueSize, and any doubt within it.
func measure(v any) (size int, unknown *doubt) {
	var add func(v any)
	add = func(v any) {
		if size++; size > maxValueSize {
			return
		}
		switch v := v.(type) {
		case string:
			size += len(v)
		case []any:
			for i := 0; i < len(v) && size <= maxValueSize; i++ {
				add(v[i])
			}
		case map[string]any:
			for _, item := range v {
				if add(item); size > maxValueSize {
					break
				}
			}
		default:
			if d := doubtOf(v); d != nil {
				unknown = d
			}
		}
	}
	add(v)
	return size, unknown
}
