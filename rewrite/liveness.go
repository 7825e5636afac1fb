package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/cfg"
)

// A variable is live where its value may yet be read. For operations every doubt is
// settled for "dead": a snapshot then lacks a variable, where the other
// mistake would keep an object from being collected.

// stepsPerBlock bounds the search for live ranges, and so keeps it linear in a function's size.
const stepsPerBlock = 128

// An access reads a variable, or overwrites all of it.
type access struct {
	point
	overwrites bool
}

func comparePoints(a, b point) int {
	return cmp.Or(cmp.Compare(a.block.Index, b.block.Index), cmp.Compare(a.node, b.node), cmp.Compare(a.pos, b.pos))
}

// onEntry is the node of what a range or a select assigns as a body begins.
const onEntry = -1

func (f *flow) findAccesses(graph *cfg.CFG, function *closure) {
	// The graph has these assignments before the choice that decides whether they happen.
	misplaced := map[ast.Node]bool{}
	for _, block := range graph.Blocks {
		switch statement := block.Stmt.(type) {
		case *ast.RangeStmt:
			if block.Kind == cfg.KindRangeBody {
				misplaced[statement.Key], misplaced[statement.Value] = true, true
				f.write(point{block: block, node: onEntry}, statement.Key, statement.Value)
				f.holdChannel(statement)
				_, isSlice := f.typeOf(statement.X).Underlying().(*types.Slice)
				f.counted[statement.X] = isSlice && (statement.Value == nil || isBlank(statement.Value))
			}
		case *ast.CommClause:
			if assignment, ok := statement.Comm.(*ast.AssignStmt); ok && block.Kind == cfg.KindSelectCaseBody {
				misplaced[assignment], misplaced[assignment.Lhs[0]] = true, true
				f.read(f.starts[assignment], assignment.Rhs[0])
				f.write(point{block: block, node: onEntry}, assignment.Lhs...)
			}
		case *ast.TypeSwitchStmt:
			for _, clause := range statement.Body.List {
				if v, ok := f.info.Implicits[clause].(*types.Var); ok {
					f.overwrite(f.starts[statement.Assign], v, nil)
				}
			}
		}
	}
	for _, block := range graph.Blocks {
		for i, node := range block.Nodes {
			if !misplaced[node] && !f.decided[node] {
				f.execute(point{block: block, node: i}, node, function)
			}
		}
	}
	for _, accesses := range f.accesses {
		slices.SortFunc(accesses, func(a, b access) int { return comparePoints(a.point, b.point) })
	}
}

// holdChannel makes c live throughout "for range c", if it stays the channel that the loop holds anyway.
func (f *flow) holdChannel(loop *ast.RangeStmt) {
	if name, ok := ast.Unparen(loop.X).(*ast.Ident); ok && element(f.typeOf(name)) != nil {
		if u := f.usageOf(f.local(name)); !u.addressed && !u.assigned.IsValid() {
			f.read(f.heads[loop], name)
		}
	}
}

// execute notes the accesses of one node of the graph.
func (f *flow) execute(at point, node ast.Node, function *closure) {
	assign := func(targets, values []ast.Expr) {
		for i, value := range values {
			if _, isName := ast.Unparen(value).(*ast.Ident); !isName || !isBlank(targets[i]) {
				f.read(at, value)
			}
		}
		f.write(at, targets...)
	}
	switch node := node.(type) {
	case *ast.AssignStmt:
		if node.Tok == token.ASSIGN || node.Tok == token.DEFINE {
			assign(node.Lhs, node.Rhs)
			return
		}
	case *ast.ValueSpec:
		var targets []ast.Expr
		for _, name := range node.Names {
			targets = append(targets, name)
		}
		assign(targets, node.Values)
		return
	case *ast.ReturnStmt:
		if len(node.Results) == 0 {
			for _, name := range resultNames(function.signature) {
				f.use(at, f.local(name), nil, false)
			}
		}
	}
	f.read(at, node)
}

// read notes that the variables under root are read, and gives the sites there their points.
func (f *flow) read(at point, root ast.Node) {
	ast.PreorderStack(root, []ast.Node{nil}, func(node ast.Node, stack []ast.Node) bool {
		if expr, ok := node.(ast.Expr); ok && f.unevaluated(expr, stack[len(stack)-1]) {
			return false
		}
		at.pos = node.Pos()
		if f.sites[node] != nil {
			f.starts[node] = at
		}
		if f.takesTime(node) {
			f.accesses[delays] = append(f.accesses[delays], access{point: point{at.block, at.node, node.End() - 1}})
		}
		switch node := node.(type) {
		case *ast.Ident:
			if v := f.local(node); v != nil {
				path, lengthOnly := f.partRead(node, stack)
				f.use(at, v, path, lengthOnly)
			}
		case *ast.FuncLit:
			if literal := f.literals[node]; literal != nil {
				for _, v := range literal.captured {
					f.use(at, v, nil, false)
				}
			}
			return false
		}
		return true
	})
}

