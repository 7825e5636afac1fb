package library

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// SharedWith returns the packages, other than standard ones, to whose functions and fields pkg gives a lock or a timer.
// They may call its methods. Unless they are rewritten as well, the object's history has gaps, and a replay cannot keep its order.
func SharedWith(pkg *typed.Package) []string {
	paths := map[string]bool{}
	give := func(to types.Object, as types.Type, value ast.Expr) {
		if to == nil || to.Pkg() == nil || to.Pkg() == pkg.Types || checkpoint.IsStandard(to.Pkg().Path()) || typed.InRuntime(to.Pkg()) {
			return
		}
		if !pkg.IsNil(value) && exposesMethods(pkg.TypeOf(value), as) {
			paths[to.Pkg().Path()] = true
		}
	}
	assign := func(target, value ast.Expr) {
		if v, ok := pkg.Info.Uses[typed.NameIn(target)].(*types.Var); ok {
			give(v, v.Type(), value)
		}
	}
	for _, f := range pkg.Files {
		for node := range ast.Preorder(f.Syntax) {
			switch node := node.(type) {
			case *ast.CallExpr:
				if signature, ok := pkg.TypeOf(node.Fun).Underlying().(*types.Signature); ok {
					for i, argument := range node.Args {
						give(pkg.Info.Uses[typed.NameIn(node.Fun)], typed.ParameterFor(signature, i), argument)
					}
				}
			case *ast.KeyValueExpr:
				assign(node.Key, node.Value)
			case *ast.AssignStmt:
				for i, target := range node.Lhs {
					assign(target, node.Rhs[min(i, len(node.Rhs)-1)])
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// exposesMethods reports whether code that has a value of type t as one of type as may call the methods of a lock or a timer.
func exposesMethods(t, as types.Type) bool {
	wanted, isInterface := as.Underlying().(*types.Interface)
	if !isInterface {
		target, isPointer := typed.Dereference(as)
		return isPointer && isSyncType(typed.TypeName(target))
	}
	for method := range wanted.Methods() {
		found, _ := typed.MethodOf(t, method.Pkg(), method.Name())
		if found == nil {
			continue
		}
		declaring, _ := typed.Dereference(found.Signature().Recv().Type())
		standIn, _ := Indirect(found.Name(), found.Signature())
		// Of the interfaces, only those count that hardly stand for anything else.
		if isSyncType(typed.TypeName(declaring)) && !typed.IsAbstract(found) || typed.IsAbstract(found) && typed.Listed("ViaLock ViaRLock ViaUnlock ViaTimerStop ViaTimerReset", standIn) {
			return true
		}
	}
	return false
}

func isSyncType(name typed.Name) bool {
	_, recorded := recordedTypes[name.Path+"."+name.Name]
	return recorded && typed.Listed("sync sync/atomic time", name.Path)
}
