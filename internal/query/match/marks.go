package match

import (
	"reflect"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
)

// parseMark returns the record of a mark's values, which is empty if the payload is none.
func parseMark(payload []byte) *snapshots.Value {
	if record := parseFlat(string(payload)); record != nil {
		return record
	}
	record, err := snapshots.ParseValue(payload, func(uint64) history.Object { return history.Object{} })
	if err != nil || record == nil || record.Kind != snapshots.Record {
		return &snapshots.Value{Kind: snapshots.Record}
	}
	return record
}

// numberTypes has the type for each reflect.Kind that fits into four bits.
var numberTypes = func() (types [16]*snapshots.Type) {
	for kind := reflect.Int; kind <= reflect.Float64; kind++ {
		types[kind] = &snapshots.Type{Kind: kind.String()}
	}
	return types
}()

// giveKinds gives the numbers in v their types, from four bits each, and returns the bits that are left.
func giveKinds(v *snapshots.Value, kinds uint64) uint64 {
	if v.Kind == snapshots.Literal && v.Text != "true" && v.Text != "false" && v.Text != "null" {
		v.Type = numberTypes[kinds%16]
		return kinds / 16
	}
	for _, item := range v.Items {
		kinds = giveKinds(item, kinds)
	}
	return kinds
}

// parseFlat reads the usual mark, of integers, booleans and plain words, without the cost of a JSON decoder.
// It returns nil for any other.
func parseFlat(text string) *snapshots.Value {
	text, opens := strings.CutPrefix(text, "{")
	text, closes := strings.CutSuffix(text, "}")
	if !opens || !closes {
		return nil
	}
	record := &snapshots.Value{Kind: snapshots.Record}
	for field := range strings.SplitSeq(text, ",") {
		quotedKey, literal, _ := strings.Cut(field, ":")
		key, ok := plainString(quotedKey)
		if !ok {
			return nil
		}
		item := &snapshots.Value{Kind: snapshots.Literal, Text: literal}
		if word, ok := plainString(literal); ok {
			item.Kind, item.Text = snapshots.String, word
		} else if literal != "true" && literal != "false" && !isInteger(literal) {
			return nil
		}
		record.Keys, record.Items = append(record.Keys, key), append(record.Items, item)
	}
	return record
}

func plainString(literal string) (text string, ok bool) {
	text, opens := strings.CutPrefix(literal, `"`)
	text, closes := strings.CutSuffix(text, `"`)
	return text, opens && closes && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '$' })
}

func isInteger(literal string) bool {
	digits := strings.TrimPrefix(literal, "-")
	return digits == "0" || digits != "" && digits[0] != '0' && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}