// use notes a read of the part of v that a path of fields leads to, or only of that part's length.
func (f *flow) use(at point, v *types.Var, path []int, lengthOnly bool) {
	f.accesses[v] = append(f.accesses[v], access{point: at})
	for _, r := range f.referencesOf(v) {
		if r.variable != v && r.isReadBy(path, lengthOnly) {
			f.accesses[r.variable] = append(f.accesses[r.variable], access{point: at})
		}
	}
}

// write notes an assignment to targets. One to a part of a variable neither reads nor overwrites it as a whole.
func (f *flow) write(at point, targets ...ast.Expr) {
	for _, target := range targets {
		if name, ok := ast.Unparen(target).(*ast.Ident); ok {
			f.overwrite(at, f.local(name), nil)
		} else if v, path := f.fieldOf(target); v != nil {
			f.overwrite(at, v, path)
		} else if target != nil && f.storage(target) == nil {
			f.read(at, target)
		}
	}
}

func (f *flow) overwrite(at point, v *types.Var, path []int) {
	at.pos = math.MaxInt // after all that the node reads
	if len(path) == 0 {
		f.accesses[v] = append(f.accesses[v], access{at, true})
	}
	for _, r := range f.referencesOf(v) {
		if r.variable != v && hasPrefix(r.path, path) {
			f.accesses[r.variable] = append(f.accesses[r.variable], access{at, true})
		}
	}
}

// next returns the first access of v from at to the end of its block.
func (f *flow) next(v *types.Var, at point) (access, bool) {
	accesses := f.accesses[v]
	i, _ := slices.BinarySearchFunc(accesses, at, func(a access, at point) int { return comparePoints(a.point, at) })
	if i == len(accesses) || accesses[i].block != at.block {
		return access{}, false
	}
	return accesses[i], true
}

// previous returns the last access of v from the start of a block up to at.
func (f *flow) previous(v *types.Var, at point) (access, bool) {
	accesses := f.accesses[v]
	i, _ := slices.BinarySearchFunc(accesses, at, func(a access, at point) int { return comparePoints(a.point, at) })
	if i == 0 || accesses[i-1].block != at.block {
		return access{}, false
	}
	return accesses[i-1], true
}

func (f *flow) live(v *types.Var, at point) bool {
	if at.block == nil {
		return false
	}
	if next, ok := f.next(v, at); ok {
		return !next.overwrites
	}
	if f.liveIn[v] == nil {
		f.liveIn[v] = f.liveRange(v)
	}
	return f.liveAfter(at.block, f.liveIn[v])
}

// liveAfter reports whether a variable that is live on entry to some blocks is so at the end of block.
func (f *flow) liveAfter(block *cfg.Block, liveIn map[*cfg.Block]bool) bool {
	if n := len(block.Nodes); n > 0 && f.decided[block.Nodes[n-1]] { // the compiler keeps only one branch
		return !slices.ContainsFunc(block.Succs, func(next *cfg.Block) bool { return !liveIn[next] })
	}
	return slices.ContainsFunc(block.Succs, func(next *cfg.Block) bool { return liveIn[next] })
}

// liveRange returns the blocks on entry to which v is live. It walks back from each read.
func (f *flow) liveRange(v *types.Var) map[*cfg.Block]bool {
	liveIn := map[*cfg.Block]bool{}
	var queue []*cfg.Block
	for i, a := range f.accesses[v] {
		if !a.overwrites && (i == 0 || f.accesses[v][i-1].block != a.block) {
			liveIn[a.block], queue = true, append(queue, a.block)
		}
	}
	for ; len(queue) > 0 && f.budget > 0; queue = queue[1:] {
		for _, block := range f.predecessors[queue[0]] {
			f.budget--
			if _, accessed := f.next(v, point{block: block, node: onEntry}); !accessed && !liveIn[block] && f.liveAfter(block, liveIn) {
				liveIn[block], queue = true, append(queue, block)
			}
		}
	}
	return liveIn
}
