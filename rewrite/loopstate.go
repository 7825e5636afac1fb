package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// This file chooses the variables that make up a loop's state.

const maxLoopVariables = 64

// chooseVariables fills in the head's variables, or returns why they cannot be had.
func (s *survey) chooseVariables(h *head, loop ast.Node, owner *closure, r *extent) (refusal string) {
	body := loopBody(loop)
	isLive := s.livenessAt(loop, owner)
	for _, v := range slices.SortedFunc(maps.Keys(r.variables), s.byDeclaration) {
		u, local, assigned := s.usageOf(v), isLocal(v), r.variables[v]
		shared := !local || u.addressed || u.captured.IsValid() && u.assigned > u.captured
		content, isFlat := s.contentOf(v.Type()), s.isFlat(v.Type())
		_, found := s.info.Scopes[body].LookupParent(v.Name(), body.Lbrace)
		shown := assigned && found == v && isFlat && s.passing(v) == copied // by operations, even where it is dead
		switch {
		case local && !shared && !isLive(v, v) && !shown, isInert(v.Type(), shared) && !assigned && (local || !s.isChanged(v)):
			continue
		case isFlat && !assigned && (local && !shared || !local && !s.isChanged(v)):
			continue // a replay sets it on its way to the loop
		case isResource(v.Type()):
			return fmt.Sprintf("it holds %s (%s)", withArticle(types.TypeString(v.Type(), (*types.Package).Name)), v.Name())
		case content.invalid:
			return "the type of " + v.Name() + " depends on C"
		}
		if found != v || !local && !s.mayName(v, r) {
			return "it uses a variable " + v.Name() + " that cannot be named at its head"
		}
		switch {
		case shared || content.lock || content.size > maxCopyBytes:
			h.Roots = append(h.Roots, "&"+v.Name())
		case assigned:
			h.Assigned, h.Deep = append(h.Assigned, v.Name()), h.Deep || !isFlat
		default:
			h.Roots = append(h.Roots, s.rootsIn(v, isLive)...)
		}
	}
	if len(h.Assigned)+len(h.Roots) > maxLoopVariables {
		return fmt.Sprintf("it uses more than %d variables", maxLoopVariables)
	}
	return ""
}

// rootsIn returns the name of a local variable that the loop does not assign. If some of its
// references are dead, passing it would keep their memory, so it names only the fields that are needed.
func (s *survey) rootsIn(v *types.Var, isLive liveness) []string {
	references := s.referencesOf(v)
	live := slices.DeleteFunc(slices.Clone(references), func(r reference) bool { return !isLive(v, r.variable) })
	if len(live) == len(references) {
		return []string{v.Name()}
	}
	var roots []string
	for _, r := range live {
		field := v.Type().Underlying().(*types.Struct).Field(r.path[0])
		if field.Name() == "_" || !field.Exported() && field.Pkg() != s.pkg {
			return []string{v.Name()}
		}
		if !s.isFlat(field.Type()) {
			roots = append(roots, v.Name()+"."+field.Name())
		}
	}
	return slices.Compact(roots)
}

// byDeclaration does not depend on the order in which files were parsed.
func (s *source) byDeclaration(a, b *types.Var) int {
	if isLocal(a) && isLocal(b) {
		return cmp.Compare(a.Pos(), b.Pos())
	}
	rank := func(v *types.Var) string { return fmt.Sprint(!isLocal(v), v.Name()) }
	return cmp.Compare(rank(a), rank(b))
}

// A liveness tells whether a part of v may be read. The part is v itself, or the variable of one of its references.
type liveness func(v, part *types.Var) bool

// livenessAt tells which variables may be read after the loop's head. Naming another there
// would keep what it points to. Unlike the snapshots, this settles every doubt for "live".
func (s *survey) livenessAt(loop ast.Node, owner *closure) liveness {
	flow := s.newFlow(owner, liveIfDoubtful)
	at := flow.starts[loopBody(loop)]
	var ranged *types.Var
	if ranging, ok := loop.(*ast.RangeStmt); ok && element(s.typeOf(ranging.X)) != nil {
		at = flow.heads[loop]
	} else if ok && s.yieldsReferences(ranging) {
		ranged = s.variableAtRoot(ranging.X)
	}
	return func(v, part *types.Var) bool {
		isResult := slices.ContainsFunc(resultNames(owner.signature), func(name *ast.Ident) bool { return s.info.Defs[name] == v })
		return at.block == nil || isResult || v == ranged || s.usageOf(v).captured.IsValid() || flow.live(part, at) || flow.budget <= 0
	}
}

// mayName reports whether the head can name a variable of the package, and leave the order of initialisation as it is.
func (f *finder) mayName(v *types.Var, r *extent) bool {
	return f.isShownGlobal(v) && (r.referenced[v] || !f.overview().initializing[f.root])
}

// isFlat reports whether no value of t refers to memory that can change.
func (s *source) isFlat(t types.Type) bool {
	switch shape := t.Underlying().(type) {
	case *types.Basic:
		return shape.Kind() != types.UnsafePointer && shape.Kind() != types.Invalid
	case *types.Chan:
		return true
	case *types.Array:
		return s.isFlat(shape.Elem())
	case *types.Struct:
		for field := range shape.Fields() {
			if !s.isFlat(field.Type()) {
				return typeName(t) == libraryName{"time", "Time"}
			}
		}
		return true
	}
	return false
}

// isInert reports whether all that a loop can do to a variable of type t, short of assigning it, is in the trace.
func isInert(t types.Type, shared bool) bool {
	target, isPointer := dereference(t)
	switch name := typeName(target); name {
	case libraryName{"sync", "Mutex"}, libraryName{"sync", "RWMutex"}, libraryName{"sync", "WaitGroup"}, libraryName{"sync", "Once"}:
		return !isPointer || !shared
	case libraryName{"context", "Context"}, libraryName{"context", "CancelFunc"}, libraryName{"time", "Timer"}, libraryName{"time", "Ticker"},
		libraryName{"testing", "T"}, libraryName{"testing", "B"}, libraryName{"testing", "TB"}:
		return !shared
	}
	return false
}

// isResource reports whether t is a file or a connection.
func isResource(t types.Type) bool {
	target, _ := dereference(t)
	name := typeName(target)
	return name == libraryName{"os", "File"} || name.importPath == "net" && (strings.HasSuffix(name.name, "Conn") || strings.HasSuffix(name.name, "Listener"))
}

func withArticle(noun string) string {
	if strings.ContainsAny(strings.TrimLeft(noun, "*")[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}

// outlasts reports whether the local variable v keeps its value from one round of loop to the next.
func outlasts(v *types.Var, loop ast.Node) bool {
	if ranging, ok := loop.(*ast.RangeStmt); ok && ranging.Tok == token.DEFINE {
		return v.Pos() < loop.Pos()
	}
	return v.Pos() < loopBody(loop).Pos()
}
