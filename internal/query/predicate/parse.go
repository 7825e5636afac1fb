package predicate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/display"
)

// MaxBytes bounds the text of a predicate.
const MaxBytes = 64 << 10

// A Predicate is a condition on a global state. It does not change, and may be shared.
type Predicate struct {
	text  string
	root  *eval.Node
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
	text = display.PlainLines(text)
	p := &Predicate{text: text}
	var err error
	p.root, err = expression.Parse(text)
	if err != nil {
		return nil, p.errorAtOffset(eval.FaultOf(err).At, err.Error())
	}
	p.needs, err = p.analyze(nil)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// String returns the predicate's text.
func (p *Predicate) String() string { return p.text }

func (p *Predicate) errorAt(at *eval.Node, format string, args ...any) *Error {
	return p.errorAtOffset(at.At, fmt.Sprintf(format, args...))
}

// inOrder returns the keys of a map by their place in the text.
func inOrder[V any](m map[*eval.Node]V) []*eval.Node {
	return slices.SortedFunc(maps.Keys(m), func(a, b *eval.Node) int { return cmp.Compare(a.At, b.At) })
}

func (p *Predicate) errorAtOffset(offset int, message string) *Error {
	const margin = 60 // characters shown on either side
	offset = min(max(offset, 0), len(p.text))
	before := p.text[:offset]
	left := []rune(before[strings.LastIndexByte(before, '\n')+1:])
	right, _, _ := strings.Cut(p.text[offset:], "\n")
	e := &Error{Line: 1 + strings.Count(before, "\n"), Column: 1 + len(left), Message: display.Clip(message, 600)}
	if len(left) > margin {
		left = append([]rune("…"), left[len(left)-margin:]...)
	}
	shown := display.Clean(string(left))
	e.excerpt = "\n  " + shown + display.Clip(right, margin) + "\n  " + strings.Repeat(" ", utf8.RuneCountInString(shown)) + "^"
	return e
}
