package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/dst"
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
// and for a select or a range that begins each case or each round. Passing &total instead would
// keep it in memory throughout its function. The assignment must change nothing else either,
// so it names only variables that are read later anyway, with all that they refer to, and none that a literal has copied.

// A writeBack is one such statement.
type writeBack struct {
	owner     ast.Node // a block or a clause, or the range statement
	after     ast.Stmt // of the owner's; nil for its start
	pos       token.Pos
	variables []string
}

// findWriteBacks gives a stop its write-backs, and returns the last word for rt.With, or "".
func (s *survey) findWriteBacks(stop stop, statements map[ast.Node]gap) string {
	var candidates []*types.Var
	for _, name := range stop.site.variables {
		_, found := stop.scope.LookupParent(name, stop.site.Node.Pos()) // none for a name with &
		if v, ok := found.(*types.Var); ok && stop.site.partly[name] == nil && s.assignable(v, stop) {
			candidates = append(candidates, v)
		}
	}
	flow := stop.function.flow
	var backs []writeBack
	var points []point
	switch node := stop.site.Node.(type) {
	case *ast.RangeStmt:
		backs, points = []writeBack{{owner: node, pos: node.Range}}, []point{flow.heads[node]}
	case *ast.SelectStmt:
		for _, clause := range node.Body.List {
			clause := clause.(*ast.CommClause)
			backs, points = append(backs, writeBack{owner: clause, pos: clause.Pos()}), append(points, flow.gaps[gap{clause, 0}])
			candidates = slices.DeleteFunc(candidates, func(v *types.Var) bool { return s.writes(clause.Comm, v) })
		}
	default:
		place, ok := statements[node]
		if !ok || stop.site.Kind == Make {
			return ""
		}
		list, _ := statementsOf(place.owner, nil)
		statement := list[place.index]
		backs, points = []writeBack{{owner: place.owner, after: statement, pos: statement.End() - 1}}, []point{flow.gaps[gap{place.owner, place.index + 1}]}
		candidates = slices.DeleteFunc(candidates, func(v *types.Var) bool { return s.writes(unlabeled(statement), v) })
	}
	var settable []string
	for i, back := range backs {
		for _, v := range candidates {
			if at := points[i]; at.block != nil && at.block.Live && flow.liveThroughout(v, at) {
				back.variables = append(back.variables, v.Name())
				if !slices.Contains(settable, v.Name()) {
					settable = append(settable, v.Name())
				}
			}
		}
		if len(back.variables) > 0 {
			stop.site.writeBacks = append(stop.site.writeBacks, back)
		}
	}
	if len(settable) == 0 {
		return ""
	}
	return "=" + strings.Join(settable, ",")
}

// assignable reports whether one more assignment leaves the compiler's view of v as it is.
// The debugger must also be able to tell its type from its value, which rules out interfaces.
func (s *survey) assignable(v *types.Var, stop stop) bool {
	switch v.Type().Underlying().(type) {
	case *types.Interface, *types.Signature:
		return false
	}
	return !s.usageOf(v).captured.IsValid() && v.Pos() >= stop.closure.node.Pos()
}

// writes reports whether a simple statement assigns to v, or hides it.
func (s *survey) writes(statement ast.Stmt, v *types.Var) bool {
	var targets []ast.Expr
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		targets = statement.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{statement.X}
	case *ast.DeclStmt:
		for _, spec := range statement.Decl.(*ast.GenDecl).Specs {
			if values, ok := spec.(*ast.ValueSpec); ok && slices.ContainsFunc(values.Names, func(name *ast.Ident) bool { return name.Name == v.Name() }) {
				return true
			}
		}
	}
	return slices.ContainsFunc(targets, func(target ast.Expr) bool {
		name, ok := target.(*ast.Ident)
		return ok && name.Name == v.Name() || s.storage(target) == v
	})
}

func unlabeled(statement ast.Stmt) ast.Stmt {
	for {
		labeled, ok := statement.(*ast.LabeledStmt)
		if !ok {
			return statement
		}
		statement = labeled.Stmt
	}
}

// simpleStatements returns, for the node of the first stop in each simple statement of a list, where that statement stands.
func (s *survey) simpleStatements(parent ast.Node) map[ast.Node]gap {
	stops, found := map[ast.Node]bool{}, map[ast.Node]gap{}
	for _, stop := range s.stops {
		stops[stop.site.Node] = stop.site.Kind != Make
	}
	ast.PreorderStack(s.root, []ast.Node{parent}, func(owner ast.Node, stack []ast.Node) bool {
		list, _ := statementsOf(owner, stack[len(stack)-1])
		for i, statement := range list {
			switch unlabeled(statement).(type) {
			case *ast.ExprStmt, *ast.SendStmt, *ast.AssignStmt, *ast.IncDecStmt, *ast.DeclStmt, *ast.GoStmt:
				taken := false
				ast.Inspect(statement, func(node ast.Node) bool {
					if !taken && stops[node] {
						found[node], taken = gap{owner, i}, true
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
		assignment.Rhs = append(assignment.Rhs, call(e.rt("Set"), &dst.BasicLit{Kind: token.STRING, Value: strconv.Quote(name)}, dst.NewIdent(name)))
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
