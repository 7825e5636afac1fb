package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/run/launch"
)

// A Package is part of what go list prints.
type Package struct {
	ImportPath string // of a variant that is compiled for a test: "p [q.test]"
	Name       string
	Dir        string
	ForTest    string
	Standard   bool
	DepOnly    bool
	Module     *packages.Module

	GoFiles, CgoFiles, SFiles, EmbedFiles []string

	Imports   []string
	ImportMap map[string]string

	Error      *PackageError
	Incomplete bool // it has an error, or a package that it imports does

	// These are empty unless the listing has compiled the package.
	CompiledGoFiles []string
	Export, BuildID string
}

// A PackageError says why a package cannot be loaded or compiled.
type PackageError struct{ Pos, Err string }

// LooseFiles is the import path of a package that is given as files.
const LooseFiles = "command-line-arguments"

// Path returns the import path without the variant.
func (p *Package) Path() string { return PathOf(p.ImportPath) }

// PathOf is [Package.Path] for an entry of Imports.
func PathOf(id string) string {
	path, _, _ := strings.Cut(id, " [")
	return path
}

// Lookup returns the first of packages that is a variant of the one with that import path, or nil.
func Lookup(packages []*Package, importPath string) *Package {
	if i := slices.IndexFunc(packages, func(p *Package) bool { return p.Path() == importPath }); i >= 0 {
		return packages[i]
	}
	return nil
}

// Compiles reports whether the package has code, and no error is known in it or in what it imports.
func (p *Package) Compiles() bool {
	return p.Error == nil && !p.Incomplete && len(p.GoFiles)+len(p.CgoFiles) > 0 && p.ImportPath != "unsafe"
}

// Sources returns the absolute names of the files that the compiler reads. With cgo, the package must have been compiled.
func (p *Package) Sources() []string {
	if len(p.CgoFiles) > 0 {
		return p.Abs(p.CompiledGoFiles)
	}
	return p.Abs(p.GoFiles)
}

// IsTestMain reports whether p is the main package that go generates for a test.
func (p *Package) IsTestMain() bool {
	return p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test") &&
		!slices.ContainsFunc(p.GoFiles, func(name string) bool { return strings.HasSuffix(name, ".go") })
}

// Abs joins the lists and makes their names absolute.
func (p *Package) Abs(lists ...[]string) []string {
	names := slices.Concat(lists...)
	for i, name := range names {
		names[i] = Resolve(p.Dir, name)
	}
	return names
}

// List runs go list -e -deps. Dependencies come before their importers.
func (g *Go) List(ctx context.Context, stderr io.Writer, flags, patterns []string) ([]*Package, error) {
	var fields []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Package]()) {
		fields = append(fields, field.Name)
	}
	// The later flags undo GOFLAGS that would make go list slower, or list other code than the user's.
	output, err := g.Output(ctx, stderr, slices.Concat([]string{"list", "-e", "-deps", "-json=" + strings.Join(fields, ",")},
		flags, []string{"-buildvcs=false", "-pgo=off", "-cover=false", "-a=false", "-n=false", "--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var listed []*Package
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		pkg := new(Package)
		if err := decoder.Decode(pkg); err != nil {
			return nil, fmt.Errorf("cannot read the output of go list: %w", err)
		}
		listed = append(listed, pkg)
	}
	return listed, nil
}

// Load is [packages.Load] with tests, in g's folder and environment. config.Env is added to that.
func (g *Go) Load(ctx context.Context, config packages.Config, patterns []string) ([]*packages.Package, error) {
	config.Context, config.Dir, config.Tests = ctx, g.Dir, true
	config.Env = slices.Concat(g.Environ, []string{"PWD=" + g.Dir, "GOPACKAGESDRIVER=off"}, config.Env)
	defer launch.TieChildren()()
	return packages.Load(&config, patterns...)
}

// Compile returns the go command's message if packages or their tests do not compile.
// A package that has no files in this build is no error.
func (g *Go) Compile(ctx context.Context, flags, patterns []string) error {
	var stderr bytes.Buffer
	listed, err := g.List(ctx, &stderr, slices.Concat(flags, []string{"-export", "-test"}), patterns)
	if ctx.Err() != nil {
		return err
	} else if err != nil {
		return fmt.Errorf("the go command cannot list the code:\n%s", strings.TrimSpace(stderr.String()))
	}
	var messages []string
	reported := map[string]bool{}
	for _, pkg := range listed {
		if pkg.Error == nil || reported[pkg.Path()] || !pkg.DepOnly && strings.HasPrefix(pkg.Error.Err, "build constraints exclude") {
			continue
		}
		reported[pkg.Path()] = true
		message := strings.TrimSpace(pkg.Error.Err)
		if pkg.Error.Pos != "" {
			message = pkg.Error.Pos + ": " + message
		}
		messages = append(messages, message)
	}
	if len(messages) == 0 {
		return nil
	}
	return fmt.Errorf("the code does not compile:\n%s", strings.Join(slices.Compact(messages), "\n"))
}
