package rewrite

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A lock or a timer that the program hands to another package is worked there too. Unless that package is
// rewritten as well, the object's history has gaps, and a replay cannot keep its order.

// entrusted returns the import paths, other than standard ones, of the functions and fields that are given such an object.
func (s *source) entrusted() []string {
	paths := map[string]bool{}
	give := func(to types.Object, as types.Type, value ast.Expr) {
		if to == nil || to.Pkg() == nil || to.Pkg() == s.pkg || checkpoint.IsStandard(to.Pkg().Path()) || isOfRuntime(to.Pkg()) {
			return
		}
		if !s.isNil(value) && canBeWorkedAs(s.typeOf(value), as) {
			paths[to.Pkg().Path()] = true
		}
	}
	assign := func(target, value ast.Expr) {
		if v, ok := s.info.Uses[nameIn(target)].(*types.Var); ok {
			give(v, v.Type(), value)
		}
	}
	for _, f := range s.files {
		for node := range ast.Preorder(f.syntax) {
			switch node := node.(type) {
			case *ast.CallExpr:
				if signature, ok := s.typeOf(node.Fun).Underlying().(*types.Signature); ok {
					for i, argument := range node.Args {
						give(s.info.Uses[nameIn(node.Fun)], parameterFor(signature, i), argument)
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

// canBeWorkedAs reports whether code that has a value of type t as one of type as may call the methods of a lock or a timer.
func canBeWorkedAs(t, as types.Type) bool {
	wanted, isInterface := as.Underlying().(*types.Interface)
	if !isInterface {
		target, isPointer := dereference(as)
		return isPointer && isSynchronising(typeName(target))
	}
	for method := range wanted.Methods() {
		found, _ := methodOf(t, method.Pkg(), method.Name())
		if found == nil {
			continue
		}
		declaring, _ := dereference(found.Signature().Recv().Type())
		standIn, _ := indirectStandIn(found.Name(), found.Signature())
		// Of the interfaces, only those count that hardly stand for anything else.
		if isSynchronising(typeName(declaring)) && !isAbstract(found) || isAbstract(found) && listed("ViaLock ViaRLock ViaUnlock ViaTimerStop ViaTimerReset", standIn) {
			return true
		}
	}
	return false
}

func isSynchronising(name libraryName) bool {
	_, recorded := recordedTypes[name]
	return recorded && listed("sync sync/atomic time", name.importPath)
}
