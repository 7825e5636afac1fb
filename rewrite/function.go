package rewrite

import (
	"go/ast"

	"github.com/dave/dst"
)

// wrapFunction turns
//
//	reflect.Select
//
// into
//
//	ddgen.ReflectSelect(site, reflect.Select)
//
// wherever it stands: in a call, after go or defer, or as a value. The import
// stays in use.
func (e *editor) wrapFunction(site *Site) dst.Node {
	function := e.expr(site.Node.(ast.Expr))
	return succeed(e.record(site.wrapper, site, site.pos, function), function)
}

func (f *finder) findFunction(name ast.Expr) {
	if wrapper := functionWrapper(f.info.Uses[nameIn(name)]); wrapper != "" {
		f.add(&Site{Kind: Function, Node: name, Name: describe(name), wrapper: wrapper})
	}
}
