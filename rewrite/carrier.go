package rewrite

import (
	"go/ast"
	"go/build"
	"go/version"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// carriers returns the files that have no sites and get a blank import of rt.
//
// Importing rt delays a package's initialisation until rt's. Packages keep their
// order only if all of them import it. The choice rests on the files that are in
// every build, so that it is the same on every platform, with tests or without.
func (s *source) carriers(runtime string) map[*file]bool {
	hasRuntime := func(f *file) bool { return len(f.sites) > 0 || s.importsRuntime(f, runtime) }
	var ordinary, tests []*file
	for _, f := range s.files {
		if strings.HasSuffix(f.name, "_test.go") {
			tests = append(tests, f)
		} else {
			ordinary = append(ordinary, f)
		}
	}
	carriers := map[*file]bool{}
	for _, files := range [][]*file{ordinary, tests} {
		always := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !alwaysBuilt(f) })
		if len(always) == 0 {
			for _, f := range files {
				carriers[f] = !hasRuntime(f)
			}
			continue
		}
		if !slices.ContainsFunc(always, hasRuntime) {
			carriers[always[max(0, slices.IndexFunc(always, func(f *file) bool { return !f.ignored }))]] = true
		}
		break
	}
	return carriers
}

// importsRuntime reports whether f imports rt, from path or from another copy.
func (s *source) importsRuntime(f *file, path string) bool {
	return slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool {
		name := s.info.PkgNameOf(spec)
		return importPath(spec) == path || name != nil && isRuntime(name.Imported())
	})
}

// alwaysBuilt reports whether f is built whatever the platform and the tags.
// The constraints that ddgen itself adds to files do not count.
func alwaysBuilt(f *file) bool {
	if slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == "C" }) {
		return false
	}
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	if match, _ := nowhere.MatchFile("", filepath.Base(f.name)); !match {
		return false
	}
	condition, _ := buildConstraint(f)
	if condition == nil {
		return true
	}
	varies := false
	holds := condition.Eval(func(tag string) bool {
		released := version.IsValid(tag) && version.Compare(tag, oldestToolchain) <= 0
		varies = varies || !released && tag != runtimeName
		return released
	})
	return holds && !varies
}

// oldestToolchain is the first Go that can build the runtime.
const oldestToolchain = "go1.24"
