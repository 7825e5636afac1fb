package eval

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A value is one of these:
//
//	nil, bool, string
//	Int, Float     a number of a Go type
//	Constant       an untyped number
//	int, float64   a number of no stated type, such as a count; it goes with numbers of every type
//	[]any          a slice or an array, which is nil only if the program's was
//	*Record        a struct or a map
//	*Pointer, Interface, Channel, Opaque
//	Unread, Partial
//	Object         a value in the memory of a running program, or a Time
//
// Any other is the caller's own, and can only be passed on or compared.

// An Object is a value in the memory of a running program. It is read only as far as an operation needs.
type Object interface {
	// Load returns it as one of the other values, whose parts are Objects in turn.
	// It looks through a pointer or an interface. It must bound the depth and the work, since memory has cycles.
	Load() any
	// Equal is Go's own == with another value, where that depends on what Load drops: addresses and types.
	Equal(other any) (equal, decided bool)
}

// A Record is a struct or a map.
type Record struct {
	Name     string   // of its type, if that is known
	Embedded []string // the names of a struct's embedded fields

	IsMap, IsNil      bool
	ZeroKey, ZeroItem any // of a map

	keys  []any
	items map[string]any // by keyText
}

// Add appends a field or an entry.
func (r *Record) Add(key, item any) {
	text := keyText(key)
	if _, taken := r.items[text]; taken { // keys that read alike, as pointers may, must still count as several
		key = Unread("a map has several keys that read alike, such as its number " + strconv.Itoa(len(r.keys)+1))
		text = keyText(key)
	}
	if r.items == nil {
		r.items = map[string]any{}
	}
	r.keys, r.items[text] = append(r.keys, key), item
}

// A Pointer is one that is not nil.
type Pointer struct {
	To   any
	Name string // of its type, if that is known
	// Two pointers with one Root, a variable or a message, are equal if their Places are. Of others that is not known.
	Root, Place any
}

// An Interface is a value of an interface type. The zero one is nil.
type Interface struct {
	Value any
	Name  string // of the value's type
}

// A Channel is the id of one, or "" if it has had no event.
type Channel string

// A Time is a time.Time. It stands for its text in RFC 3339 and UTC, but is ordered by its instant.
type Time string

// Load implements [Object].
func (t Time) Load() any { return string(t) }

// Equal implements [Object].
func (Time) Equal(any) (equal, decided bool) { return false, false }

func isTime(v any) bool {
	switch v := v.(type) {
	case *Pointer:
		return isTime(v.To)
	case Interface:
		return isTime(v.Value)
	}
	_, is := v.(Time)
	return is
}

// An Opaque describes a value, such as a function, of which it is known only that it is not nil.
type Opaque string

// An Unread says why a value is not known.
type Unread string

// A Partial is a list or a map of which a limit left some out.
type Partial struct {
	Known any
	Rest  Unread
}

func unreadFault(v any) error {
	switch v := v.(type) {
	case Unread:
		return Errorf(Unknown, "%s", v)
	case Partial:
		return Errorf(Unknown, "%s", v.Rest)
	case Opaque:
		return Errorf(Unknown, "a value was not read: %s", v)
	}
	return nil
}

// Plain looks through pointers and interfaces.
func Plain(v any) any {
	for {
		switch outer := v.(type) {
		case *Pointer:
			v = outer.To
		case Interface:
			v = outer.Value
		case Object:
			v = outer.Load()
		default:
			return v
		}
	}
}

// IsNil reports whether v == nil.
func IsNil(v any) bool {
	switch v := v.(type) {
	case []any:
		return v == nil
	case *Record:
		return v.IsNil
	case Interface:
		return v.Name == ""
	case Object:
		isNil, _ := v.Equal(nil)
		return isNil
	}
	return v == nil
}

// Same reports whether two values are sure to be interchangeable. It is quick, and says no for all that have parts.
func Same(a, b any) bool {
	switch a := a.(type) {
	case nil, bool, int, string, Int, Constant, Channel, Time, Opaque, Unread:
		return a == b
	case float64:
		return a == b && math.Signbit(a) == math.Signbit(b.(float64))
	case Float:
		return a == b && Same(a.value, b.(Float).value)
	}
	return false
}

// TypeName says what a value is, for a message.
func TypeName(v any) string {
	if kind, typing := kindOf(v); typing == untyped {
		return "untyped " + strings.NewReplacer("int32", "rune", "float64", "float").Replace(kind.String())
	} else if typing != notNumber {
		return kind.String()
	}
	switch v := v.(type) {
	case nil:
		return "nil"
	case bool:
		return "bool"
	case string:
		return "string"
	case []any:
		return "list"
	case *Record:
		if v.IsMap {
			return "map"
		}
		return "struct"
	case Channel:
		return "channel"
	case *Pointer, Interface, Object:
		return TypeName(Plain(v))
	case Unread, Partial, Opaque:
		return "unread value"
	}
	return "event"
}

// Native returns a value in the types that package encoding/json knows, with a number as an int, a uint64 or a float64.
func Native(v any) any {
	switch v := Plain(Settle(v)).(type) {
	case Int:
		if whole, ok := Whole(v); ok {
			return whole
		}
		return v.bits
	case Float:
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(v.value, 'g', -1, bitsOf[v.kind]), 64) // it reads what it writes
		return shortest
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Native(item)
		}
		return list
	case *Record:
		fields := make(map[string]any, len(v.items))
		for key, item := range v.items {
			fields[key] = Native(item)
		}
		return fields
	case Partial:
		return v.Rest
	case Constant:
		return v.String()
	default:
		return v
	}
}

// Format returns a value as text. Its cost follows [Size].
func Format(v any) string {
	if Size(v) > MaxSize {
		return TypeName(v)
	}
	return fmt.Sprint(Native(v))
}

// MaxSize bounds what an operation is given and may make, in elements and in bytes of strings.
const MaxSize = 1 << 20

var errTooLarge = invalid("a value here has more than %d elements or bytes", MaxSize)

// Size returns how many elements and bytes a value has, or some number beyond [MaxSize].
func Size(v any) (size int) {
	var add func(v any)
	add = func(v any) {
		size++
		if _, ok := v.(Object); ok { // its Load counts the work
			return
		}
		switch v := Plain(v).(type) {
		case string:
			size += len(v)
		case []any:
			for i := 0; i < len(v) && size <= MaxSize; i++ {
				add(v[i])
			}
		case *Record:
			for _, item := range v.items {
				if size <= MaxSize {
					add(item)
				}
			}
		}
	}
	add(v)
	return size
}

// Work estimates what it takes to [Apply] n to args, in elements and bytes that are looked at.
// It fails if they are too large. A small value can have very many parts, since aliases share them.
func Work(n *Node, args []any) (work int, err error) {
	switch {
	case n.Form != Call && n.Form != Binary, n.Text == "len", n.Text == "first", n.Text == "last", n.Text == "get", n.Text == "type":
		return 0, nil
	case n.Form == Call && !IsFunction(n.Text), n.Form == Binary && (args[0] == nil || args[1] == nil):
		return 0, nil
	}
	for _, arg := range args {
		switch arg.(type) {
		case bool, int, Int, Float, Constant, Object:
		default:
			work += Size(arg)
		}
	}
	if work > MaxSize {
		return work, errTooLarge
	}
	return work, nil
}

// Output is the work of making the result of n.
func Output(n *Node, result any) int {
	if n.Form == Call || n.Is("..") {
		return Size(result)
	}
	return 0
}
