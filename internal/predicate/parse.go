package predicate

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/ddgen/ddgen/internal/display"
)

// MaxBytes bounds the text of a predicate.
const MaxBytes = 64 << 10

// A Predicate is a condition on a global state. It does not change, and may be shared.
type Predicate struct {
	text  []rune
	root  ast.Node
	needs Needs
}

// An Error is a fault in a predicate. Its text has three lines, and points at the place.
type Error struct {
	File         string // that holds the predicate, if the caller has filled that in
	Line, Column int    // from 1; a column counts characters
	Message      string

	excerpt string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s%s", cmp.Or(e.File, "predicate"), e.Line, e.Column, e.Message, e.excerpt)
}

// Parse reads a predicate. Whether its names exist is known only once it meets a run or a state.
func Parse(text string) (*Predicate, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the predicate is longer than %d KiB", MaxBytes>>10)
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, errors.New("the predicate is not UTF-8 text")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
	p := &Predicate{text: []rune(text)}
	tree, err := parser.Parse(text)
	if fault, ok := errors.AsType[*file.Error](err); ok {
		return nil, p.syntaxError(fault)
	} else if err != nil {
		return nil, err
	}
	p.root = tree.Node
	if p.needs, err = p.survey(nil); err != nil {
		return nil, err
	}
	return p, nil
}

// String returns the predicate's text.
func (p *Predicate) String() string { return string(p.text) }

func (p *Predicate) errorAt(at ast.Node, format string, args ...any) *Error {
	return p.errorAtOffset(offsetOf(at), fmt.Sprintf(format, args...))
}

func offsetOf(at ast.Node) int {
	switch at := at.(type) {
	case *ast.ConditionalNode: // its own location is past its end
		return offsetOf(at.Cond)
	case *ast.PredicateNode:
		return offsetOf(at.Node)
	}
	return at.Location().From
}

func (p *Predicate) errorAtOffset(offset int, message string) *Error {
	const margin = 60 // characters shown on either side
	offset = min(max(offset, 0), len(p.text))
	before := string(p.text[:offset])
	left := []rune(before[strings.LastIndexByte(before, '\n')+1:])
	right, _, _ := strings.Cut(string(p.text[offset:]), "\n")
	e := &Error{Line: 1 + strings.Count(before, "\n"), Column: 1 + len(left), Message: display.Clip(message, 600)}
	if len(left) > margin {
		left = append([]rune("…"), left[len(left)-margin:]...)
	}
	shown := display.Clean(string(left))
	e.excerpt = "\n  " + shown + display.Clip(right, margin) + "\n  " + strings.Repeat(" ", utf8.RuneCountInString(shown)) + "^"
	return e
}

// syntaxError adds what was expected, which the parser does not say.
func (p *Predicate) syntaxError(fault *file.Error) *Error {
	at, message := min(max(fault.From, 0), len(p.text)), fault.Message
	switch {
	case message == "expected name":
		return p.errorAtOffset(p.missingName(at), "expected a name after the dot")
	case strings.HasPrefix(message, "expected at least"):
		return p.errorAtOffset(at, "expected a list and a condition, as in any(worker, .busy)")
	case strings.HasPrefix(message, "literal not terminated"):
		return p.errorAtOffset(at, "expected the closing quote of this string")
	case strings.HasPrefix(message, "unrecognized character") && at < len(p.text):
		return p.errorAtOffset(at, fmt.Sprintf("expected %s, found %q%s", p.expected(at), p.text[at], hints[string(p.text[at])]))
	case strings.Contains(message, "EOF"), message == "unexpected end of expression":
		at = utf8.RuneCountInString(strings.TrimRight(p.String(), " \t\n"))
		return p.errorAtOffset(at, "expected "+p.expected(at)+", found the end")
	case strings.HasPrefix(message, "unexpected token"):
		found := string(p.text[at:min(max(fault.To, at), len(p.text))])
		hint := hints[found]
		if len(found) > 1 && found[0] == '.' && '0' <= found[1] && found[1] <= '9' {
			hint = `; write a goroutine's id as goroutines("main.1")`
		}
		return p.errorAtOffset(at, fmt.Sprintf("expected %s, found '%s'%s", p.expected(at), display.Clip(found, 30), hint))
	}
	return p.errorAtOffset(at, strings.TrimPrefix(message, "compilation failed: "))
}

const straightQuotes = `; write strings in straight quotes, as in "jobs"`

var hints = map[string]string{
	"=": "; write == to compare", "&": "; write && for and", "“": straightQuotes, "”": straightQuotes, "‘": straightQuotes, "’": straightQuotes,
	".": "; a leading dot goes only within a quantifier, so write the name alone",
	"#": "; # goes only within a quantifier, and a comment begins with //",
}

// missingName returns the place after the dot, given that of the second token after it.
func (p *Predicate) missingName(at int) int {
	for at = min(at, len(p.text)-1); at > 0 && p.text[at] != '.'; {
		at--
	}
	return at + 1
}

// expected says what may stand at an offset, by trying each kind of token there.
func (p *Predicate) expected(at int) string {
	accepts := func(token string) bool {
		// The new line ends any comment. What follows the token never parses, so there is always an error.
		_, err := parser.Parse(string(p.text[:at]) + "\n" + token + " == == ==")
		fault, ok := errors.AsType[*file.Error](err)
		return ok && fault.From > at+1
	}
	var choices []string
	switch {
	case accepts("1"):
		choices = append(choices, "a value")
	case accepts("name"):
		choices = append(choices, "a name")
	case accepts("*"):
		choices = append(choices, "an operator")
	}
	for _, token := range []string{",", ")", "]", "}", ":", "=", "else"} {
		if accepts(token) {
			choices = append(choices, "'"+token+"'")
		}
	}
	if _, err := parser.Parse(string(p.text[:at])); err == nil {
		choices = append(choices, "the end")
	} else if len(choices) <= 1 && !accepts("1") {
		for _, token := range []string{";", "{"} {
			if accepts(token) {
				choices = append(choices, "'"+token+"'")
			}
		}
	}
	switch last := len(choices) - 1; last {
	case -1:
		return "something else"
	case 0:
		return choices[0]
	default:
		return strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
}
