package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// Loop is the [Kind] of the head of a loop that uses channels or starts goroutines, where checkpoints
// are taken. Its Node is an *ast.ForStmt or *ast.RangeStmt. These follow the other sites of their function.
const Loop Kind = "loop"

// A head is what the edit of a Loop needs.
type head struct {
	checkpoint.Loop
	function *ast.BlockStmt
	count    int // of the function's earlier loops
}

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
// a count cannot be set forward, so there the if ends with a continue.
func (e *editor) checkpointLoop(site *Site) dst.Node {
	h := site.head
	name := e.temporary("loop")
	if h.count > 0 {
		name = e.temporary("loop" + strconv.Itoa(h.count+1))
	}
	loop := func() dst.Expr { return &dst.UnaryExpr{Op: token.AND, X: dst.NewIdent(name)} }
	reach := call(e.rt("Checkpoint"), dst.NewIdent(e.constants[site]), loop())
	for _, word := range slices.Concat(h.Assigned, h.Roots) {
		reach.Args = append(reach.Args, variableArgument(word))
	}
	var restore []dst.Stmt
	for _, variable := range h.Assigned {
		restore = append(restore, assign(dst.NewIdent(variable), call(e.rt("Restored"), loop(), dst.NewIdent(variable))))
	}
	if h.Counted {
		restore = append(restore, &dst.BranchStmt{Tok: token.CONTINUE})
	}
	hook := &dst.IfStmt{Cond: call(member(dst.NewIdent(name), "Due")), Body: &dst.BlockStmt{List: lines(&dst.ExprStmt{X: reach})}}
	if len(restore) > 0 {
		hook.Cond, hook.Body.List = &dst.BinaryExpr{X: hook.Cond, Op: token.LAND, Y: reach}, lines(restore...)
	}
	var body *dst.BlockStmt
	switch edited := e.current[site.Node].(type) {
	case *dst.ForStmt:
		body = edited.Body
	case *dst.RangeStmt:
		body = edited.Body
	}
	body.List = lines(slices.Insert(body.List, 0, dst.Stmt(hook))...)

	declaration := &dst.GenDecl{Tok: token.VAR, Specs: []dst.Spec{&dst.ValueSpec{Names: []*dst.Ident{dst.NewIdent(name)}, Type: e.rt("Loop")}}}
	function := e.current[h.function].(*dst.BlockStmt)
	function.List = lines(slices.Insert(function.List, 0, dst.Stmt(&dst.DeclStmt{Decl: declaration}))...)
	return nil
}

// variableArgument returns v, &v or v.field.
func variableArgument(word string) dst.Expr {
	if name, byAddress := strings.CutPrefix(word, "&"); byAddress {
		return &dst.UnaryExpr{Op: token.AND, X: dst.NewIdent(name)}
	}
	if name, field, isField := strings.Cut(word, "."); isField {
		return member(dst.NewIdent(name), field)
	}
	return dst.NewIdent(word)
}

// findLoops adds the outermost loops of each function in the declaration being searched.
// Only those are sure to be entered once in a call.
func (f *finder) findLoops(parent ast.Node) {
	if f.forbidden != "" {
		return
	}
	var s *survey
	counts := map[ast.Node]int{}
	ast.PreorderStack(f.root, []ast.Node{parent}, func(node ast.Node, stack []ast.Node) bool {
		if expr, ok := node.(ast.Expr); ok && f.unevaluated(expr, stack[len(stack)-1]) {
			return false
		}
		body := loopBody(node)
		if body == nil || f.hasHead(body) {
			return true
		}
		function := functionOfOutermost(stack)
		if function == nil || !f.communicates(node) {
			return true
		}
		if s == nil {
			s = f.survey(parent, nil)
		}
		if h := s.examineLoop(node, function); h != nil {
			h.count = counts[function]
			counts[function]++
			f.add(&Site{Kind: Loop, Node: node, Name: h.String(), head: h})
		}
		return true
	})
}

