package rewrite

import (
	"go/ast"
	"go/types"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// replaceBuiltin turns
//
//	close(c)
//	len(c)
//
// into
//
//	ddgen.Close(site, c)
//	ddgen.Len(site, c)
//
// It edits the call in place, so that it can stay the operand of defer or go.
func (e *editor) replaceBuiltin(site *Site) dst.Node {
	called := e.current[site.Node].(*dst.CallExpr)
	var comments []string
	dst.Inspect(called.Fun, func(node dst.Node) bool {
		comments = append(comments, commentsOf(node)...)
		return true
	})
	called.Fun = e.rt(site.standIn)
	called.Args = []dst.Expr{e.siteArgument(site), commentBefore(called.Args[0], comments)}
	return called
}

// findLen handles len(c) if c may be a channel.
func (f *finder) findLen(call *ast.CallExpr) {
	if len(typed.TermsOf[*types.Chan](f.TypeOf(call.Args[0]))) > 0 {
		f.add(&Site{Kind: Len, Node: call, Name: describe(call.Args[0]), standIn: "Len"})
	}
}
