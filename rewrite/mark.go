package rewrite

import (
	"fmt"
	"go/ast"
	"maps"
	"strings"

	"github.com/dave/dst"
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
		labels, arguments = append(labels, value.Label), append(arguments, parseExpr(text))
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
				maps.Copy(names, identifiers(value.Syntax))
			}
		}
	}
	return names
}
