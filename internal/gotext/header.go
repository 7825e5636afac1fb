package gotext

import (
	"cmp"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// HeaderComments returns the comments above the package clause.
func HeaderComments(file *ast.File) (comments []*ast.Comment) {
	for _, group := range file.Comments {
		if group.Pos() > file.Package {
			break
		}
		comments = append(comments, group.List...)
	}
	return comments
}

// FirstWord returns text up to its first space or tab, such as the directive that a comment begins with.
func FirstWord(text string) string {
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end]
	}
	return text
}

// A Constraint is a //go:build or // +build line.
type Constraint struct {
	Start, End int    // the offsets of Comment
	Comment    string // without space at its end
	Expr       constraint.Expr
}

// Constraints returns in order the build constraints of a file that the go command heeds, and the condition that they state, or nil.
func Constraints(tokens *token.File, file *ast.File) (lines []Constraint, condition constraint.Expr) {
	comments := HeaderComments(file)
	lineOf := func(comment *ast.Comment) int { return tokens.PositionFor(comment.Pos(), false).Line }
	// A +build line counts only above a blank line, with nothing but line comments before that.
	limit, previous := 0, 0
	for _, comment := range append(slices.Clone(comments), &ast.Comment{Slash: file.Package}) {
		if lineOf(comment) > previous+1 {
			limit = lineOf(comment)
		}
		previous = lineOf(comment)
		if !strings.HasPrefix(comment.Text, "//") {
			break
		}
	}
	var legacy []constraint.Expr
	for _, comment := range comments {
		text, start := strings.TrimSpace(comment.Text), Offset(file, comment.Pos())
		expr, err := constraint.Parse(text)
		switch {
		case err == nil && constraint.IsGoBuild(text):
			condition = expr
		case err == nil && lineOf(comment) < limit:
			legacy = append(legacy, expr)
		default:
			continue
		}
		lines = append(lines, Constraint{start, start + len(text), text, expr})
	}
	if condition == nil {
		condition = And(legacy...)
	}
	return lines, condition
}

// And returns the conjunction of terms, or nil if there are none.
func And(terms ...constraint.Expr) constraint.Expr {
	if len(terms) < 2 {
		return cmp.Or(terms...)
	}
	return &constraint.AndExpr{X: And(terms[:len(terms)-1]...), Y: terms[len(terms)-1]}
}

// ImportPath returns the path of an import, unquoted.
func ImportPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return path
}

// Imports reports whether file imports path.
func Imports(file *ast.File, path string) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return ImportPath(spec) == path })
}

// Declared returns the names that a top-level declaration declares. That of a method is Type.Method.
func Declared(declaration ast.Decl) (names []string) {
	switch declaration := declaration.(type) {
	case *ast.FuncDecl:
		if declaration.Recv.NumFields() == 0 {
			return []string{declaration.Name.Name}
		}
		return []string{strings.TrimPrefix(types.ExprString(declaration.Recv.List[0].Type), "*") + "." + declaration.Name.Name}
	case *ast.GenDecl:
		for _, spec := range declaration.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}
