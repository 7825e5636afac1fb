package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
)

// A source is a type-checked package as its author wrote it.
type source struct {
	fset           *token.FileSet
	pkg            *types.Package
	info           *types.Info
	files          []*file // sorted by name
	defaultVersion string  // of files for which the type checker knows none

	calls          callPatterns
	declaredNearby map[string]bool // see packageNames
	overviewed     *overview       // see overview
	refusals       []problem       // the loops that cannot be checkpointed, which only the analyzer reports
}

// A file is one file of a source.
type file struct {
	name     string
	syntax   *ast.File
	tokens   *token.File
	ignored  bool
	sites    []*Site
	literals []Literal // set when it is edited
}

func newSource(fset *token.FileSet, pkg *types.Package, info *types.Info, sizes types.Sizes,
	compiled []*ast.File, readFile func(string) ([]byte, error)) (*source, error) {
	s := &source{fset: fset, pkg: pkg, info: info}
	written := compiled
	if pkg.Scope().Lookup("_Cgo_ptr") != nil { // cgo declares it in every package that it translates
		var err error
		written, err = s.undoCgo(compiled, sizes, readFile)
		if err != nil {
			return nil, err
		}
	}
	for _, syntax := range written {
		tokens := fset.File(syntax.FileStart)
		s.files = append(s.files, &file{name: tokens.Name(), syntax: syntax, tokens: tokens})
	}
	slices.SortFunc(s.files, func(a, b *file) int { return cmp.Compare(a.name, b.name) })
	return s, nil
}

// before reports whether the language version of f is older than release.
func (s *source) before(f *file, release string) bool {
	v := cmp.Or(s.info.FileVersions[f.syntax], s.defaultVersion)
	return version.IsValid(v) && version.Compare(version.Lang(v), release) < 0
}

// line returns the line of pos in f itself, whatever line directives say.
func (f *file) line(pos token.Pos) int {
	return f.tokens.PositionFor(pos, false).Line
}
