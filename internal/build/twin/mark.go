package twin

import (
	"go/build/constraint"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
)

const (
	modernPrefix = "//go:build"
	legacyPrefix = "// +build"
	mark         = "!" + Tag
)

func isMark(term constraint.Expr) bool { return term.String() == mark }

// Marked reports whether the file's constraint has the term that [Mark] adds.
func Marked(text []byte) bool { return slices.ContainsFunc(Terms(Condition(text)), isMark) }

// Mark keeps a file out of the tagged build. It turns
//
//	//go:build linux || darwin
//	// +build linux darwin
//
// into
//
//	//go:build (linux || darwin) && !ddgen
//	// +build linux darwin
//	// +build !ddgen
//
// It only inserts text, which [Unmark] takes out again, and leaves a formatted file formatted.
func Mark(text []byte) []byte {
	if Marked(text) {
		return text
	}
	lines, _ := constraints(text)
	legacy := slices.DeleteFunc(slices.Clone(lines), func(l gotext.Constraint) bool { return constraint.IsGoBuild(l.Comment) })
	if len(lines) == 0 {
		end := lineEnd(text, 0)
		return splice(text, start(text), start(text), modernPrefix+" "+mark+end+end)
	}
	for _, l := range lines {
		switch {
		case constraint.IsGoBuild(l.Comment):
			written := strings.TrimSpace(strings.TrimPrefix(l.Comment, modernPrefix))
			operand := written
			if _, isOr := l.Expr.(*constraint.OrExpr); isOr {
				operand = "(" + written + ")"
			}
			text = splice(text, l.End-len(written), l.End, operand+" && "+mark)
		case l.Start != legacy[0].Start: // the mark goes with the last
		case len(legacy) == 1 && len(strings.Fields(strings.TrimPrefix(l.Comment, "//"))) == 2:
			text = splice(text, l.End, l.End, ","+mark)
		default:
			next := gotext.NextLine(text, l.Start)
			text = splice(text, next, next, legacyPrefix+" "+mark+lineEnd(text, l.Start))
		}
	}
	return text
}

// Unmark undoes [Mark], also after the user has edited the constraint.
func Unmark(text []byte) []byte {
	lines, _ := constraints(text)
	remaining := len(lines)
	for _, l := range lines {
		whole := Terms(l.Expr)
		rest := slices.DeleteFunc(slices.Clone(whole), isMark)
		switch {
		case len(rest) == len(whole):
		case len(rest) > 0:
			text = splice(text, l.Start, l.End, withoutMark(l.Comment, gotext.And(rest...)))
		case remaining == 1:
			text = splice(text, l.Start, skipBlank(text, gotext.NextLine(text, l.Start)), "")
		default:
			text = splice(text, l.Start, gotext.NextLine(text, l.Start), "")
			remaining--
		}
	}
	return text
}

// withoutMark returns a comment for rest, spelled as in the marked one if the mark is where Mark puts it.
func withoutMark(comment string, rest constraint.Expr) string {
	if !constraint.IsGoBuild(comment) {
		return strings.NewReplacer(","+mark+",", ",", " "+mark+",", " ").Replace(strings.TrimSuffix(comment, ","+mark))
	}
	before, ok := strings.CutSuffix(comment, " && "+mark)
	if !ok {
		return modernPrefix + " " + rest.String()
	}
	if _, wrapped := rest.(*constraint.OrExpr); wrapped {
		return strings.TrimSuffix(strings.Replace(before, "(", "", 1), ")")
	}
	return before
}
