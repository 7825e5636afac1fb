package twin

import (
	"bytes"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"slices"

	"github.com/ddgen/ddgen/internal/gotext"
)

// constraints returns the build constraints of a Go file, last first so that editing one does not move the rest, and their condition.
func constraints(text []byte) ([]gotext.Constraint, constraint.Expr) {
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, "", text, parser.PackageClauseOnly|parser.ParseComments)
	if err != nil {
		return nil, nil
	}
	lines, condition := gotext.Constraints(positions.File(syntax.FileStart), syntax)
	slices.Reverse(lines)
	return lines, condition
}

// Condition returns the build constraint of a Go file, or nil.
func Condition(text []byte) constraint.Expr {
	_, condition := constraints(text)
	return condition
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

// start returns the offset after the byte order mark, if there is one.
func start(text []byte) int {
	return len(text) - len(bytes.TrimPrefix(text, []byte(gotext.ByteOrderMark)))
}

// lineEnd returns the line break that follows offset.
func lineEnd(text []byte, offset int) string {
	if bytes.HasSuffix(text[:gotext.NextLine(text, offset)], []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// skipBlank returns the offset after the line at offset if that is blank.
func skipBlank(text []byte, offset int) int {
	if next := gotext.NextLine(text, offset); len(bytes.TrimSpace(text[offset:next])) == 0 {
		return next
	}
	return offset
}

func splice(text []byte, start, end int, with string) []byte {
	return gotext.Apply(text, gotext.Edit{Start: start, End: end, Text: with})
}
