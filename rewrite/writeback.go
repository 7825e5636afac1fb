package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/liveness"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A debugger can set the variables that an operation shows. After
//
//	ddgen.Send(ddgen.With(site, "id total =total", id, total), c, v)
//
// comes
//
//	if ddgen.Edited(site) {
//		total = ddgen.Set("total", total)
//	}
//
// For a select that statement begins each case, and for a range each iteration. Passing &total instead would
// keep it in memory throughout its function. The assignment must change nothing else either,
// so it names only variables that are read later anyway, with all that they refer to, and none that a literal has copied.

// A writeBack is one such statement.
type writeBack struct {
	owner     ast.Node // a block or a clause, or the range statement
	after     ast.Stmt // of the owner's; nil for its start
	pos       token.Pos
	variables []string
}

// findWriteBacks gives a show point its write-backs, and returns the last word for rt.With, or "".
func (c *chooser) findWriteBacks(p showPoint, statements map[ast.Node]liveness.Gap) string {
	var candidates []*types.Var
	for _, name := range p.site.variables {
		_, found := p.Scope.LookupParent(name, p.site.Node.Pos()) // none for a name with &
		if v, ok := found.(*types.Var); ok && p.site.partial[name] == nil && c.assignable(v, p) {
			candidates = append(candidates, v)
		}
	}
	flow := p.flow
	var backs []writeBack
	var points []liveness.Point
	switch node := p.site.Node.(type) {
	case *ast.RangeStmt:
		backs, points = []writeBack{{owner: node, pos: node.Range}}, []liveness.Point{flow.Head(node)}
	case *ast.SelectStmt:
		for _, clause := range node.Body.List {
			clause := clause.(*ast.CommClause)
			backs, points = append(backs, writeBack{owner: clause, pos: clause.Pos()}), append(points, flow.At(liveness.Gap{Owner: clause}))
			candidates = slices.DeleteFunc(candidates, func(v *types.Var) bool { return c.writes(clause.Comm, v) })
		}
	default:
		place, ok := statements[node]
		if !ok || p.site.Kind == Make {
			return ""
		}
		list, _ := typed.StatementsOf(place.Owner, nil)
		statement := list[place.Index]
		backs, points = []writeBack{{owner: place.Owner, after: statement, pos: statement.End() - 1}}, []liveness.Point{flow.At(liveness.Gap{Owner: place.Owner, Index: place.Index + 1})}
		candidates = slices.DeleteFunc(candidates, func(v *types.Var) bool { return c.writes(unlabeled(statement), v) })
	}
	var settable []string
	for i, back := range backs {
		for _, v := range candidates {
			if at := points[i]; at.Reachable() && flow.LiveThroughout(v, at) {
				back.variables = append(back.variables, v.Name())
				if !slices.Contains(settable, v.Name()) {
					settable = append(settable, v.Name())
				}
			}
		}
		if len(back.variables) > 0 {
			p.site.writeBacks = append(p.site.writeBacks, back)
		}
	}
	if len(settable) == 0 {
		return ""
	}
	return "=" + strings.Join(settable, ",")
}

// assignable reports whether one more assignment leaves the compiler's view of v as it is.
// The debugger must also be able to tell its type from its value, which rules out interfaces.
func (c *chooser) assignable(v *types.Var, p showPoint) bool {
	switch v.Type().Underlying().(type) {
	case *types.Interface, *types.Signature:
		return false
	}
	return !c.variables.Usage(v).Captured.IsValid() && v.Pos() >= p.Closure.Node.Pos()
}

// writes reports whether a simple statement assigns to v, or hides it.
func (c *chooser) writes(statement ast.Stmt, v *types.Var) bool {
	if declaration, ok := statement.(*ast.DeclStmt); ok {
		return slices.Contains(gotext.Declared(declaration.Decl), v.Name())
	}
	return slices.ContainsFunc(typed.Assigned(statement), func(target ast.Expr) bool {
		name, ok := target.(*ast.Ident)
		return ok && name.Name == v.Name() || c.Storage(target) == v
	})
}

func unlabeled(statement ast.Stmt) ast.Stmt {
	if labeled, ok := statement.(*ast.LabeledStmt); ok {
		return unlabeled(labeled.Stmt)
	}
	return statement
}

// simpleStatements returns, for the node of the first show point in each simple statement of a list, where that statement stands.
func (c *chooser) simpleStatements(parent ast.Node) map[ast.Node]liveness.Gap {
	shows, found := map[ast.Node]bool{}, map[ast.Node]liveness.Gap{}
	for _, p := range c.points {
		shows[p.site.Node] = p.site.Kind != Make
	}
	ast.PreorderStack(c.root, []ast.Node{parent}, func(owner ast.Node, stack []ast.Node) bool {
		list, _ := typed.StatementsOf(owner, stack[len(stack)-1])
		for i, statement := range list {
			switch unlabeled(statement).(type) {
			case *ast.ExprStmt, *ast.SendStmt, *ast.AssignStmt, *ast.IncDecStmt, *ast.DeclStmt, *ast.GoStmt:
				taken := false
				ast.Inspect(statement, func(node ast.Node) bool {
					if !taken && shows[node] {
						found[node], taken = liveness.Gap{Owner: owner, Index: i}, true
					}
					_, isLiteral := node.(*ast.FuncLit)
					return !taken && !isLiteral
				})
			}
		}
		return true
	})
	return found
}

// writeBack adds the statement to its owner, which stays in place.
func (e *editor) writeBack(site *Site, back writeBack) dst.Node {
	assignment := &dst.AssignStmt{Tok: token.ASSIGN}
	for _, name := range back.variables {
		assignment.Lhs = append(assignment.Lhs, dst.NewIdent(name))
		assignment.Rhs = append(assignment.Rhs, call(e.rt("Set"), quoted(name), dst.NewIdent(name)))
	}
	statement := &dst.IfStmt{Cond: call(e.rt("Edited"), dst.NewIdent(e.constants[site])), Body: &dst.BlockStmt{List: lines(assignment)}}
	e.places[statement], e.places[assignment] = back.pos, back.pos
	var list *[]dst.Stmt
	index := 0
	switch owner := e.current[back.owner].(type) {
	case *dst.ForStmt: // what a range has become; see rangeOverChannel
		list, index = &owner.Body.List, 1
	case *dst.BlockStmt:
		list = &owner.List
	case *dst.CaseClause:
		list = &owner.Body
	case *dst.CommClause:
		list = &owner.Body
	}
	if back.after != nil {
		index = slices.Index(*list, e.current[back.after].(dst.Stmt)) + 1
	}
	*list = slices.Insert(*list, index, lines(statement)...)
	return nil
}
