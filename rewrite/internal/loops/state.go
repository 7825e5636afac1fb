package loops

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/rewrite/internal/liveness"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// This file chooses the variables that make up a loop's state.

const maxLoopVariables = 64

// chooseVariables fills in the loop's variables, or returns why they cannot be had.
func (f *finder) chooseVariables(l *Loop, owner *liveness.Closure, r *footprint) (refusal string) {
	isLive := f.livenessAt(l.Node, owner)
	for _, v := range slices.SortedFunc(maps.Keys(r.variables), byDeclaration) {
		u, local, assigned := f.variables.Usage(v), typed.IsLocal(v), r.variables[v]
		shared := !local || u.Shared()
		content, flat := f.ContentOf(v.Type()), isFlat(v.Type())
		_, found := f.Info.Scopes[l.Body].LookupParent(v.Name(), l.Body.Lbrace)
		shown := assigned && found == v && flat && f.variables.Passing(v) == liveness.Copied // operations show it to snapshots even where it is dead
		switch {
		case local && !shared && !isLive(v, v) && !shown, isInert(v.Type(), shared) && !assigned && (local || !f.isChanged(v)):
			continue
		case flat && !assigned && (local && !shared || !local && !f.isChanged(v)):
			continue // a replay sets it on its way to the loop
		case isResource(v.Type()):
			return fmt.Sprintf("it holds %s (%s)", withArticle(types.TypeString(v.Type(), (*types.Package).Name)), v.Name())
		case content.Invalid:
			return "the type of " + v.Name() + " depends on C"
		}
		if found != v || !local && !f.mayName(v, r) {
			return "it uses a variable " + v.Name() + " that cannot be named at its head"
		}
		switch {
		case shared || !content.Copyable():
			l.Roots = append(l.Roots, "&"+v.Name())
		case assigned:
			l.Assigned, l.Deep = append(l.Assigned, v.Name()), l.Deep || !flat
		default:
			l.Roots = append(l.Roots, f.rootsIn(v, isLive)...)
		}
	}
	if len(l.Assigned)+len(l.Roots) > maxLoopVariables {
		return fmt.Sprintf("it uses more than %d variables", maxLoopVariables)
	}
	return ""
}

// rootsIn returns the name of a local variable that the loop does not assign. If some of its
// references are dead, passing it would keep their memory, so it names only the fields that are needed.
func (f *finder) rootsIn(v *types.Var, isLive liveTest) []string {
	references := f.variables.References(v)
	live := slices.DeleteFunc(slices.Clone(references), func(r liveness.Reference) bool { return !isLive(v, r.Var) })
	if len(live) == len(references) {
		return []string{v.Name()}
	}
	var roots []string
	for _, r := range live {
		field := v.Type().Underlying().(*types.Struct).Field(r.Path[0])
		if field.Name() == "_" || !field.Exported() && field.Pkg() != f.Types {
			return []string{v.Name()}
		}
		if !isFlat(field.Type()) {
			roots = append(roots, v.Name()+"."+field.Name())
		}
	}
	return slices.Compact(roots)
}

// byDeclaration puts local variables first, as they are declared, and then the others by name,
// which does not depend on the order in which files were parsed.
func byDeclaration(a, b *types.Var) int {
	if typed.IsLocal(a) && typed.IsLocal(b) {
		return cmp.Compare(a.Pos(), b.Pos())
	}
	rank := func(v *types.Var) string { return fmt.Sprint(!typed.IsLocal(v), v.Name()) }
	return cmp.Compare(rank(a), rank(b))
}

// A liveTest tells whether a part of v may be read. The part is v itself, or the variable of one of its references.
type liveTest func(v, part *types.Var) bool

// livenessAt tells which variables may be read after the loop's head. Naming another there
// would keep what it points to.
func (f *finder) livenessAt(loop ast.Node, owner *liveness.Closure) liveTest {
	flow := f.variables.Flow(owner, liveness.AssumeLive, func(ast.Node) bool { return false })
	at := flow.Before(loopBody(loop))
	var ranged *types.Var
	if ranging, ok := loop.(*ast.RangeStmt); ok && typed.Element(f.TypeOf(ranging.X)) != nil {
		at = flow.Head(ranging)
	} else if ok && f.yieldsReferences(ranging) {
		ranged = f.variableAtRoot(ranging.X)
	}
	return func(v, part *types.Var) bool {
		isResult := slices.ContainsFunc(typed.ResultNames(owner.Signature), func(name *ast.Ident) bool { return f.Info.Defs[name] == v })
		return isResult || v == ranged || f.variables.Usage(v).Captured.IsValid() || flow.Live(part, at)
	}
}

// mayName reports whether the head can name a variable of the package, and leave the order of initialisation as it is.
func (f *finder) mayName(v *types.Var, r *footprint) bool {
	return f.AlwaysSees(f.file, v) && (r.referenced[v] || !f.facts.initializing[f.root])
}

// isFlat reports whether no value of t refers to memory that can change.
func isFlat(t types.Type) bool {
	switch shape := t.Underlying().(type) {
	case *types.Basic:
		return shape.Kind() != types.UnsafePointer && shape.Kind() != types.Invalid
	case *types.Chan:
		return true
	case *types.Array:
		return isFlat(shape.Elem())
	case *types.Struct:
		for field := range shape.Fields() {
			if !isFlat(field.Type()) {
				return typed.TypeName(t) == typed.Name{Path: "time", Name: "Time"}
			}
		}
		return true
	}
	return false
}

// isInert reports whether all that a loop can do to a variable of type t, short of assigning it, is in the trace.
func isInert(t types.Type, shared bool) bool {
	target, isPointer := typed.Dereference(t)
	switch name := typed.TypeName(target); name.Path + "." + name.Name {
	case "sync.Mutex", "sync.RWMutex", "sync.WaitGroup", "sync.Once":
		return !isPointer || !shared
	case "context.Context", "context.CancelFunc", "time.Timer", "time.Ticker", "testing.T", "testing.B", "testing.TB":
		return !shared
	}
	return false
}

// isResource reports whether t is a file or a connection.
func isResource(t types.Type) bool {
	target, _ := typed.Dereference(t)
	name := typed.TypeName(target)
	return name == typed.Name{Path: "os", Name: "File"} || name.Path == "net" && (strings.HasSuffix(name.Name, "Conn") || strings.HasSuffix(name.Name, "Listener"))
}

func withArticle(noun string) string {
	if strings.ContainsAny(strings.TrimLeft(noun, "*")[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}

// outlasts reports whether the local variable v keeps its value from one iteration of loop to the next.
func outlasts(v *types.Var, loop ast.Node) bool {
	if ranging, ok := loop.(*ast.RangeStmt); ok && ranging.Tok == token.DEFINE {
		return v.Pos() < loop.Pos()
	}
	return v.Pos() < loopBody(loop).Pos()
}
