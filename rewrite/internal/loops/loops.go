// Package loops decides which loops can be restored from a checkpoint, and what such a checkpoint must hold.
//
// A replay that restores a loop skips its earlier iterations, so all that they may have changed must be in the
// checkpoint. The analysis sees only the source of one package, and works in three steps:
//
//  1. Each function, literal and loop gets a summary of what it does itself (summary.go, library.go).
//  2. The summaries of all code that a loop may call are merged into its footprint (footprint.go). Calls through
//     interfaces and function values, and calls back from libraries, go to every target that fits (resolver.go).
//  3. The footprint's variables that are live at the loop's head are its state (state.go).
//
// A loop that acts on what no checkpoint can hold is refused. One that calls code which the analysis cannot see
// has doubts, which the user may overrule. Start at [Analysis.Find].
package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/liveness"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// An Analysis finds the loops of one package.
type Analysis struct {
	*typed.Package
	facts     *facts // nil until the first loop is met
	summaries map[ast.Node]*summary
	silent    map[declaredCode]bool // code that is known not to communicate, as a file sees it

	// Answers that most loops of a package ask for again.
	implements   map[libraryArgument]bool // see mayImplement
	valuesByType typeutil.Map             // see valuesOfType
}

// New returns the analysis of pkg.
func New(pkg *typed.Package) *Analysis {
	return &Analysis{Package: pkg, summaries: map[ast.Node]*summary{}, silent: map[declaredCode]bool{}, implements: map[libraryArgument]bool{}}
}

// A Loop is one that gets a checkpoint at its head. If it has a Refusal, that only tells a replay why it cannot be restored.
type Loop struct {
	checkpoint.Loop
	Node     ast.Node // an *ast.ForStmt or an *ast.RangeStmt
	Body     *ast.BlockStmt
	Function *ast.BlockStmt // the body of the function around it
	Index    int            // among that function's loops
}

// A finder examines the loops of one top-level declaration.
type finder struct {
	*Analysis
	file      *typed.File
	root      ast.Node
	variables *liveness.Variables // nil until a loop communicates
	report    func(pos token.Pos, reason string)
}

// Find returns the loops under root, which is the body of the function parent or the value of a package's variable.
// It takes those that use channels or start goroutines, and of them the outermost in each function,
// since only those are sure to be entered once in a call. report is told why one cannot be restored.
func (a *Analysis) Find(file *typed.File, root, parent ast.Node, report func(pos token.Pos, reason string)) (found []*Loop) {
	f := &finder{Analysis: a, file: file, root: root, report: report}
	counts := map[ast.Node]int{}
	a.Walk(root, parent, func(node ast.Node, stack []ast.Node) bool {
		body := loopBody(node)
		if body == nil || f.hasCheckpoint(body) {
			return true
		}
		if a.facts == nil {
			a.gatherFacts()
		}
		function := functionOfOutermost(stack)
		if function == nil || !f.communicates(node) {
			return true
		}
		if f.variables == nil {
			f.variables = liveness.Analyze(a.Package, file, root, parent, nil)
		}
		if loop := f.examineLoop(node, f.variables.Function(function)); loop != nil {
			loop.Index = counts[function]
			counts[function]++
			found = append(found, loop)
		}
		return true
	})
	return found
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

// hasCheckpoint reports whether an earlier rewriting gave the loop its checkpoint.
func (a *Analysis) hasCheckpoint(body *ast.BlockStmt) bool {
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
	return a.RuntimeCall(due) == "Due"
}

// examineLoop returns nil for a loop that gets no checkpoint at all.
func (f *finder) examineLoop(loop ast.Node, owner *liveness.Closure) *Loop {
	l := &Loop{Node: loop, Body: loopBody(loop), Function: owner.Body}
	if ranging, ok := loop.(*ast.RangeStmt); ok {
		t := f.TypeOf(ranging.X)
		switch {
		case f.RangesOverFunction(loop):
			f.refuse(loop, "it ranges over a function, whose place cannot be restored", "")
			return nil // its body is a closure, which would move the head's variable to the heap
		case len(typed.TermsOf[*types.Map](t)) > 0 || f.Unknown(ranging.X):
			return nil
		}
		l.Counted = len(typed.TermsOf[*types.Chan](t)) == 0
	}
	if f.variables.JumpsBack {
		f.refuse(loop, "a goto may lead back to it", "")
		return nil
	}
	var r *footprint
	refusal := defers(l.Body)
	if refusal == "" {
		r = f.footprintOf(loop)
		refusal = r.refusal
	}
	if refusal == "" {
		refusal = f.chooseVariables(l, owner, r)
	}
	if refusal != "" {
		f.refuse(loop, refusal, "")
		l.Loop = checkpoint.Loop{Refusal: refusal}
		return l
	}
	l.Doubts = r.firstDoubts()
	if len(l.Doubts) > 0 {
		f.refuse(loop, checkpoint.Doubt(l.Doubts[0]), ", unless replay is given --pure "+checkpoint.PackageOf(l.Doubts[0]))
	}
	l.Deep = l.Deep || r.deepMessages || len(l.Roots) > 0
	if l.Deep {
		behind := map[types.Type]bool{}
		for _, t := range r.inspected {
			f.noteFields(r.fields, t, behind)
		}
		l.Fields, l.Main = slices.Sorted(maps.Keys(r.fields)), f.Types.Name() == "main"
	}
	if l.Deep && r.dynamic {
		l.Dynamic, l.Types, l.Test = true, r.types, f.file.IsTest()
	}
	l.Prints, l.Reads = r.prints, slices.Compact(slices.Sorted(slices.Values(r.reads)))
	return l
}

// refuse reports a loop, if it uses a channel itself. Others are seldom meant as a goroutine's main loop.
func (f *finder) refuse(loop ast.Node, reason, remedy string) {
	if f.summaryOf(loop).usesChannel {
		f.report(loop.Pos(), "cannot checkpoint this loop: "+reason+"; it will replay from its start"+remedy)
	}
}

// defers returns the refusal of a loop whose iterations leave calls behind.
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
