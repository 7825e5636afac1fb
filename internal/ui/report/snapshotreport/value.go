package snapshotreport

import (
	"go/token"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// value returns v on one line. Whatever is not the program's own text is in angle brackets.
func (p *Page) value(v *snapshots.Value) string {
	var text strings.Builder
	p.writeValue(&text, v)
	return text.String()
}

func (p *Page) writeValue(text *strings.Builder, v *snapshots.Value) {
	switch v.Kind {
	case snapshots.List:
		p.writeItems(text, v, "[", "]")
	case snapshots.Record, snapshots.Pairs:
		p.writeItems(text, v, "{", "}")
	case snapshots.Literal:
		text.WriteString(strings.Replace(v.Text, "null", "nil", 1))
	case snapshots.String:
		text.WriteString(strconv.Quote(v.Text))
	case snapshots.Channel:
		text.WriteString("<chan " + p.object(v.Channel) + ">")
	default:
		text.WriteString("<" + marks[v.Kind] + display.Clean(v.Text) + ">")
	}
}

var marks = map[snapshots.Kind]string{snapshots.Unread: "not read: ", snapshots.Omitted: "left out: ", snapshots.Alias: "same as "}

func (p *Page) writeItems(text *strings.Builder, v *snapshots.Value, open, end string) {
	text.WriteString(open)
	for i, item := range v.Items {
		if i > 0 {
			text.WriteString(", ")
		}
		switch {
		case v.Kind == snapshots.Record && v.Keys[i] == string(snapshots.Omitted):
			item = &snapshots.Value{Kind: snapshots.Omitted, Text: item.Text}
		case v.Kind == snapshots.Record:
			text.WriteString(key(v.Keys[i]) + ": ")
		case v.Kind == snapshots.Pairs && len(item.Items) == 2:
			p.writeValue(text, item.Items[0])
			text.WriteString(": ")
			item = item.Items[1]
		}
		p.writeValue(text, item)
	}
	text.WriteString(end)
}

// key quotes a key unless it is a name or a number.
func key(name string) string {
	if digits := strings.TrimPrefix(name, "-"); token.IsIdentifier(name) || digits != "" && strings.Trim(digits, "0123456789") == "" {
		return name
	}
	return strconv.Quote(name)
}

// object returns an object's name and id.
func (p *Page) object(o history.Object) string {
	if !o.Exists() {
		return "not yet used"
	}
	return p.names.Object(o) + " " + p.names.ID(o.Process(), o.ID())
}

// short returns a value's text, cut to maxValue characters unless all is wanted.
func (p *Page) short(v *snapshots.Value) string {
	text := p.value(v)
	if p.all || utf8.RuneCountInString(text) <= maxValue {
		return text
	}
	p.shortened = true
	return display.Clip(text, maxValue)
}
