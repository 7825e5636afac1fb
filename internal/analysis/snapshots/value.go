package snapshots

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
)

// A Value is one of the program's, as package value wrote it.
type Value struct {
	Kind    Kind
	Text    string
	Keys    []string // of a Record
	Items   []*Value // of a List, a Record or Pairs
	Channel history.Object
	Type    *Type // or nil, if the program did not write it
}

// A Kind says which fields of a [Value] count. Those that begin with $ are the tags of package value.
type Kind string

// The kinds.
const (
	Literal   Kind = "literal" // Text is a number, a boolean or null
	String    Kind = "string"
	List      Kind = "list"
	Record    Kind = "record" // a struct, a goroutine's variables, or a map with plain keys
	Pairs     Kind = "$map"   // any other map: each item is a List of key and value, or Omitted
	Channel   Kind = "$chan"  // Channel is none if the trace does not know it
	Described Kind = "$text"
	Unread    Kind = "$deep" // Text is its type
	Omitted   Kind = "$cut"  // Text says what a limit left out
	Alias     Kind = "$ref"  // Text is the path at which the same thing was written
)

// HasUnread reports whether v, which may be nil, has a part that only a replay can read.
func (v *Value) HasUnread() bool {
	return v != nil && (v.Kind == Unread || slices.ContainsFunc(v.Items, (*Value).HasUnread))
}

// Equal reports whether v and w read the same.
func (v *Value) Equal(w *Value) bool {
	return v.Kind == w.Kind && v.Text == w.Text && v.Channel == w.Channel &&
		slices.Equal(v.Keys, w.Keys) && slices.EqualFunc(v.Items, w.Items, (*Value).Equal)
}

// Child returns the element of a list with an index, or the item of a record with a key, or nil.
func (v *Value) Child(key string) *Value {
	if i, err := strconv.Atoi(key); v.Kind == List && err == nil && 0 <= i && i < len(v.Items) {
		return v.Items[i]
	} else if i := slices.Index(v.Keys, key); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// ParseValue reads a value, whose channels' numbers are looked up by channel. It returns nil for no text.
func ParseValue(text json.RawMessage, channel func(uint64) history.Object) (*Value, error) {
	if len(text) == 0 {
		return nil, nil
	} else if v := parseTypedLiteral(text); v != nil {
		return v, nil
	}
	p := parser{json.NewDecoder(bytes.NewReader(text)), channel}
	p.UseNumber()
	return p.value()
}

// A parser keeps what json.Unmarshal would lose: the order of fields, and every digit of a number.
type parser struct {
	*json.Decoder
	channel func(uint64) history.Object
}

func (p parser) value() (*Value, error) {
	token, err := p.Token()
	switch token := token.(type) {
	case json.Delim:
		return p.composite(token == '{')
	case string:
		return &Value{Kind: String, Text: token}, nil
	case json.Number:
		return &Value{Kind: Literal, Text: token.String()}, nil
	case bool:
		return &Value{Kind: Literal, Text: strconv.FormatBool(token)}, nil
	}
	return &Value{Kind: Literal, Text: "null"}, err
}

func (p parser) composite(keyed bool) (*Value, error) {
	v := &Value{Kind: List}
	for p.More() {
		if keyed {
			key, err := p.value()
			if err != nil {
				return nil, err
			}
			v.Keys = append(v.Keys, key.Text)
		}
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		v.Items = append(v.Items, item)
	}
	if keyed {
		v.Kind = Record
	}
	if len(v.Keys) == 1 && strings.HasPrefix(v.Keys[0], "$") {
		v = p.tagged(v)
	}
	_, err := p.Token()
	return v, err
}

func (p parser) tagged(record *Value) *Value {
	switch kind, content := Kind(record.Keys[0]), record.Items[0]; kind {
	case Channel:
		number, _ := strconv.ParseUint(content.Text, 10, 64) // 0 is no channel's
		return &Value{Kind: kind, Channel: p.channel(number)}
	case typedTag:
		return cmp.Or(typed(content.Items), record)
	case Pairs:
		return &Value{Kind: kind, Items: content.Items}
	case Described, Unread, Omitted, Alias:
		return &Value{Kind: kind, Text: content.Text}
	}
	return record
}
