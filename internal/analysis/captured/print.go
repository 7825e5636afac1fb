package captured

import (
	"go/token"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
)

// ShortWidth is how many characters of a value a report shows, unless all are asked for.
const ShortWidth = 160

// Format returns v on one line that is safe to print. Whatever is not the program's own text is in angle brackets.
func (v *Value) Format(names *display.Names) string { return string(v.appendText(nil, names)) }

// Short is [Value.Format], cut to [ShortWidth]. v may be nil.
func (v *Value) Short(names *display.Names) string {
	if v == nil {
		return "<unreadable>"
	}
	return display.Clip(v.Format(names), ShortWidth)
}

var prefixes = map[Kind]string{Unread: "not read: ", Omitted: "left out: ", Alias: "same as "}

func (v *Value) appendText(text []byte, names *display.Names) []byte {
	switch o := v.Channel; {
	case v.Kind == List:
		return append(v.appendItems(append(text, '['), names), ']')
	case v.Kind == Record || v.Kind == Pairs:
		return append(v.appendItems(append(text, '{'), names), '}')
	case v.Kind == Literal:
		return append(text, strings.Replace(v.Text, "null", "nil", 1)...)
	case v.Kind == String:
		return strconv.AppendQuote(text, v.Text)
	case v.Kind == Channel && o.Exists():
		return append(text, "<chan "+names.Object(o)+" "+names.ID(o.Process(), o.ID())+">"...)
	case v.Kind == Channel:
		return append(text, "<chan not yet used>"...)
	}
	return append(text, "<"+prefixes[v.Kind]+display.Clean(v.Text)+">"...)
}

func (v *Value) appendItems(text []byte, names *display.Names) []byte {
	for i, item := range v.Items {
		if i > 0 {
			text = append(text, ", "...)
		}
		switch {
		case v.Kind == Record && v.Keys[i] == string(Omitted):
			item = &Value{Kind: Omitted, Text: item.Text}
		case v.Kind == Record:
			text = append(text, FormatKey(v.Keys[i])+": "...)
		case v.Kind == Pairs && len(item.Items) == 2:
			text = append(item.Items[0].appendText(text, names), ": "...)
			item = item.Items[1]
		}
		text = item.appendText(text, names)
	}
	return text
}

// FormatKey quotes a record's key unless it is a name or a number.
func FormatKey(key string) string {
	if digits := strings.TrimPrefix(key, "-"); token.IsIdentifier(key) || digits != "" && strings.Trim(digits, "0123456789") == "" {
		return key
	}
	return strconv.Quote(key)
}

// AppendJSON appends v, which may be nil, in the form that docs/snapshots.md describes: without types, and with channels by id.
func (v *Value) AppendJSON(text []byte) []byte {
	switch {
	case v == nil:
		return append(text, "null"...)
	case v.Kind == Literal:
		return append(text, v.Text...)
	case v.Kind == String:
		return display.AppendJSONString(text, v.Text)
	case v.Kind == List:
		return append(v.appendItemsJSON(append(text, '[')), ']')
	case v.Kind == Record:
		return append(v.appendItemsJSON(append(text, '{')), '}')
	}
	text = append(text, `{"`+v.Kind+`":`...)
	switch {
	case v.Kind == Pairs:
		text = append(v.appendItemsJSON(append(text, '[')), ']')
	case v.Kind != Channel:
		text = display.AppendJSONString(text, v.Text)
	case v.Channel.Exists():
		text = append(display.AppendJSONString(text, v.Channel.ID()), `,"name":`...)
		text = display.AppendJSONString(text, v.Channel.Name())
	default:
		text = append(text, "null"...)
	}
	return append(text, '}')
}

func (v *Value) appendItemsJSON(text []byte) []byte {
	for i, item := range v.Items {
		if i > 0 {
			text = append(text, ',')
		}
		if v.Kind == Record {
			text = append(display.AppendJSONString(text, v.Keys[i]), ':')
		}
		text = item.AppendJSON(text)
	}
	return text
}
