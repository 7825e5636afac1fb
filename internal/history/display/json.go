package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// JSON encodes value on one line, without its newline. Unlike encoding/json it
// leaves markup alone, and escapes every character that does not print.
func JSON(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	var safe []byte
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if unicode.IsGraphic(r) {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe, nil
}

// WriteJSON prints value as [JSON] does, and a newline.
func WriteJSON(w io.Writer, value any) error {
	line, err := JSON(value)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

// JSONString is [JSON] for a string, which cannot fail.
func JSONString(text string) []byte { return AppendJSONString(nil, text) }

// AppendJSONString appends what [JSONString] returns. It is quick for plain ASCII.
func AppendJSONString(line []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(line, '"'), text...), '"')
	}
	quoted, _ := JSON(text)
	return append(line, quoted...)
}

// An EventJSON is how reports give an event in JSON, or an operation that a goroutine waits to do.
type EventJSON struct {
	ID     string          `json:"id,omitempty"`
	Kind   string          `json:"kind"`
	Func   string          `json:"func,omitempty"`
	Pos    string          `json:"pos,omitempty"`
	Object string          `json:"object,omitempty"`
	Name   string          `json:"name,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`

	Callee     string `json:"callee,omitempty"`
	LibraryPos string `json:"library_pos,omitempty"`
}

// At returns e with the position of a site, and if that is in a library, with what the user called and the position there.
func (e EventJSON) At(site *trace.Site) EventJSON {
	e.Pos = history.Position(site)
	if site.Library {
		e.Callee, e.LibraryPos = site.Callee, history.Position(site.Actual())
	}
	return e
}
