package liveness

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// stepsPerBlock bounds the search for live ranges, and so keeps it linear in a function's size.
const stepsPerBlock = 128

// An access reads a variable, or overwrites all of it.
type access struct {
	Point
	overwrites bool
}

func comparePoints(a, b Point) int {
	return cmp.Or(cmp.Compare(a.block.Index, b.block.Index), cmp.Compare(a.node, b.node), cmp.Compare(a.pos, b.pos))
}

// onEntry is the node of a point before all of its block, where a range or a select assigns its variables.
const onEntry = -1

// findAccesses fills in the accesses of every variable.
func (f *Flow) findAccesses(graph *cfg.CFG, function *Closure) {
	// The graph has these assignments before the choice that decides whether they happen.
	misplaced := map[ast.Node]bool{}
	for _, block := range graph.Blocks {
		switch statement := block.Stmt.(type) {
		case *ast.RangeStmt:
			if block.Kind == cfg.KindRangeBody {
				misplaced[statement.Key], misplaced[statement.Value] = true, true
				f.write(Point{block: block, node: onEntry}, statement.Key, statement.Value)
				f.holdChannel(statement)
				_, isSlice := f.TypeOf(statement.X).Underlying().(*types.Slice)
				f.counted[statement.X] = isSlice && (statement.Value == nil || typed.IsBlank(statement.Value))
			}
		case *ast.CommClause:
			if assignment, ok := statement.Comm.(*ast.AssignStmt); ok && block.Kind == cfg.KindSelectCaseBody {
				misplaced[assignment], misplaced[assignment.Lhs[0]] = true, true
				f.read(f.starts[assignment], assignment.Rhs[0])
				f.write(Point{block: block, node: onEntry}, assignment.Lhs...)
			}
		case *ast.TypeSwitchStmt:
			for _, clause := range statement.Body.List {
				if v, ok := f.Info.Implicits[clause].(*types.Var); ok {
					f.overwrite(f.starts[statement.Assign], v, nil)
				}
			}
		}
	}
	for _, block := range graph.Blocks {
		for i, node := range block.Nodes {
			if !misplaced[node] && !f.decided[node] {
				f.execute(Point{block: block, node: i}, node, function)
			}
		}
	}
	for _, accesses := range f.accesses {
		slices.SortFunc(accesses, func(a, b access) int { return comparePoints(a.Point, b.Point) })
	}
}

// holdChannel makes c live throughout "for range c", if it stays the channel that the loop holds anyway.
func (f *Flow) holdChannel(loop *ast.RangeStmt) {
	name, ok := ast.Unparen(loop.X).(*ast.Ident)
	if ok && typed.Element(f.TypeOf(name)) != nil && f.Usage(f.Local(name)).Fixed() {
		f.read(f.heads[loop], name)
	}
}

