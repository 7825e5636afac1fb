// Package typed is a type-checked package as its author wrote it, with the questions about
// its types, expressions and variables that the rewriter and its analyses share. Start at [New].
package typed

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
)

// A Package is a type-checked package. In one that uses cgo, the files are those that the user wrote.
type Package struct {
	Fset  *token.FileSet
	Types *types.Package
	Info  *types.Info
	Files []*File // sorted by name

	contents map[types.Type]Content
}

// A File is one file of a package.
type File struct {
	Name      string
	Syntax    *ast.File
	Tokens    *token.File
	GoVersion string // the language version, or "" if the type checker knows none
	// AlwaysBuilt says that the file is built whatever the platform and the tags.
	// The constraints that ddgen itself adds to files do not count.
	AlwaysBuilt bool
}

// New returns the package whose compiled files have been checked into pkg and info.
// It calls readFile only for the originals of files that cgo has translated.
func New(fset *token.FileSet, pkg *types.Package, info *types.Info, sizes types.Sizes,
	compiled []*ast.File, readFile func(string) ([]byte, error)) (*Package, error) {
	p := &Package{Fset: fset, Types: pkg, Info: info, contents: map[types.Type]Content{}}
	written := compiled
	if pkg.Scope().Lookup("_Cgo_ptr") != nil { // cgo declares it in every package that it translates
		var err error
		written, err = p.undoCgo(compiled, sizes, readFile)
		if err != nil {
			return nil, err
		}
	}
	for _, syntax := range written {
		tokens := fset.File(syntax.FileStart)
		f := &File{Name: tokens.Name(), Syntax: syntax, Tokens: tokens, GoVersion: p.Info.FileVersions[syntax]}
		f.AlwaysBuilt = f.isUnconstrained()
		p.Files = append(p.Files, f)
	}
	slices.SortFunc(p.Files, func(a, b *File) int { return cmp.Compare(a.Name, b.Name) })
	return p, nil
}

// Check parses and checks a package of one file with no cgo, for tests.
func Check(path, text string, imports types.Importer) (*Package, error) {
	fset, info := token.NewFileSet(), NewInfo()
	syntax, err := parser.ParseFile(fset, "p.go", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	pkg, err := (&types.Config{Importer: imports}).Check(path, fset, []*ast.File{syntax}, info)
	if err != nil {
		return nil, err
	}
	return New(fset, pkg, info, nil, []*ast.File{syntax}, nil)
}

// Walk is [ast.PreorderStack] over the code under root that is evaluated when it runs.
// Each stack begins with parent, which may be nil.
func (p *Package) Walk(root, parent ast.Node, visit func(node ast.Node, stack []ast.Node) bool) {
	ast.PreorderStack(root, []ast.Node{parent}, func(node ast.Node, stack []ast.Node) bool {
		expr, isExpr := node.(ast.Expr)
		return (!isExpr || !p.unevaluated(expr, stack[len(stack)-1])) && visit(node, stack)
	})
}

// AlwaysSees reports whether f can rely on v, a variable or field of the package, in every build that has f.
// In another build the name might be a constant's, or have another type.
func (p *Package) AlwaysSees(f *File, v *types.Var) bool {
	home := p.Fset.File(v.Pos())
	i, found := slices.BinarySearchFunc(p.Files, home.Name(), func(other *File, name string) int { return cmp.Compare(other.Name, name) })
	return found && (p.Files[i] == f || p.Files[i].AlwaysBuilt) && !IsCoverCounter(v)
}

// Before reports whether the language version of f is older than release.
func (f *File) Before(release string) bool {
	return version.IsValid(f.GoVersion) && version.Compare(version.Lang(f.GoVersion), release) < 0
}

// IsTest reports whether f is a test file.
func (f *File) IsTest() bool { return strings.HasSuffix(f.Name, "_test.go") }

// Line returns the line of pos in f itself, whatever line directives say.
func (f *File) Line(pos token.Pos) int { return f.Tokens.PositionFor(pos, false).Line }

func (f *File) isUnconstrained() bool {
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	if match, _ := nowhere.MatchFile("", filepath.Base(f.Name)); !match || gotext.Imports(f.Syntax, "C") {
		return false
	}
	_, condition := gotext.Constraints(f.Tokens, f.Syntax)
	if condition == nil {
		return true
	}
	varies := false
	holds := condition.Eval(func(tag string) bool {
		released := version.IsValid(tag) && version.Compare(tag, oldestToolchain) <= 0
		varies = varies || !released && tag != "ddgen"
		return released
	})
	return holds && !varies
}

// oldestToolchain is a release that every Go which can build the runtime has.
const oldestToolchain = "go1.24"
