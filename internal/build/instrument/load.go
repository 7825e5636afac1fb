package instrument

import (
	"bufio"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"io"
	"os"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// load parses and type-checks the package, with as much as package rewrite reads.
// packages.Load would list the build a second time and, given an overlay, check every dependency from source.
func (u *unit) load() (*packages.Package, error) {
	listed := u.pkg
	pkg := &packages.Package{
		ID:         listed.ImportPath,
		PkgPath:    listed.Path(),
		Module:     listed.Module,
		GoFiles:    listed.Abs(listed.GoFiles, listed.CgoFiles),
		Fset:       token.NewFileSet(),
		TypesSizes: types.SizesFor("gc", u.Go.Env.GOARCH),
		TypesInfo: &types.Info{
			Types:        map[ast.Expr]types.TypeAndValue{},
			Instances:    map[*ast.Ident]types.Instance{},
			Defs:         map[*ast.Ident]types.Object{},
			Uses:         map[*ast.Ident]types.Object{},
			Implicits:    map[ast.Node]types.Object{},
			Selections:   map[*ast.SelectorExpr]*types.Selection{},
			Scopes:       map[ast.Node]*types.Scope{},
			FileVersions: map[*ast.File]string{},
		},
	}
	for _, name := range listed.Abs(listed.CompiledGoFiles) {
		source, err := u.readFile(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(pkg.Fset, name, source, parser.AllErrors|parser.ParseComments)
		if err != nil {
			return nil, err
		}
		pkg.Syntax = append(pkg.Syntax, file)
	}
	config := types.Config{
		Importer:  &importer{unit: u, fset: pkg.Fset, known: map[string]*types.Package{}},
		Sizes:     pkg.TypesSizes,
		GoVersion: u.language(),
	}
	// go/types refuses a version that it does not know, though most code uses nothing new in it.
	if version.Compare(config.GoVersion, gotool.OwnLanguage) > 0 {
		config.GoVersion = gotool.OwnLanguage
	}
	var err error
	pkg.Types, err = config.Check(pkg.PkgPath, pkg.Fset, pkg.Syntax, pkg.TypesInfo)
	return pkg, err
}

// language returns the version that the go command compiles the package at.
func (u *unit) language() string {
	if module := u.pkg.Module; module != nil {
		return version.Lang("go" + cmp.Or(module.GoVersion, "1.16"))
	}
	return u.Go.Language()
}

// explain says why a package that compiles could not be rewritten.
func (u *unit) explain(cause error) error {
	if err := u.Go.Outdated(); err != nil {
		return fmt.Errorf("cannot read %s: %w (%w)", u.pkg.Path(), err, cause)
	}
	return fmt.Errorf("cannot rewrite %s, though it compiles; this is a bug in ddgen: %w", u.pkg.Path(), cause)
}

// An importer reads the export data that go list has left in its cache.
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
	file, err := os.Open(i.exports[id])
	if err != nil {
		return nil, fmt.Errorf("no export data for %s: %w", id, err)
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var data io.Reader = buffered
	if start, _ := buffered.Peek(len("!<arch>")); string(start) == "!<arch>" {
		//nolint:staticcheck // Up to Go 1.27, export data comes in an archive.
		data, err = gcexportdata.NewReader(buffered)
		if err != nil {
			return nil, err
		}
	}
	return gcexportdata.Read(data, i.fset, i.known, gotool.PathOf(id))
}
