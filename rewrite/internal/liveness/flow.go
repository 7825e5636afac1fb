package liveness

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/cfg"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A Flow is the control-flow graph of one function, with the accesses of its variables.
type Flow struct {
	*Variables
	bias    Bias
	watched func(ast.Node) bool

	starts  map[ast.Node]Point // before statements, watched nodes and the statements of a clause
	ends    map[ast.Node]Point // after statements
	heads   map[ast.Node]Point // before each iteration of a range
	missed  map[ast.Node]Point // after a clause has not been chosen
	gaps    map[Gap]Point
	decided map[ast.Node]bool // conditions that fold

	predecessors map[*cfg.Block][]*cfg.Block
	accesses     map[*types.Var][]access // in the order of their points
	liveIn       map[*types.Var]map[*cfg.Block]bool
	counted      map[ast.Node]bool // slices of which a range takes only the length
	budget       int               // steps that are left for finding live ranges
}

// A Point is a moment in a function: pos, within one of a block's nodes. The zero value is unknown.
type Point struct {
	block *cfg.Block
	node  int
	pos   token.Pos
}

// Reachable reports whether the point is known, and control can come to it.
func (p Point) Reachable() bool { return p.block != nil && p.block.Live }

// A Gap is the place before the statement with an index in a block or a clause, or after the last.
type Gap struct {
	Owner ast.Node
	Index int
}

// Before returns the point before a statement or a watched node.
func (f *Flow) Before(node ast.Node) Point { return f.starts[node] }

// After returns the point after a statement.
func (f *Flow) After(statement ast.Node) Point { return f.ends[statement] }

// Head returns the point before each iteration of a range.
func (f *Flow) Head(loop *ast.RangeStmt) Point { return f.heads[loop] }

// At returns the point of a gap.
func (f *Flow) At(g Gap) Point { return f.gaps[g] }

// A Bias is the answer of [Flow.Live] where it cannot be sure: in code that a constant condition
// may drop, at an unknown point, and once a huge function has used up its budget.
type Bias bool

const (
	// AssumeDead suits a snapshot, which then lacks a variable, where the other mistake would keep an object from being collected.
	AssumeDead Bias = false
	// AssumeLive suits a checkpoint, which must hold all that the loop will read.
	AssumeLive Bias = true
)

// Flow builds the graph of a function. [Flow.Before] will also know the expressions for which watched is true.
func (vs *Variables) Flow(function *Closure, bias Bias, watched func(ast.Node) bool) *Flow {
	graph := cfg.New(function.Body, func(call *ast.CallExpr) bool { return vs.Builtin(call) != "panic" })
	f := &Flow{
		Variables: vs, bias: bias, watched: watched, starts: map[ast.Node]Point{function.Body: {block: graph.Blocks[0]}}, ends: map[ast.Node]Point{},
		heads: map[ast.Node]Point{}, missed: map[ast.Node]Point{}, gaps: map[Gap]Point{}, decided: map[ast.Node]bool{},
		predecessors: map[*cfg.Block][]*cfg.Block{}, accesses: map[*types.Var][]access{},
		liveIn: map[*types.Var]map[*cfg.Block]bool{}, counted: map[ast.Node]bool{}, budget: stepsPerBlock * len(graph.Blocks),
	}
	for _, block := range graph.Blocks {
		for i, node := range block.Nodes {
			f.starts[node], f.ends[node] = Point{block: block, node: i}, Point{block: block, node: i + 1}
		}
		for _, next := range block.Succs {
			f.predecessors[next] = append(f.predecessors[next], block)
		}
	}
	for _, block := range graph.Blocks {
		f.placeBlock(block)
	}
	ast.PreorderStack(function.Body, []ast.Node{function.Node}, func(node ast.Node, stack []ast.Node) bool {
		f.placeStatement(node, stack[len(stack)-1])
		_, isExpression := node.(ast.Expr)
		return !isExpression
	})
	if bias == AssumeLive {
		clear(f.decided)
	}
	f.findAccesses(graph, function)
	return f
}

// placeBlock notes which statement starts or ends at the start of block.
func (f *Flow) placeBlock(block *cfg.Block) {
	at := Point{block: block}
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
func (f *Flow) placeStatement(node, parent ast.Node) {
	switch node := node.(type) {
	case *ast.IfStmt:
		f.decided[node.Cond] = f.folds(node.Cond)
	case *ast.SwitchStmt:
		for _, clause := range node.Body.List {
			for _, value := range clause.(*ast.CaseClause).List {
				f.decided[value] = (node.Tag == nil || f.Constant(node.Tag)) && f.folds(value)
			}
		}
	case *ast.TypeSwitchStmt:
		f.placeDefault(node.Body, f.ends[node.Assign])
	case *ast.SelectStmt:
		f.placeDefault(node.Body, f.starts[node])
	}
	if list, ok := typed.StatementsOf(node, parent); ok {
		at := f.starts[node]
		for i, statement := range list {
			f.gaps[Gap{node, i}], f.starts[statement] = at, at
			at = f.after(statement, at)
		}
		f.gaps[Gap{node, len(list)}] = at
	}
}

// placeDefault starts the default clause where the last of the others was missed, or else at at.
func (f *Flow) placeDefault(clauses *ast.BlockStmt, at Point) {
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
func (f *Flow) after(statement ast.Stmt, at Point) Point {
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
