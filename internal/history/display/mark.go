package display

import (
	"bytes"
	"encoding/json"

	"github.com/ddgen/ddgen/logging/trace"
)

// maxMarkValue bounds one value on a line.
const maxMarkValue = 80

// Mark returns a mark's name and values, as in "merged round=2 size=8".
func Mark(site *trace.Site, payload []byte) string {
	text := Clip(site.Name, maxName)
	decoder := json.NewDecoder(bytes.NewReader(payload))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return text
	}
	for decoder.More() {
		var value json.RawMessage
		key, _ := decoder.Token()
		label, ok := key.(string)
		if !ok || decoder.Decode(&value) != nil {
			break
		}
		text += " " + Clip(label, maxName) + "=" + Clip(string(value), maxMarkValue)
	}
	return text
}

// MarkValues returns a mark's values as a JSON object that is safe to print. Those of a damaged trace are empty.
func MarkValues(payload []byte) []byte {
	if bytes.HasPrefix(payload, []byte("{")) {
		if values, err := JSON(json.RawMessage(payload)); err == nil {
			return values
		}
	}
	return []byte("{}")
}
