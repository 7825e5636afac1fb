package rewrite

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// operationAt returns what a site calls in package sync/atomic or on a sync.Map, such as "Add" for
// both atomic.AddInt64 and x.Add, or "" if it is no such site. A trace has only two kinds of event for them all.
func (e *editor) operationAt(s *Site) string {
	var name *ast.Ident
	switch node := s.Node.(type) {
	case *ast.SelectorExpr:
		name = node.Sel
	case *ast.Ident: // the package is imported with a dot
		name = node
	default:
		return ""
	}
	function, ok := e.info.Uses[name].(*types.Func)
	if !ok || function.Pkg() == nil {
		return ""
	}
	operations := strings.Fields(integerMethods + " " + mapMethods)
	if function.Signature().Recv() != nil {
		// A method of an interface may turn out to be one of theirs.
		mayBeOne := strings.HasPrefix(s.standIn, "Atomic") || s.standIn == "SyncMap" || types.IsInterface(function.Signature().Recv().Type())
		if mayBeOne && slices.Contains(operations, function.Name()) {
			return function.Name()
		}
		return ""
	}
	for _, operation := range operations {
		if function.Pkg().Path() == "sync/atomic" && strings.HasPrefix(function.Name(), operation) {
			return operation
		}
	}
	return ""
}
