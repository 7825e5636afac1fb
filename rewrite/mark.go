package rewrite

import (
	"fmt"
	"go/ast"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"

	"github.com/ddgen/ddgen/rewrite/internal/mark"
)

// The line
//
//	//ddgen:mark merged round size=len(p.items)
//
// becomes
//
//	ddgen.Mark(site, "round size", round, ddgen.Try(func() interface{} { return len(p.items) })) //ddgen:mark …
//
// The comment finds its place as a snapshot comment does. Only an expression
// that could panic gets a function literal.

// callOfComment returns the call that stands for a snapshot comment or a mark.
func (e *editor) callOfComment(site *Site) *dst.CallExpr {
	if site.Kind == Snapshot {
		return e.record("Snapshot", site, site.pos)
	}
	var labels []string
	var arguments []dst.Expr
	for _, value := range site.values {
		text := value.Text
		if value.MayPanic {
			text = fmt.Sprintf("%s.Try(func() interface{} { return %s })", e.runtime, text)
		}
		file, _ := decorator.Parse("package p; var _ = " + text) // it has been parsed before
		labels, arguments = append(labels, value.Label), append(arguments, file.Decls[0].(*dst.GenDecl).Specs[0].(*dst.ValueSpec).Values[0])
	}
	names := quoted(strings.Join(labels, " "))
	return e.record("Mark", site, site.pos, append([]dst.Expr{names}, arguments...)...)
}

// namesInUse returns the identifiers of a declaration, with those of its marks.
func (e *editor) namesInUse(declaration ast.Node) map[string]bool {
	names := identifiers(declaration)
	for _, site := range e.file.sites {
		for _, value := range site.values {
			if declaration.Pos() <= site.pos && site.pos < declaration.End() {
				for _, name := range unqualified(&ast.ParenExpr{X: value.Syntax}) {
					names[name.Name] = true
				}
			}
		}
	}
	return names
}

// readMark makes site a Mark if its comment is one. It reports a faulty one, and returns false.
func (f *finder) readMark(site *Site) bool {
	comment := site.Node.(*ast.Comment)
	if firstWord(comment) != mark.Directive {
		return true
	}
	var err error
	site.Kind = Mark
	site.Name, site.values, err = mark.Read(f.Package, comment)
	if err != nil {
		f.problems = append(f.problems, problem{comment.Pos(), fmt.Sprintf("%s has no effect; %v", mark.Directive, err)})
	}
	return err == nil
}
