package generate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/generate/platform"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/rewrite"
)

// rewriteAll rewrites each source in some build that has it, and in every other
// build that its folder needs. Folders that need the same build are loaded together.
// inPlace says that the output is for the tree itself, and not for a copy, whose modules can share one runtime.
func (j *job) rewriteAll(ctx context.Context, inPlace bool) error {
	j.chooseRuntimes(ctx, !inPlace)
	env := j.tree.Go.Env
	host := platform.Build{GOOS: env.GOHOSTOS, GOARCH: env.GOHOSTARCH, Language: j.tree.Go.Language()}
	for _, s := range j.all() {
		s.constraints = platform.Read(filepath.Base(s.path), s.text)
		s.untried = s.constraints.Builds(host)
		if s.folder.Loose { // go takes named files whatever their constraints
			s.untried = platform.Read("any.go", []byte("package p")).Builds(host)
		}
		if len(s.untried) == 0 {
			s.obstacle = unreachable(s.constraints, host)
		}
	}
	compiled := map[*folder]bool{}
	for next, folders := j.nextBuild(); len(folders) > 0; next, folders = j.nextBuild() {
		failed, err := j.rewriteIn(ctx, next, folders)
		if err != nil {
			return err
		}
		failed = slices.DeleteFunc(failed, func(f *folder) bool { return compiled[f] })
		if err := j.compile(ctx, failed); err != nil {
			return err
		}
		for _, f := range failed {
			compiled[f] = true
		}
	}
	for _, s := range j.all() {
		if s.checkedIn != nil {
			continue
		}
		if !declaresAnything(s.text) { // such as tools.go, which is not meant to compile
			s.obstacle = ""
		} else if err := j.tree.Go.Outdated(); err != nil && s.constraints.In(host) {
			return fmt.Errorf("cannot read %s: %w (%s)", j.tree.Show(s.path), err, s.obstacle)
		}
	}
	return j.exclude(inPlace)
}

// unreachable says why no build here has the file. It is "" if no recording build anywhere has it.
func unreachable(f *platform.File, host platform.Build) string {
	switch {
	case f.Buildable(host.Language):
		return "it needs cgo for another platform; run ddgen there"
	case f.Buildable("go1.99") || f.Buildable("go1.26"):
		return "it is for another release of Go; run ddgen with that one"
	}
	return ""
}

func declaresAnything(text []byte) bool {
	syntax, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	return err != nil || slices.ContainsFunc(syntax.Decls, func(declaration ast.Decl) bool {
		block, ok := declaration.(*ast.GenDecl)
		return !ok || block.Tok != token.IMPORT
	})
}

// nextBuild returns the best build of the first source that is still unchecked, and the folders that wait for it.
// A folder's builds follow from its own files alone, so its output is the same under any pattern.
func (j *job) nextBuild() (next platform.Build, folders []*folder) {
	for _, f := range j.folders {
		i := slices.IndexFunc(f.sources, func(s *source) bool { return s.checkedIn == nil && len(s.untried) > 0 })
		if i < 0 {
			continue
		}
		if len(folders) == 0 {
			next = f.sources[i].untried[0]
		}
		if f.sources[i].untried[0] == next {
			folders = append(folders, f)
		}
	}
	return next, folders
}

// rewriteIn rewrites the files that the folders have in one build, and returns the folders with errors.
func (j *job) rewriteIn(ctx context.Context, b platform.Build, folders []*folder) (failed []*folder, err error) {
	loaded, loadErr := j.load(ctx, b, folders)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// Of a package's variants, the one with its tests comes first, and the other serves if that is broken.
	slices.SortStableFunc(loaded, func(a, b *packages.Package) int { return len(b.GoFiles) - len(a.GoFiles) })
	done, faults, complaints := map[string]bool{}, faults{}, map[*folder]string{}
	for _, pkg := range loaded {
		i := slices.IndexFunc(folders, func(f *folder) bool { return f.Dir == pkg.Dir })
		if i < 0 || done[pkg.PkgPath] || pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test") {
			continue
		}
		if fault := faults.of(pkg, true); fault != "" {
			complaints[folders[i]] = fault
			continue
		}
		done[pkg.PkgPath] = true
		if err := j.rewritePackage(pkg, b, folders[i]); err != nil {
			return nil, err
		}
	}
	for _, f := range folders {
		complaint := cmp.Or(complaints[f], "the go command leaves it out")
		if loadErr != nil {
			complaint = loadErr.Error()
		}
		complaint, _, _ = strings.Cut(strings.ReplaceAll(complaint, j.tree.Go.Dir+string(filepath.Separator), ""), "\n")
		for _, s := range f.sources {
			i := slices.Index(s.untried, b)
			if i < 0 || s.checkedIn != nil {
				continue
			}
			s.untried = slices.Delete(s.untried, i, i+1)
			if s.obstacle == "" {
				s.obstacle = fmt.Sprintf("it does not type-check for %s: %s", b, complaint)
			}
			failed = append(failed, f)
		}
	}
	return slices.Compact(failed), nil
}

