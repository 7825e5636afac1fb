package twin

import (
	"bytes"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

const byteOrderMark = "\uFEFF"

// A header is the build constraints of a file.
type header struct {
	text   []byte
	modern *line  // //go:build
	legacy []line // the // +build lines that count
}

// A line is one constraint. Its comment is text[start:end], and the next line starts at next.
type line struct {
	start, end, next int
	comment          string
	condition        constraint.Expr
}

func readHeader(text []byte) header {
	h := header{text: text}
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, "", text, parser.PackageClauseOnly|parser.ParseComments)
	if err != nil {
		return h
	}
	limit := legacyLimit(text)
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			l := line{start: int(comment.Pos() - syntax.FileStart), comment: strings.TrimSpace(comment.Text)}
			l.end, l.next = l.start+len(l.comment), nextLine(text, l.start)
			l.condition, err = constraint.Parse(l.comment)
			switch {
			case err != nil || comment.Pos() > syntax.Package:
			case constraint.IsGoBuild(l.comment):
				h.modern = &l
			case l.start < limit:
				h.legacy = append(h.legacy, l)
			}
		}
	}
	return h
}

// legacyLimit returns the offset of the last blank line that only line comments precede.
func legacyLimit(text []byte) (limit int) {
	for offset := start(text); offset < len(text); offset = nextLine(text, offset) {
		content := bytes.TrimSpace(text[offset:nextLine(text, offset)])
		if len(content) == 0 {
			limit = offset
		} else if !bytes.HasPrefix(content, []byte("//")) {
			break
		}
	}
	return limit
}

// lines returns all the constraints, last first, so that editing one does not move the rest.
func (h header) lines() []line {
	lines := slices.Clone(h.legacy)
	if h.modern != nil {
		lines = append(lines, *h.modern)
	}
	slices.SortFunc(lines, func(a, b line) int { return b.start - a.start })
	return lines
}

// Condition returns the build constraint of a Go file, or nil.
func Condition(text []byte) constraint.Expr {
	h := readHeader(text)
	if h.modern != nil {
		return h.modern.condition
	}
	var conditions []constraint.Expr
	for _, l := range h.legacy {
		conditions = append(conditions, l.condition)
	}
	return All(conditions)
}

// Terms splits a condition at its outermost &&s.
func Terms(condition constraint.Expr) []constraint.Expr {
	switch condition := condition.(type) {
	case nil:
		return nil
	case *constraint.AndExpr:
		return append(Terms(condition.X), Terms(condition.Y)...)
	}
	return []constraint.Expr{condition}
}

// All undoes [Terms].
func All(terms []constraint.Expr) constraint.Expr {
	if len(terms) == 0 {
		return nil
	}
	condition := terms[0]
	for _, term := range terms[1:] {
		condition = &constraint.AndExpr{X: condition, Y: term}
	}
	return condition
}

// start returns the offset after the byte order mark, if there is one.
func start(text []byte) int { return len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark))) }

func nextLine(text []byte, offset int) int {
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// lineEnd returns the line break that follows offset.
func lineEnd(text []byte, offset int) string {
	if bytes.HasSuffix(text[:nextLine(text, offset)], []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// skipBlank returns the offset after the line at offset if that is blank.
func skipBlank(text []byte, offset int) int {
	if next := nextLine(text, offset); len(bytes.TrimSpace(text[offset:next])) == 0 {
		return next
	}
	return offset
}

func splice(text []byte, start, end int, with string) []byte {
	return slices.Concat(text[:start], []byte(with), text[end:])
}