func loopBody(node ast.Node) *ast.BlockStmt {
	switch loop := node.(type) {
	case *ast.ForStmt:
		return loop.Body
	case *ast.RangeStmt:
		return loop.Body
	}
	return nil
}

// functionOfOutermost returns the innermost function on the stack, or nil if a loop lies within it.
func functionOfOutermost(stack []ast.Node) ast.Node {
	for _, node := range slices.Backward(stack) {
		switch node.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return node
		case *ast.ForStmt, *ast.RangeStmt:
			return nil
		}
	}
	return nil
}

// hasHead reports whether an earlier rewriting gave the loop its checkpoint.
func (s *source) hasHead(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return false
	}
	hook, ok := body.List[0].(*ast.IfStmt)
	if !ok {
		return false
	}
	due := hook.Cond
	if both, ok := due.(*ast.BinaryExpr); ok {
		due = both.X
	}
	return s.runtimeCall(due) == "Due"
}

// examineLoop returns nil for a loop that gets no head.
func (s *survey) examineLoop(loop, function ast.Node) *head {
	owner := s.closureOf(function)
	h := &head{function: owner.body}
	if ranging, ok := loop.(*ast.RangeStmt); ok {
		t := s.typeOf(ranging.X)
		switch {
		case len(termsOf[*types.Signature](t)) > 0:
			s.refuse(loop, "it ranges over a function, whose place cannot be restored", "")
			return nil // its body is a closure, which would move the head's variable to the heap
		case len(termsOf[*types.Map](t)) > 0 || s.unknown(ranging.X):
			return nil
		}
		h.Counted = len(termsOf[*types.Chan](t)) == 0
	}
	r := s.extentOf(loop)
	refusal := cmp.Or(defers(loopBody(loop)), r.refusal)
	if s.jumpsBack {
		s.refuse(loop, "a goto may lead back to it", "")
		return nil
	}
	if refusal == "" {
		refusal = s.chooseVariables(h, loop, owner, r)
	}
	if refusal != "" {
		s.refuse(loop, refusal, "")
		h.Loop = checkpoint.Loop{Refusal: refusal}
		return h
	}
	h.Doubts = r.firstDoubts()
	if len(h.Doubts) > 0 {
		s.refuse(loop, checkpoint.Doubt(h.Doubts[0]), ", unless replay is given --pure "+checkpoint.PackageOf(h.Doubts[0]))
	}
	h.Deep = h.Deep || r.deepMessages || len(h.Roots) > 0
	if h.Deep {
		h.Fields, h.Main = r.fieldNames(), s.pkg.Name() == "main"
	}
	if h.Deep && r.dynamic {
		h.Dynamic, h.Types, h.Test = true, r.types, isTestFile(s.file)
	}
	h.Prints, h.Reads = r.prints, slices.Compact(slices.Sorted(slices.Values(r.reads)))
	return h
}

func (s *survey) closureOf(function ast.Node) *closure {
	if literal, ok := function.(*ast.FuncLit); ok {
		return s.literals[literal]
	}
	declared := function.(*ast.FuncDecl)
	return s.enterFunction(setting{}, declared, declared.Type, declared.Body).closure
}

// refuse reports a loop, if it uses a channel itself. Others are seldom meant as a goroutine's main loop.
func (f *finder) refuse(loop ast.Node, reason, remedy string) {
	if f.deedsOf(loop).usesChannel {
		f.refusals = append(f.refusals, problem{loop.Pos(), "cannot checkpoint this loop: " + reason + "; it will replay from its start" + remedy})
	}
}

// defers returns the refusal of a loop whose rounds leave calls behind.
func defers(body *ast.BlockStmt) (refusal string) {
	ast.Inspect(body, func(node ast.Node) bool {
		if _, ok := node.(*ast.DeferStmt); ok {
			refusal = "it defers calls"
		}
		_, literal := node.(*ast.FuncLit)
		return !literal
	})
	return refusal
}
