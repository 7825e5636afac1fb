package ownership

import (
	"go/ast"
	"go/types"
	"strings"
)

// HasStrayUnlock reports whether some function unlocks a lock that it never locks, and whose name is that of operand.
// It proves nothing, but is a sign that one call is meant to release what another took.
func (p *Package) HasStrayUnlock(operand string) bool { return p.strays[lockName(operand)] }

// lockName returns mu for s.mu, and s for s.Mutex.
func lockName(operand string) string {
	operand = strings.TrimSuffix(strings.TrimSuffix(operand, ".Mutex"), ".RWMutex")
	return operand[strings.LastIndexByte(operand, '.')+1:]
}

// findStrays notes the stray unlocks of a function or a file. A deferred literal is part of the function that defers it.
func (p *Package) findStrays(function ast.Node) {
	locked, unlocked := map[string]bool{}, map[string]bool{}
	var deferred ast.Node
	ast.Inspect(function, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.DeferStmt:
			deferred = node.Call.Fun
		case *ast.FuncDecl, *ast.FuncLit:
			if node != function && node != deferred {
				p.findStrays(node)
				return false
			}
		case *ast.SelectorExpr:
			switch node.Sel.Name {
			case "Lock", "RLock", "TryLock", "TryRLock":
				locked[lockName(types.ExprString(node.X))] = true
			case "Unlock", "RUnlock":
				unlocked[lockName(types.ExprString(node.X))] = true
			}
		}
		return true
	})
	for name := range unlocked {
		p.strays[name] = p.strays[name] || !locked[name]
	}
}
