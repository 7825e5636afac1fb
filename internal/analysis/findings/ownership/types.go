package ownership

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
)

// syncOutline is as much of package sync as the proofs need.
const syncOutline = `package sync
type Mutex struct{}
type RWMutex struct{}
type WaitGroup struct{}
type Cond struct{}
func NewCond(any) *Cond`

// syncOnly imports that outline, and nothing else.
type syncOnly struct{ fset *token.FileSet }

func (s syncOnly) Import(path string) (*types.Package, error) {
	if path != "sync" {
		return nil, errors.New("not loaded")
	}
	file, err := parser.ParseFile(s.fset, "sync.go", syncOutline, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return new(types.Config).Check("sync", s.fset, []*ast.File{file}, nil)
}

// check resolves what can be resolved without the imports.
func check(fset *token.FileSet, files []*ast.File) (*types.Info, *types.Scope) {
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: syncOnly{fset}, Error: func(error) {}}
	pkg, _ := config.Check("program", fset, files, info) // every use of an import is an error
	return info, pkg.Scope()
}

// isSync reports whether t is one of those types of package sync.
func isSync(t types.Type, names ...string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "sync" && slices.Contains(names, named.Obj().Name())
}

// pointee returns what t points to, or else t.
func pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// variableOf returns the variable or field that an identifier or a selector names, or nil.
func (p *Package) variableOf(expr ast.Expr) *types.Var {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.SelectorExpr:
		return p.variableOf(expr.Sel)
	case *ast.Ident:
		if v, ok := p.info.ObjectOf(expr).(*types.Var); ok {
			return v.Origin()
		}
	}
	return nil
}

// callsBuiltin reports whether call is of one of those built-in functions.
func (p *Package) callsBuiltin(call *ast.CallExpr, names ...string) bool {
	name, _ := call.Fun.(*ast.Ident)
	_, builtin := p.info.Uses[name].(*types.Builtin)
	return builtin && slices.Contains(names, name.Name)
}
