package liveness

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// The compiler takes a small variable apart, and each word of it is then live by itself. After
//
//	handle(request.body)
//	done <- request.id + len(request.body)
//
// the body can be collected while handle still runs. Passing request along with the send would
// prevent that. So liveness is also worked out for each word that refers to memory.

// A Reference is a part of a variable that may keep memory alive.
type Reference struct {
	// Var stands for the part in [Flow.Live]. It is the real variable if that is not taken apart.
	Var       *types.Var
	Path      []int // of the fields that lead to it
	hasLength bool  // it is a slice or a string, whose length is another word
}

// maxSplitWords is the most words, and fields, that a struct can have if the compiler is to take it apart.
const maxSplitWords = 4

// References returns the references in a local variable. A nil one has none.
func (vs *Variables) References(v *types.Var) []Reference {
	references, known := vs.references[v]
	if known || v == nil {
		return references
	}
	var split func(t types.Type, path []int)
	split = func(t types.Type, path []int) {
		c := vs.ContentOf(t)
		fields, isStruct := t.Underlying().(*types.Struct)
		switch {
		case !c.Pointer && !c.Text:
		case isStruct && c.Size <= maxSplitWords*typed.WordBytes && fields.NumFields() <= maxSplitWords:
			for i := range fields.NumFields() {
				split(fields.Field(i).Type(), append(slices.Clip(path), i))
			}
		case len(path) == 0 && !hasLength(t):
			references = append(references, Reference{Var: v})
		default:
			references = append(references, Reference{types.NewVar(v.Pos(), v.Pkg(), v.Name(), t), path, hasLength(t)})
		}
	}
	split(v.Type(), nil)
	vs.references[v] = references
	return references
}

func hasLength(t types.Type) bool {
	return len(typed.TermsOf[*types.Slice](t))+len(typed.TermsOf[*types.Basic](t)) > 0
}

// isReadBy reports whether r is read along with the part of its variable at path, or with that part's length.
func (r Reference) isReadBy(path []int, lengthOnly bool) bool {
	if lengthOnly && r.hasLength && slices.Equal(r.Path, path) {
		return false
	}
	return hasPrefix(r.Path, path) || hasPrefix(path, r.Path)
}

func hasPrefix(path, prefix []int) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

// partRead returns the fields that are selected from name, and whether only a length is taken of the result.
// stack has the nodes around name.
func (f *Flow) partRead(name *ast.Ident, stack []ast.Node) (path []int, lengthOnly bool) {
	var operand ast.Node = name
	for _, parent := range slices.Backward(stack) {
		switch parent := parent.(type) {
		case *ast.ParenExpr:
		case *ast.SelectorExpr:
			selection := f.Info.Selections[parent]
			if selection == nil {
				return path, false
			}
			if selection.Kind() != types.FieldVal {
				return append(path, typed.EmbeddedPath(selection)...), false
			}
			path = append(path, selection.Index()...)
		case *ast.CallExpr:
			return path, f.Builtin(parent) == "len" || f.Builtin(parent) == "cap"
		default:
			return path, f.counted[operand]
		}
		operand = parent
	}
	return path, false
}

// fieldOf returns the local variable that expr is, or is a field of, with the path to that field. It may be nil.
func (vs *Variables) fieldOf(expr ast.Expr) (*types.Var, []int) {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return vs.Local(expr), nil
	case *ast.SelectorExpr:
		if field := vs.Info.Selections[expr]; field != nil && !field.Indirect() {
			v, path := vs.fieldOf(expr.X)
			return v, append(path, field.Index()...)
		}
	}
	return nil, nil
}

// LiveThroughout reports whether v is live, and each of its references too.
func (f *Flow) LiveThroughout(v *types.Var, at Point) bool {
	return f.Live(v, at) && !slices.ContainsFunc(f.References(v), func(r Reference) bool { return !f.Live(r.Var, at) })
}

// delays stands among a flow's accesses for all that may take time: calls and channel operations.
var delays = new(types.Var)

func (vs *Variables) takesTime(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.CallExpr:
		return vs.Builtin(node) == "" && vs.Converted(node) == nil
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	case *ast.SendStmt:
		return true
	}
	return false
}

// maxBlocksBack bounds how far IsFresh looks.
const maxBlocksBack = 8

// IsFresh reports whether control comes to a point straight from an access of v, with nothing between that takes time.
// Naming v there keeps its memory for only a few instructions more.
func (f *Flow) IsFresh(v *types.Var, at Point) bool {
	for steps := 0; at.block != nil && steps < maxBlocksBack; steps++ {
		accessed, _ := f.neighbours(v, at)
		delayed, _ := f.neighbours(delays, at)
		if accessed != nil || delayed != nil {
			return delayed == nil || accessed != nil && comparePoints(accessed.Point, delayed.Point) > 0
		}
		if at.block.Kind == cfg.KindForBody {
			return false // a replay may jump to this iteration, and restores only what is live
		}
		before := f.predecessors[at.block]
		if len(before) != 1 {
			return at.block.Index == 0 && len(before) == 0 // the function has just been called
		}
		at = Point{block: before[0], node: len(before[0].Nodes)}
	}
	return false
}