// execute notes the accesses of one node of the graph.
func (f *Flow) execute(at Point, node ast.Node, function *Closure) {
	assign := func(targets, values []ast.Expr) {
		for i, value := range values {
			if _, isName := ast.Unparen(value).(*ast.Ident); !isName || !typed.IsBlank(targets[i]) {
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
			for _, name := range typed.ResultNames(function.Signature) {
				f.use(at, f.Local(name), nil, false)
			}
		}
	}
	f.read(at, node)
}

// read notes that the variables under root are read, and gives the watched nodes there their points.
func (f *Flow) read(at Point, root ast.Node) {
	f.Walk(root, nil, func(node ast.Node, stack []ast.Node) bool {
		at.pos = node.Pos()
		if f.watched(node) {
			f.starts[node] = at
		}
		if f.takesTime(node) {
			f.accesses[delays] = append(f.accesses[delays], access{Point: Point{at.block, at.node, node.End() - 1}})
		}
		switch node := node.(type) {
		case *ast.Ident:
			if v := f.Local(node); v != nil {
				path, lengthOnly := f.partRead(node, stack)
				f.use(at, v, path, lengthOnly)
			}
		case *ast.FuncLit:
			if literal := f.functions[node]; literal != nil {
				for _, v := range literal.Captured {
					f.use(at, v, nil, false)
				}
			}
			return false
		}
		return true
	})
}

// use notes a read of the part of v that a path of fields leads to, or only of that part's length.
func (f *Flow) use(at Point, v *types.Var, path []int, lengthOnly bool) {
	f.accesses[v] = append(f.accesses[v], access{Point: at})
	for _, r := range f.References(v) {
		if r.Var != v && r.isReadBy(path, lengthOnly) {
			f.accesses[r.Var] = append(f.accesses[r.Var], access{Point: at})
		}
	}
}

// write notes an assignment to targets. One to a part of a variable neither reads nor overwrites it as a whole.
func (f *Flow) write(at Point, targets ...ast.Expr) {
	for _, target := range targets {
		if name, ok := ast.Unparen(target).(*ast.Ident); ok {
			f.overwrite(at, f.Local(name), nil)
		} else if v, path := f.fieldOf(target); v != nil {
			f.overwrite(at, v, path)
		} else if target != nil && f.Storage(target) == nil {
			f.read(at, target)
		}
	}
}

func (f *Flow) overwrite(at Point, v *types.Var, path []int) {
	at.pos = math.MaxInt // after all that the node reads
	if len(path) == 0 {
		f.accesses[v] = append(f.accesses[v], access{at, true})
	}
	for _, r := range f.References(v) {
		if r.Var != v && hasPrefix(r.Path, path) {
			f.accesses[r.Var] = append(f.accesses[r.Var], access{at, true})
		}
	}
}

// neighbours returns the last access of v before at and the first from at on. Each is nil if at's block has none.
func (f *Flow) neighbours(v *types.Var, at Point) (previous, next *access) {
	accesses := f.accesses[v]
	i, _ := slices.BinarySearchFunc(accesses, at, func(a access, at Point) int { return comparePoints(a.Point, at) })
	if i > 0 && accesses[i-1].block == at.block {
		previous = &accesses[i-1]
	}
	if i < len(accesses) && accesses[i].block == at.block {
		next = &accesses[i]
	}
	return previous, next
}

// Live reports whether the value that v has at a point may yet be read. v is a local variable, or the Var of one of its references.
func (f *Flow) Live(v *types.Var, at Point) bool {
	if at.block == nil {
		return f.bias == AssumeLive
	}
	return f.mayBeRead(v, at) || f.bias == AssumeLive && f.budget <= 0
}

func (f *Flow) mayBeRead(v *types.Var, at Point) bool {
	if _, next := f.neighbours(v, at); next != nil {
		return !next.overwrites
	}
	if f.liveIn[v] == nil {
		f.liveIn[v] = f.liveRange(v)
	}
	return f.liveAfter(at.block, f.liveIn[v])
}

// liveAfter reports whether a variable that is live on entry to some blocks is so at the end of block.
func (f *Flow) liveAfter(block *cfg.Block, liveIn map[*cfg.Block]bool) bool {
	if n := len(block.Nodes); n > 0 && f.decided[block.Nodes[n-1]] { // the compiler keeps only one branch
		return !slices.ContainsFunc(block.Succs, func(next *cfg.Block) bool { return !liveIn[next] })
	}
	return slices.ContainsFunc(block.Succs, func(next *cfg.Block) bool { return liveIn[next] })
}

// liveRange returns the blocks on entry to which v is live. It walks back from each read.
func (f *Flow) liveRange(v *types.Var) map[*cfg.Block]bool {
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
			if _, next := f.neighbours(v, Point{block: block, node: onEntry}); next == nil && !liveIn[block] && f.liveAfter(block, liveIn) {
				liveIn[block], queue = true, append(queue, block)
			}
		}
	}
	return liveIn
}
