package rewrite

import (
	"go/ast"
	"go/build/constraint"
	"go/version"
	"slices"
	"strings"
)

// genericsVersion is the language version given to older files. Calls of rt need
// generics, inference for function arguments, and interfaces that satisfy comparable.
// It is the oldest that a constraint can ask for, and still shares loop variables.
const genericsVersion = "go1.21"

// allowGenerics returns the edits that turn
//
//	//go:build linux || darwin
//	// +build linux darwin
//
// into
//
//	//go:build (linux || darwin) && go1.21
func allowGenerics(f *file, text []byte) []splice {
	condition, comments := buildConstraint(f)
	var wanted constraint.Expr = &constraint.TagExpr{Tag: genericsVersion}
	if condition == nil {
		return []splice{{text: "//go:build " + wanted.String() + "\n\n"}}
	}
	if version.Compare(constraint.GoVersion(condition), genericsVersion) > 0 {
		// A release in a +build line does not set the language version, but it
		// would here. An alternative that never holds hides it from the compiler.
		condition = &constraint.OrExpr{X: condition, Y: &constraint.TagExpr{Tag: "ddgen_never"}}
	}
	wanted = &constraint.AndExpr{X: condition, Y: wanted}
	var edits []splice
	for _, comment := range comments {
		start := f.tokens.Offset(comment.Pos())
		edits = append(edits, splice{start: start, end: nextLine(text, start)})
	}
	edits[0].text = "//go:build " + wanted.String() + "\n"
	return edits
}

// buildConstraint returns the condition under which f is built, or nil, and the
// comments that state it.
func buildConstraint(f *file) (constraint.Expr, []*ast.Comment) {
	comments := headerComments(f.syntax)
	// A +build line counts only above a blank line, with nothing but line comments before that.
	limit, previous := 0, 0
	for _, comment := range append(slices.Clone(comments), &ast.Comment{Slash: f.syntax.Package}) {
		line := f.line(comment.Pos())
		if line > previous+1 {
			limit = line
		}
		previous = line
		if !strings.HasPrefix(comment.Text, "//") {
			break
		}
	}

	var modern, legacy constraint.Expr
	var stating []*ast.Comment
	for _, comment := range comments {
		condition, err := constraint.Parse(comment.Text)
		switch {
		case err != nil:
			continue
		case constraint.IsGoBuild(comment.Text):
			modern = condition
		case f.line(comment.Pos()) >= limit:
			continue
		case legacy == nil:
			legacy = condition
		default:
			legacy = &constraint.AndExpr{X: legacy, Y: condition}
		}
		stating = append(stating, comment)
	}
	if modern != nil {
		return modern, stating
	}
	return legacy, stating
}
