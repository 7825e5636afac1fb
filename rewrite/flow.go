package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/cfg"
)

// A flow is the control-flow graph of one function, with the points of its syntax.
type flow struct {
	*survey
	starts  map[ast.Node]point // before statements, sites and the statements of a clause
	ends    map[ast.Node]point // after statements
	heads   map[ast.Node]point // before each round of a range
	missed  map[ast.Node]point // after a clause has not been chosen
	gaps    map[gap]point
	decided map[ast.Node]bool // conditions that fold

	// See liveness.go.
	predecessors map[*cfg.Block][]*cfg.Block
	accesses     map[*types.Var][]access
	liveIn       map[*types.Var]map[*cfg.Block]bool
	counted      map[ast.Node]bool // slices of which a range takes only the length
	budget       int
}

// A point is a moment in a function: pos, within one of a block's nodes. The zero value is unknown.
type point struct {
	block *cfg.Block
	node  int
	pos   token.Pos
}

// A gap is the place before the statement with an index in a block or a clause, or after the last.
type gap struct {
	owner ast.Node
	index int
}

// A doubt says how a flow treats the code that a constant condition may drop.
type doubt bool

const deadIfDoubtful, liveIfDoubtful doubt = false, true

func (s *survey) newFlow(function *closure, settled doubt) *flow {
	graph := cfg.New(function.body, func(call *ast.CallExpr) bool { return s.builtin(call) != "panic" })
	f := &flow{
		survey: s, starts: map[ast.Node]point{function.body: {block: graph.Blocks[0]}}, ends: map[ast.Node]point{},
		heads: map[ast.Node]point{}, missed: map[ast.Node]point{}, gaps: map[gap]point{}, decided: map[ast.Node]bool{},
		predecessors: map[*cfg.Block][]*cfg.Block{}, accesses: map[*types.Var][]access{},
		liveIn: map[*types.Var]map[*cfg.Block]bool{}, counted: map[ast.Node]bool{}, budget: stepsPerBlock * len(graph.Blocks),
	}
	for _, block := range graph.Blocks {
		for i, node := range block.Nodes {
			f.starts[node], f.ends[node] = point{block: block, node: i}, point{block: block, node: i + 1}
		}
		for _, next := range block.Succs {
			f.predecessors[next] = append(f.predecessors[next], block)
		}
	}
	for _, block := range graph.Blocks {
		f.placeBlock(block)
	}
	ast.PreorderStack(function.body, []ast.Node{function.node}, func(node ast.Node, stack []ast.Node) bool {
		f.placeStatement(node, stack[len(stack)-1])
		_, isExpression := node.(ast.Expr)
		return !isExpression
	})
	if settled == liveIfDoubtful {
		clear(f.decided)
	}
	f.findAccesses(graph, function)
	return f
}

// placeBlock notes what starts or ends where block starts.
func (f *flow) placeBlock(block *cfg.Block) {
	at := point{block: block}
	switch block.Kind {
	case cfg.KindIfThen:
		f.starts[block.Stmt.(*ast.IfStmt).Body] = at
	case cfg.KindIfElse:
		f.starts[block.Stmt.(*ast.IfStmt).Else] = at
	case cfg.KindForBody:
		f.starts[block.Stmt.(*ast.ForStmt).Body] = at
	case cfg.KindRangeBody:
		f.starts[block.Stmt.(*ast.RangeStmt).Body] = at
	case cfg.KindRangeLoop:
		f.heads[block.Stmt] = at
	case cfg.KindLabel:
		if labeled, ok := block.Stmt.(*ast.LabeledStmt); ok {
			f.starts[labeled.Stmt] = at
		}
	case cfg.KindSwitchCaseBody, cfg.KindSelectCaseBody:
		f.starts[block.Stmt] = at
	case cfg.KindSwitchNextCase, cfg.KindSelectAfterCase:
		f.missed[block.Stmt] = at
	case cfg.KindIfDone, cfg.KindForDone, cfg.KindRangeDone, cfg.KindSwitchDone, cfg.KindSelectDone, cfg.KindUnreachable:
		f.ends[block.Stmt] = at
	default:
	}
}

// placeStatement gives points to those children of node that have no block or node of their own.
func (f *flow) placeStatement(node, parent ast.Node) {
	switch node := node.(type) {
	case *ast.IfStmt:
		f.decided[node.Cond] = f.folds(node.Cond)
	case *ast.SwitchStmt:
		for _, clause := range node.Body.List {
			for _, value := range clause.(*ast.CaseClause).List {
				f.decided[value] = (node.Tag == nil || f.constant(node.Tag)) && f.folds(value)
			}
		}
	case *ast.TypeSwitchStmt:
		f.placeDefault(node.Body, f.ends[node.Assign])
	case *ast.SelectStmt:
		f.placeDefault(node.Body, f.starts[node])
	}
	if list, ok := statementsOf(node, parent); ok {
		at := f.starts[node]
		for i, statement := range list {
			f.gaps[gap{node, i}], f.starts[statement] = at, at
			at = f.after(statement, at)
		}
		f.gaps[gap{node, len(list)}] = at
	}
}

// placeDefault starts the default clause where the last of the others was missed, or else at at.
func (f *flow) placeDefault(clauses *ast.BlockStmt, at point) {
	var fallback ast.Stmt
	for _, clause := range clauses.List {
		if missed, ok := f.missed[clause]; ok {
			at = missed
		} else {
			fallback = clause
		}
	}
	f.starts[fallback] = at
}

// after returns the point after a statement that starts at at.
func (f *flow) after(statement ast.Stmt, at point) point {
	if end, ok := f.ends[statement]; ok {
		return end
	}
	switch statement := statement.(type) {
	case *ast.LabeledStmt:
		return f.after(statement.Stmt, f.starts[statement.Stmt])
	case *ast.BlockStmt:
		for _, inner := range statement.List {
			at = f.after(inner, at)
		}
	case *ast.DeclStmt:
		for _, spec := range statement.Decl.(*ast.GenDecl).Specs {
			if end, ok := f.ends[spec]; ok {
				at = end
			}
		}
	}
	return at
}

// statementsOf returns the statements of a block or a clause, and whether node is one.
func statementsOf(node, parent ast.Node) ([]ast.Stmt, bool) {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List, !holdsClauses(parent)
	case *ast.CaseClause:
		return node.Body, true
	case *ast.CommClause:
		return node.Body, true
	}
	return nil, false
}

func holdsClauses(statement ast.Node) bool {
	switch statement.(type) {
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	}
	return false
}

// pointOf returns the point at which a stop's variables are read. That is before
// its operands, unless the rewritten code evaluates them first and they take time.
func (f *flow) pointOf(stop stop) point {
	site := stop.site
	at := f.starts[site.Node]
	switch node := site.Node.(type) {
	case *ast.Comment:
		return f.gaps[stop.gap]
	case *ast.RangeStmt:
		return f.heads[node]
	case *ast.SelectStmt:
		for _, c := range site.cases {
			clause := c.Node.(*ast.CommClause)
			if channel, value := caseOperands(clause); f.runsCode(channel) || value != nil && f.runsCode(value) {
				at = f.ends[clause.Comm]
			}
		}
	case *ast.GoStmt:
		if f.runsCode(node.Call.Fun) || f.runsCode(node.Call.Args...) {
			at = f.ends[node]
		}
	case *ast.SendStmt:
		if !f.infersElement(node) && f.hasEffects(node.Value) {
			at = f.ends[node]
		}
	default:
		if site.launch != nil {
			at = f.ends[site.around]
		}
	}
	return at
}
