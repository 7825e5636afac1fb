package rewrite

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/dst"
)

// checkpointLoop turns
//
//	for v := range c { sum += table[v] }
//
// into
//
//	var loop ddgen.Loop // at the top of the function, which no goto can jump over
//	...
//	for channel := c; ; {
//		if loop.Due() && ddgen.Checkpoint(site, &loop, sum, table) {
//			sum = ddgen.Restored(&loop, sum)
//		}
//		...
//	}
//
// Variables go in and out by value, so they can stay in registers. A range over
// an integer or a slice cannot be moved forward, so there the if ends with a continue.
func (e *editor) checkpointLoop(site *Site) dst.Node {
	l := site.loop
	name := e.temporary("loop")
	if l.Index > 0 {
		name = e.temporary("loop" + strconv.Itoa(l.Index+1))
	}
	loop := func() dst.Expr { return addressOf(dst.NewIdent(name)) }
	reach := call(e.rt("Checkpoint"), dst.NewIdent(e.constants[site]), loop())
	for _, word := range slices.Concat(l.Assigned, l.Roots) {
		reach.Args = append(reach.Args, variableArgument(word))
	}
	var restore []dst.Stmt
	for _, variable := range l.Assigned {
		restore = append(restore, assign(dst.NewIdent(variable), call(e.rt("Restored"), loop(), dst.NewIdent(variable))))
	}
	if l.Counted {
		restore = append(restore, &dst.BranchStmt{Tok: token.CONTINUE})
	}
	hook := &dst.IfStmt{Cond: call(member(dst.NewIdent(name), "Due")), Body: &dst.BlockStmt{List: lines(&dst.ExprStmt{X: reach})}}
	if len(restore) > 0 {
		hook.Cond, hook.Body.List = &dst.BinaryExpr{X: hook.Cond, Op: token.LAND, Y: reach}, lines(restore...)
	}
	body := e.current[l.Body].(*dst.BlockStmt) // the edit of a range keeps its block
	body.List = lines(slices.Insert(body.List, 0, dst.Stmt(hook))...)

	declaration := &dst.GenDecl{Tok: token.VAR, Specs: []dst.Spec{&dst.ValueSpec{Names: []*dst.Ident{dst.NewIdent(name)}, Type: e.rt("Loop")}}}
	function := e.current[l.Function].(*dst.BlockStmt)
	function.List = lines(slices.Insert(function.List, 0, dst.Stmt(&dst.DeclStmt{Decl: declaration}))...)
	return nil
}

// variableArgument returns v, &v or v.field.
func variableArgument(word string) dst.Expr {
	if name, byAddress := strings.CutPrefix(word, "&"); byAddress {
		return addressOf(dst.NewIdent(name))
	}
	if name, field, isField := strings.Cut(word, "."); isField {
		return member(dst.NewIdent(name), field)
	}
	return dst.NewIdent(word)
}

// findLoops adds the sites of the loops in the declaration being searched.
func (f *finder) findLoops(parent ast.Node) {
	if f.forbidden != "" {
		return
	}
	refuse := func(pos token.Pos, reason string) { f.refusals = append(f.refusals, problem{pos, reason}) }
	for _, loop := range f.loops.Find(f.file.File, f.root, parent, refuse) {
		f.add(&Site{Kind: Loop, Node: loop.Node, Name: loop.String(), loop: loop})
	}
}
