package instrument

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"go/version"
	"os"
	"slices"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/gotext"
)

// load parses and type-checks the package, with as much as package rewrite reads, or else only its declarations.
// packages.Load would list the build a second time and, given an overlay, check every dependency from source.
func (u *unit) load(whole bool) (*packages.Package, error) {
	listed := u.pkg
	pkg := &packages.Package{
		ID:         listed.ImportPath,
		PkgPath:    listed.Path(),
		Module:     listed.Module,
		GoFiles:    listed.Abs(listed.GoFiles, listed.CgoFiles),
		Fset:       token.NewFileSet(),
		TypesSizes: types.SizesFor("gc", u.Go.Env.GOARCH),
	}
	mode := parser.AllErrors | parser.SkipObjectResolution
	if whole {
		mode |= parser.ParseComments
		pkg.TypesInfo = &types.Info{
			Types:        map[ast.Expr]types.TypeAndValue{},
			Instances:    map[*ast.Ident]types.Instance{},
			Defs:         map[*ast.Ident]types.Object{},
			Uses:         map[*ast.Ident]types.Object{},
			Implicits:    map[ast.Node]types.Object{},
			Selections:   map[*ast.SelectorExpr]*types.Selection{},
			Scopes:       map[ast.Node]*types.Scope{},
			FileVersions: map[*ast.File]string{},
		}
	}
	for _, name := range listed.Sources() {
		source, err := u.readFile(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(pkg.Fset, name, source, mode)
		if err != nil && !whole {
			err = dropGenericMethods(file, err)
		}
		if err != nil {
			return nil, err
		}
		file.GoVersion = readable(file.GoVersion)
		pkg.Syntax = append(pkg.Syntax, file)
	}
	config := types.Config{
		Importer:  &importer{unit: u, fset: pkg.Fset, known: map[string]*types.Package{}},
		Sizes:     pkg.TypesSizes,
		GoVersion: readable(u.language()),

		IgnoreFuncBodies: !whole,
	}
	var err error
	pkg.Types, err = config.Check(pkg.PkgPath, pkg.Fset, pkg.Syntax, pkg.TypesInfo)
	return pkg, err
}

// dropGenericMethods removes the methods whose type parameters a parser before Go 1.27 has rejected, and returns any other error.
// They satisfy no interface, so only code that calls one misses it. Without this, math/rand/v2 would take net/http with it.
func dropGenericMethods(file *ast.File, err error) error {
	list, ok := errors.AsType[scanner.ErrorList](err)
	if !ok {
		return err
	}
	file.Decls = slices.DeleteFunc(file.Decls, func(declaration ast.Decl) bool {
		method, ok := declaration.(*ast.FuncDecl)
		if !ok || method.Recv == nil {
			return false
		}
		before := len(list)
		list = slices.DeleteFunc(list, func(e *scanner.Error) bool {
			return gotext.Offset(file, method.Name.End()) <= e.Pos.Offset && e.Pos.Offset < gotext.Offset(file, method.Type.Params.Opening)
		})
		return len(list) < before
	})
	return list.Err()
}

// readable lowers a version that go/types would refuse because it does not know it. Most code uses nothing new in it.
func readable(language string) string {
	if version.Compare(version.Lang(language), gotool.OwnLanguage) > 0 {
		return gotool.OwnLanguage
	}
	return language
}

// language returns the version that the go command compiles the package at.
func (u *unit) language() string {
	if module := u.pkg.Module; module != nil {
		return version.Lang("go" + cmp.Or(module.GoVersion, "1.16"))
	}
	return u.Go.Language()
}

// An importer reads the export data of the units that a unit imports.
type importer struct {
	*unit
	fset  *token.FileSet
	known map[string]*types.Package // with those that are only mentioned so far
}

func (i *importer) Import(written string) (*types.Package, error) {
	if written == "unsafe" {
		return types.Unsafe, nil
	}
	id := cmp.Or(i.pkg.ImportMap[written], written)
	if pkg := i.known[gotool.PathOf(id)]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	imported := i.imports[id]
	if imported == nil {
		return nil, fmt.Errorf("go list does not know the import %s", id)
	}
	file, err := os.Open(imported.exportFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return gcexportdata.Read(file, i.fset, i.known, gotool.PathOf(id))
}
