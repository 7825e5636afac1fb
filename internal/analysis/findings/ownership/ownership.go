// Package ownership proves from a package's source which goroutines can release a wait.
//
// Go lets any goroutine unlock a mutex, call Done or use a channel, so a trace alone never shows that
// a wait is for good. The source can, in two common cases:
//
//   - A lock is balanced if nothing can reach it but its variable or field, and each Unlock of that follows a Lock in
//     the same call. Then only its holder releases it.
//   - An object is local if it belongs to one call of a function, and is shared only with function literals that the
//     call starts as goroutines. Then only those goroutines and the caller can use it.
//
// Imports are not loaded, so no build is needed. Whatever that leaves unknown counts against a proof.
package ownership

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A Proof is what the source shows of the object of one operation. The zero Proof shows nothing.
type Proof struct {
	Balanced bool
	Local    bool
	// Cond says that the object is a sync.Cond. Its Wait also takes a lock, of which the Proof shows nothing.
	Cond bool
	// Starts are the statements that start the goroutines with which a Local object is shared. They are in the operation's file.
	Starts []Lines
}

// Lines is a range of lines, both ends included.
type Lines struct{ First, Last int }

// SharedFrom reports whether a goroutine that was started on that line may hold the object.
func (p Proof) SharedFrom(line int) bool {
	return slices.ContainsFunc(p.Starts, func(l Lines) bool { return l.First <= line && line <= l.Last })
}

// A Package holds the proofs of one package.
type Package struct {
	fset       *token.FileSet
	info       *types.Info
	scope      *types.Scope
	variables  map[*types.Var]*variable
	operations map[place]*variable
	// doubted are the names that somewhere mean what cannot be told, and so may mean any variable or field of that name.
	doubted map[string]bool
	strays  map[string]bool // see [Package.HasStrayUnlock]
}

// A place is the position that the rewriter gives to an operation's site.
type place struct {
	file         string
	line, column int
}

// A variable is what all the uses of a variable or a field allow.
type variable struct {
	name string
	Proof
}

// Analyze works out the proofs. The files must be all those of the package, its tests and every platform's included.
func Analyze(fset *token.FileSet, files []*ast.File) *Package {
	p := &Package{
		fset: fset, variables: map[*types.Var]*variable{}, operations: map[place]*variable{},
		doubted: map[string]bool{}, strays: map[string]bool{},
	}
	p.info, p.scope = check(fset, files)
	p.doubtAlternatives(files)
	s := newSurvey(p, files)
	for _, file := range files {
		p.findStrays(file)
		ast.PreorderStack(file, nil, func(node ast.Node, above []ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok {
				s.use(name, above)
			}
			return true
		})
	}
	return p
}

// Of returns the proof for the operation at a site. operand is the site's name.
func (p *Package) Of(file string, line, column int, operand string) Proof {
	v := p.operations[place{file, line, column}]
	if v == nil || p.doubted[v.name] || !strings.HasSuffix(operand, v.name) {
		return Proof{}
	}
	return v.Proof
}

// doubtAlternatives doubts the names in what is declared twice, as for two platforms,
// and in structures with the same fields, which can be converted to each other.
func (p *Package) doubtAlternatives(files []*ast.File) {
	declared, layouts := map[string]ast.Node{}, map[string]ast.Node{}
	note := func(seen map[string]ast.Node, key string, node ast.Node) {
		if other := seen[key]; other != nil {
			p.doubtNames(other)
			p.doubtNames(node)
		}
		seen[key] = node
	}
	for _, file := range files {
		ast.PreorderStack(file, nil, func(node ast.Node, above []ast.Node) bool {
			const topLevel = 2 // below the file and a declaration
			switch node := node.(type) {
			case *ast.StructType:
				note(layouts, types.ExprString(node), node)
			case *ast.TypeSpec:
				if len(above) == topLevel {
					note(declared, node.Name.Name, node)
				}
			case *ast.ValueSpec:
				for _, name := range node.Names {
					if len(above) == topLevel && name.Name != "_" {
						note(declared, name.Name, name)
					}
				}
			}
			return true
		})
	}
}

func (p *Package) doubtNames(within ast.Node) {
	for node := range ast.Preorder(within) {
		if name, ok := node.(*ast.Ident); ok {
			p.doubted[name.Name] = true
		}
	}
}
