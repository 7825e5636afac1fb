package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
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

	GoFiles, CgoFiles, CompiledGoFiles, SFiles, EmbedFiles []string

	Imports   []string
	ImportMap map[string]string

	Export  string // empty if the package, or one that it imports, does not compile
	BuildID string
	Error   *struct{ Pos, Err string }
}

// Path returns the import path without the variant.
func (p *Package) Path() string {
	path, _, _ := strings.Cut(p.ImportPath, " [")
	return path
}

// Compiles reports whether the package has been compiled.
func (p *Package) Compiles() bool { return p.Error == nil && p.Export != "" }

// IsTestMain reports whether p is the main package that go generates for a test.
func (p *Package) IsTestMain() bool {
	return p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test") &&
		!slices.ContainsFunc(p.GoFiles, func(name string) bool { return strings.HasSuffix(name, ".go") })
}

// Abs joins the lists and makes their names absolute.
func (p *Package) Abs(lists ...[]string) []string {
	names := slices.Concat(lists...)
	for i, name := range names {
		if !filepath.IsAbs(name) {
			names[i] = filepath.Join(p.Dir, name)
		}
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
	command := g.Command(ctx, slices.Concat([]string{"list", "-e", "-deps", "-json=" + strings.Join(fields, ",")},
		flags, []string{"-buildvcs=false", "-pgo=off", "-cover=false", "-a=false", "-n=false", "--"}, patterns)...)
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, stderr
	if err := Run(ctx, command); err != nil {
		return nil, err
	}
	var listed []*Package
	for decoder := json.NewDecoder(&output); decoder.More(); {
		pkg := new(Package)
		if err := decoder.Decode(pkg); err != nil {
			return nil, fmt.Errorf("cannot read the output of go list: %w", err)
		}
		listed = append(listed, pkg)
	}
	return listed, nil
}
