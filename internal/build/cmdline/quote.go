package cmdline

import (
	"fmt"
	"strings"
)

const spaces = " \t\n\r"

// Split cuts GOFLAGS, or the value of -exec or -toolexec, into words by go's
// rule: a word may be in single or double quotes, and nothing is escaped.
func Split(text string) ([]string, error) {
	var words []string
	for rest := strings.TrimLeft(text, spaces); rest != ""; rest = strings.TrimLeft(rest, spaces) {
		var word string
		if quote := rest[:1]; quote == `'` || quote == `"` {
			var closed bool
			word, rest, closed = strings.Cut(rest[1:], quote)
			if !closed {
				return nil, fmt.Errorf("unterminated %s in %q", quote, text)
			}
		} else if end := strings.IndexAny(rest, spaces); end >= 0 {
			word, rest = rest[:end], rest[end:]
		} else {
			word, rest = rest, ""
		}
		words = append(words, word)
	}
	return words, nil
}

// Join is the inverse of [Split].
func Join(words ...string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case !strings.Contains(word, `'`):
			quoted[i] = `'` + word + `'`
		case !strings.Contains(word, `"`):
			quoted[i] = `"` + word + `"`
		default:
			return "", fmt.Errorf("the go command cannot be given %q, which holds both kinds of quote", word)
		}
	}
	return strings.Join(quoted, " "), nil
}
