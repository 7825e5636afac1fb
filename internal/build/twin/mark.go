package twin

import (
	"go/build/constraint"
	"slices"
	"strings"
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
	h := readHeader(text)
	lines := h.lines()
	if len(lines) == 0 {
		end := lineEnd(text, 0)
		return splice(text, start(text), start(text), modernPrefix+" "+mark+end+end)
	}
	for _, l := range lines {
		switch {
		case constraint.IsGoBuild(l.comment):
			written := strings.TrimSpace(strings.TrimPrefix(l.comment, modernPrefix))
			operand := written
			if isAlternative(written) {
				operand = "(" + written + ")"
			}
			text = splice(text, l.end-len(written), l.end, operand+" && "+mark)
		case l.start != h.legacy[len(h.legacy)-1].start:
		case len(h.legacy) == 1 && len(strings.Fields(strings.TrimPrefix(l.comment, "//"))) == 2:
			text = splice(text, l.end, l.end, ","+mark)
		default:
			text = splice(text, l.next, l.next, legacyPrefix+" "+mark+lineEnd(text, l.start))
		}
	}
	return text
}

func isAlternative(written string) bool {
	condition, _ := constraint.Parse(modernPrefix + " " + written)
	_, ok := condition.(*constraint.OrExpr)
	return ok
}

// Unmark undoes [Mark], also after the user has edited the constraint.
func Unmark(text []byte) []byte {
	lines := readHeader(text).lines()
	remaining := len(lines)
	for _, l := range lines {
		whole := Terms(l.condition)
		rest := slices.DeleteFunc(slices.Clone(whole), isMark)
		switch {
		case len(rest) == len(whole):
		case len(rest) > 0:
			text = splice(text, l.start, l.end, withoutMark(l.comment, All(rest)))
		case remaining == 1:
			text = splice(text, l.start, skipBlank(text, l.next), "")
		default:
			text = splice(text, l.start, l.next, "")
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
