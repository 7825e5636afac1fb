package rewrite

import "github.com/dave/dst"

// closeChannel turns
//
//	close(c)
//
// into
//
//	ddgen.Close(site, c)
//
// It edits the call in place, so that it can stay the operand of defer or go.
func (e *editor) closeChannel(site *Site) dst.Node {
	closing := e.current[site.Node].(*dst.CallExpr)
	var comments []string
	dst.Inspect(closing.Fun, func(node dst.Node) bool {
		comments = append(comments, commentsOf(node)...)
		return true
	})
	closing.Fun = e.rt("Close")
	closing.Args = []dst.Expr{dst.NewIdent(e.constants[site]), commentBefore(closing.Args[0], comments)}
	return closing
}
