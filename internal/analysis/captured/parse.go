package captured

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
)

// maxDepth bounds the parser's recursion. It is far beyond what a program writes.
const maxDepth = 10_000

var errMalformed = errors.New("a value's JSON is malformed")

// Parse reads a value, or returns nil if there is no text. channel finds a channel by its number, and may be nil.
func Parse(text []byte, channel func(uint64) history.Object) (*Value, error) {
	if len(text) == 0 {
		return nil, nil
	}
	p := parser{rest: string(text), channel: channel}
	v := p.value(0)
	if p.failed || strings.TrimSpace(p.rest) != "" {
		return nil, errMalformed
	}
	return v, nil
}

// Logged returns the message that the trace holds for a receive, or nil if there is none that can be read.
func Logged(e *history.Event) *Value {
	text, channel, err := e.LoggedValue()
	if err != nil {
		return nil
	}
	v, _ := Parse(text, channel) // v is nil after an error
	return v
}

// ParseMark returns the record of a mark's values, which is empty if the payload is damaged.
// kinds has the reflect.Kind of each of the first numbers in four bits, the first lowest.
func ParseMark(payload []byte, kinds uint64) *Value {
	record, _ := Parse(payload, nil)
	if record == nil || record.Kind != Record {
		return &Value{Kind: Record}
	}
	record.assignKinds(kinds)
	return record
}

var numberTypes = func() (types [16]*Type) {
	for kind := reflect.Int; kind <= reflect.Float64; kind++ {
		types[kind] = &Type{Kind: kind.String()}
	}
	return types
}()

// assignKinds returns the bits that the numbers in v have not used.
func (v *Value) assignKinds(kinds uint64) uint64 {
	if v.Kind == Literal && !isKeyword(v.Text) {
		v.Type = numberTypes[kinds%16]
		return kinds / 16
	}
	for _, item := range v.Items {
		kinds = item.assignKinds(kinds)
	}
	return kinds
}

// A parser keeps what json.Unmarshal would lose, the order of fields and every digit of a number, and is several
// times quicker than a json.Decoder, which counts for a million marks. It leaves unusual tokens to package json.
type parser struct {
	rest    string
	channel func(uint64) history.Object
	failed  bool
}

func (p *parser) accept(symbol byte) bool {
	for p.rest != "" && p.rest[0] <= ' ' {
		p.rest = p.rest[1:]
	}
	found := p.rest != "" && p.rest[0] == symbol
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *parser) require(ok bool) {
	if !ok {
		p.failed, p.rest = true, ""
	}
}

func (p *parser) value(depth int) *Value {
	p.require(depth < maxDepth)
	if rest, ok := strings.CutPrefix(p.rest, `{"$typed":["`); ok {
		p.rest = rest
		return p.typed(depth)
	}
	switch {
	case p.accept('"'):
		return &Value{Kind: String, Text: p.string()}
	case p.accept('['):
		return p.items(&Value{Kind: List}, ']', depth)
	case p.accept('{'):
		return p.untagged(p.items(&Value{Kind: Record}, '}', depth))
	}
	end := strings.IndexAny(p.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(p.rest)
	}
	v := &Value{Kind: Literal, Text: p.rest[:end]}
	p.rest = p.rest[end:]
	p.require(isKeyword(v.Text) || isPositiveInteger(v.Text) || json.Valid([]byte(v.Text)))
	return v
}

func isKeyword(literal string) bool {
	return literal == "true" || literal == "false" || literal == "null"
}

func isPositiveInteger(literal string) bool {
	return literal != "" && literal[0] != '0' && !strings.ContainsFunc(literal, func(r rune) bool { return r < '0' || r > '9' })
}

// string reads what follows an opening quote.
func (p *parser) string() (text string) {
	end, plain := 0, true
	for ; end < len(p.rest) && p.rest[end] != '"'; end++ {
		plain = plain && ' ' <= p.rest[end] && p.rest[end] <= '~' && p.rest[end] != '\\'
		if p.rest[end] == '\\' {
			end++
		}
	}
	if end >= len(p.rest) {
		p.require(false)
		return ""
	}
	text, p.rest = p.rest[:end], p.rest[end+1:]
	if plain {
		return text
	}
	var unescaped string
	p.require(json.Unmarshal([]byte(`"`+text+`"`), &unescaped) == nil)
	return unescaped
}

// items reads what follows an opening bracket into v.
func (p *parser) items(v *Value, closing byte, depth int) *Value {
	for !p.failed && !p.accept(closing) {
		p.require(len(v.Items) == 0 || p.accept(','))
		if v.Kind == Record {
			p.require(p.accept('"'))
			v.Keys = append(v.Keys, p.string())
			p.require(p.accept(':'))
		}
		v.Items = append(v.Items, p.value(depth+1))
	}
	return v
}

// untagged returns what a record with a tag for its only key stands for, and any other record as it is.
func (p *parser) untagged(record *Value) *Value {
	if len(record.Keys) != 1 {
		return record
	}
	switch kind, content := Kind(record.Keys[0]), record.Items[0]; kind {
	case Channel:
		v := &Value{Kind: kind}
		if number, err := strconv.ParseUint(content.Text, 10, 64); err == nil && p.channel != nil {
			v.Channel = p.channel(number)
		}
		return v
	case Pairs:
		return &Value{Kind: kind, Items: content.Items}
	case Described, Unread, Omitted, Alias:
		return &Value{Kind: kind, Text: content.Text}
	}
	return record
}

// typed reads a value with its type, from within the first string of the $typed. Nearly every variable is one.
func (p *parser) typed(depth int) *Value {
	t := &Type{Kind: p.string()}
	p.require(p.accept(',') && p.accept('"'))
	t.Name = p.string()
	p.require(p.accept(','))
	v := p.value(depth + 1)
	t.Elem, v.Type = v.Type, t
	for p.accept(',') {
		part := p.value(depth + 1)
		switch {
		case v.Type.Kind == reflect.Struct.String():
			v.Type.Embedded = append(v.Type.Embedded, part.Text)
		case v.Type.Zero == nil:
			v.Type.Zero = part
		default:
			v.Type.Key = part
		}
	}
	p.require(p.accept(']') && p.accept('}'))
	return v
}
