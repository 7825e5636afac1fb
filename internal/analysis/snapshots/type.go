package snapshots

import (
	"bytes"
	"cmp"
	"strings"
)

// A Type is what the program has written of a value's Go type.
type Type struct {
	Kind      string   // as package reflect spells it
	Name      string   // or ""
	Elem      *Type    // of what a pointer or an interface holds, if that was written
	Zero, Key *Value   // the zero element and the zero key of a map; a list of numbers has the first
	Embedded  []string // the fields of a struct that are
}

// typedTag is that of a value with its type. Package value describes the form.
const typedTag = "$typed"

// typed returns the value that parts describe, or nil if they are unsound.
func typed(parts []*Value) *Value {
	if len(parts) < 3 {
		return nil
	}
	v, more := parts[2], parts[3:]
	v.Type = &Type{Kind: parts[0].Text, Name: parts[1].Text, Elem: v.Type}
	for _, part := range more {
		switch {
		case v.Type.Kind == "struct":
			v.Type.Embedded = append(v.Type.Embedded, part.Text)
		case v.Type.Zero == nil:
			v.Type.Zero = part
		default:
			v.Type.Key = part
		}
	}
	return v
}

// parseTypedLiteral reads the usual variable, a number or a boolean, without the cost of a JSON decoder.
// It returns nil for any other.
func parseTypedLiteral(text []byte) *Value {
	const longest = 100
	inner, opens := bytes.CutPrefix(text, []byte(`{"`+typedTag+`":["`))
	inner, closes := bytes.CutSuffix(inner, []byte("]}"))
	if !opens || !closes || len(inner) > longest {
		return nil
	}
	kind, rest, _ := strings.Cut(string(inner), `","`)
	name, literal, _ := strings.Cut(rest, `",`)
	if strings.Contains(name, `\`) || strings.ContainsAny(cmp.Or(literal, ","), `,"[{`) {
		return nil
	}
	return &Value{Kind: Literal, Text: literal, Type: &Type{Kind: kind, Name: name}}
}