func (j *job) rewritePackage(pkg *packages.Package, b platform.Build, f *folder) error {
	result, err := rewrite.Package(pkg, rewrite.Options{Runtime: j.runtimes[f.Module].entry(), ReadFile: j.readFile, Renamed: j.renamed, Calls: j.calls})
	if err != nil {
		return err
	}
	f.calls = append(f.calls, result.Calls...)
	var first *source
	for _, name := range pkg.GoFiles {
		s := j.sources[name]
		if s == nil {
			continue
		}
		var output []byte
		if i := slices.IndexFunc(result.Files, func(file rewrite.File) bool { return file.Name == name }); i >= 0 {
			output = result.Files[i].Source
		}
		if s.checkedIn == nil {
			s.checkedIn, s.output, s.obstacle = &b, output, ""
		} else if s.obstacle == "" && !bytes.Equal(s.output, output) {
			s.obstacle = fmt.Sprintf("its types call for one rewriting for %s and another for %s; move that code to files for each", s.checkedIn, b)
		}
		first = cmp.Or(first, s)
	}
	for _, skipped := range result.Skipped {
		s := cmp.Or(j.sources[skipped.Position.Filename], first) // a line directive may name another file
		if s != nil && !slices.Contains(s.skipped, skipped) {
			s.skipped = append(s.skipped, skipped)
		}
	}
	return nil
}

func (j *job) readFile(name string) ([]byte, error) {
	if s := j.sources[name]; s != nil {
		return s.text, nil
	}
	return os.ReadFile(name)
}

// load type-checks dependencies from their declarations. Export data would take
// compiling the standard library once more for each platform.
func (j *job) load(ctx context.Context, b platform.Build, folders []*folder) ([]*packages.Package, error) {
	cgo := "0"
	if b.Cgo {
		cgo = "1"
	}
	var overlay map[string][]byte
	if m := j.tree.Modules[0]; m.Invented != nil {
		overlay = map[string][]byte{m.Manifest(): m.Invented}
	}
	return j.tree.Go.Load(ctx, packages.Config{
		Mode:       rewrite.LoadMode | packages.NeedDeps,
		Env:        []string{"GOOS=" + b.GOOS, "GOARCH=" + b.GOARCH, "CGO_ENABLED=" + cgo},
		BuildFlags: []string{"-tags=" + b.Tags},
		Overlay:    overlay,
		ParseFile: func(positions *token.FileSet, name string, text []byte) (*ast.File, error) {
			if s := j.sources[name]; s != nil {
				text = s.text
			} else if strings.HasSuffix(name, ".go") { // cgo's output has no such name
				return parseDeclarations(positions, name, text)
			}
			return parser.ParseFile(positions, name, text, parser.AllErrors|parser.ParseComments|parser.SkipObjectResolution)
		},
	}, patterns(folders))
}

func patterns(folders []*folder) (patterns []string) {
	for _, f := range folders {
		if !f.Loose {
			patterns = append(patterns, f.Dir)
			continue
		}
		for _, s := range f.sources {
			patterns = append(patterns, s.path)
		}
	}
	return patterns
}

func parseDeclarations(positions *token.FileSet, name string, text []byte) (*ast.File, error) {
	syntax, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
	for _, declaration := range syntax.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			// Unlike an empty body, for {} suits any results.
			body := function.Body
			body.List = []ast.Stmt{&ast.ForStmt{For: body.Lbrace, Body: &ast.BlockStmt{Lbrace: body.Lbrace, Rbrace: body.Rbrace}}}
		}
	}
	return syntax, err
}

// faults holds, for each dependency, the first error that puts its types in doubt.
type faults map[*packages.Package]string

func (known faults) of(pkg *packages.Package, root bool) (fault string) {
	if fault, ok := known[pkg]; ok && !root {
		return fault
	}
	known[pkg] = ""
	defer func() { known[pkg] = fault }()
	for _, path := range slices.Sorted(maps.Keys(pkg.Imports)) {
		if fault := known.of(pkg.Imports[path], false); fault != "" {
			return fault
		}
	}
	// The standard library may use what this go/types does not know. That shows in the code that depends on it.
	if standard := pkg.Module == nil && len(pkg.GoFiles) > 0; standard && !root {
		return ""
	}
	for _, err := range pkg.Errors {
		if root || err.Kind != packages.TypeError {
			return strings.TrimPrefix(err.Error(), "-: ")
		}
	}
	for _, err := range pkg.TypeErrors {
		if !err.Soft { // dropping the bodies leaves imports unused
			return err.Error()
		}
	}
	return ""
}

// compile returns the compiler's message if the folders do not compile in the user's own build.
func (j *job) compile(ctx context.Context, folders []*folder) error {
	if len(folders) == 0 {
		return nil
	}
	var flags []string
	if m := j.tree.Modules[0]; m.Invented != nil {
		dir, err := scratch.New("gen")
		if err != nil {
			return err
		}
		defer dir.Remove()
		manifest, overlay := filepath.Join(dir.Path, "manifest"), filepath.Join(dir.Path, "overlay.json")
		if err := cmp.Or(os.WriteFile(manifest, m.Invented, 0o600), gotool.Overlay{m.Manifest(): manifest}.Write(overlay)); err != nil {
			return err
		}
		flags = []string{"-overlay=" + overlay}
	}
	return j.tree.Go.Compile(ctx, flags, patterns(folders))
}
