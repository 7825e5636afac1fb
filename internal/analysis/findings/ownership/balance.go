package ownership

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/cfg"
)

// takenBy gives the method that must come before each that releases a lock.
var takenBy = map[string]string{"Unlock": "Lock", "RUnlock": "RLock"}

// keepsBalance reports whether a call of a lock's method releases it only where the same goroutine has taken it.
// above ends with the call and its selector.
func (s *survey) keepsBalance(call *ast.CallExpr, above []ast.Node) bool {
	method := call.Fun.(*ast.SelectorExpr)
	if takenBy[method.Sel.Name] == "" {
		return true
	}
	lock := s.pathOf(method.X)
	return lock != nil && s.heldAt(above[:len(above)-2], lock, method.Sel.Name)
}

// pathOf returns the variable and the fields of an expression such as s.cache.mu,
// or nil if it is of another form or may mean two locks at two moments.
func (s *survey) pathOf(expr ast.Expr) (path []*types.Var) {
	for {
		v := s.variableOf(expr)
		if v == nil {
			return nil
		}
		if _, inPlace := v.Type().Underlying().(*types.Struct); !inPlace && s.changed[v] {
			return nil
		}
		path = append(path, v)
		selector, isField := ast.Unparen(expr).(*ast.SelectorExpr)
		if !isField {
			return path
		}
		expr = selector.X
	}
}

// heldAt reports whether every way to a statement, which is the last of above, takes the lock and does not release it.
// A deferred release counts where it is deferred, and so does one in a deferred function literal.
func (s *survey) heldAt(above []ast.Node, lock []*types.Var, release string) bool {
	statement := above[len(above)-1]
	switch statement.(type) {
	case *ast.ExprStmt, *ast.DeferStmt:
	default:
		return false
	}
	for i, node := range slices.Backward(above) {
		switch function := node.(type) {
		case *ast.FuncDecl:
			return s.flowOf(function.Body).before(statement, s.effectOn(lock, release)) == taken
		case *ast.FuncLit:
			found := s.flowOf(function.Body).before(statement, s.effectOn(lock, release))
			if deferred, ok := above[i-2].(*ast.DeferStmt); ok && found == untouched && deferred.Call.Fun == function {
				return s.heldAt(above[:i-1], lock, release)
			}
			return found == taken
		}
	}
	return false
}

// An effect is what some code leaves of a lock. Of the effects of two ways, the greater is the safe one to assume.
type effect uint8

const (
	taken effect = iota
	untouched
	released
)

func (s *survey) effectOn(lock []*types.Var, release string) func(ast.Node) effect {
	calls := func(node ast.Node, name string) bool {
		call, isCall := node.(*ast.CallExpr)
		if !isCall {
			return false
		}
		method, isMethod := call.Fun.(*ast.SelectorExpr)
		return isMethod && method.Sel.Name == name && slices.Equal(s.pathOf(method.X), lock)
	}
	return func(node ast.Node) effect {
		if statement, ok := node.(*ast.ExprStmt); ok && calls(statement.X, takenBy[release]) {
			return taken
		}
		found := untouched
		ast.Inspect(node, func(inner ast.Node) bool {
			if calls(inner, release) {
				found = released
			}
			_, literal := inner.(*ast.FuncLit)
			_, deferred := node.(*ast.DeferStmt)
			return !literal || deferred
		})
		return found
	}
}

// A flow is a function's control-flow graph, with its edges reversed.
type flow struct {
	*cfg.CFG
	predecessors map[*cfg.Block][]*cfg.Block
}

func (s *survey) flowOf(body *ast.BlockStmt) *flow {
	if s.flows[body] == nil {
		f := &flow{cfg.New(body, func(*ast.CallExpr) bool { return true }), map[*cfg.Block][]*cfg.Block{}}
		for _, block := range f.Blocks {
			for _, next := range block.Succs {
				if block.Live {
					f.predecessors[next] = append(f.predecessors[next], block)
				}
			}
		}
		s.flows[body] = f
	}
	return s.flows[body]
}

// before returns the effect that can be relied on when the function comes to statement.
func (f *flow) before(statement ast.Node, effectOf func(ast.Node) effect) effect {
	visited := map[*cfg.Block]bool{}
	var back func(block *cfg.Block, end int) effect
	back = func(block *cfg.Block, end int) effect {
		for _, node := range slices.Backward(block.Nodes[:end]) {
			if found := effectOf(node); found != untouched {
				return found
			}
		}
		worst := taken
		if block.Index == 0 {
			worst = untouched
		}
		for _, previous := range f.predecessors[block] {
			if !visited[previous] {
				visited[previous] = true
				worst = max(worst, back(previous, len(previous.Nodes)))
			}
		}
		return worst
	}
	for _, block := range f.Blocks {
		if at := slices.Index(block.Nodes, statement); at >= 0 {
			return back(block, at)
		}
	}
	return released
}
