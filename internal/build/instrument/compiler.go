package instrument

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// NeedCompiling returns the packages of which a build needs what only the compiler makes of the original:
//
//   - One that uses cgo has its types from cgo's translation.
//   - One that does not lead to package runtime may have nothing to initialise, which bears on the order of
//     initialisation and which its import of rt will hide. Such packages are few and small.
//   - Vet needs the copy of rt that the original of a twin imports.
func (s *Source) NeedCompiling() (needed []*gotool.Package) {
	leadsToRuntime := map[string]bool{"runtime": true}
	for _, pkg := range s.Packages {
		if slices.ContainsFunc(pkg.Imports, func(id string) bool { return leadsToRuntime[id] }) {
			leadsToRuntime[pkg.ImportPath] = true
		}
		mayBeIdle := !leadsToRuntime[pkg.ImportPath] && !pkg.Standard && pkg.Name != "main"
		if pkg.Compiles() && (len(pkg.CgoFiles) > 0 || mayBeIdle || isCopy(pkg.Path())) {
			needed = append(needed, pkg)
		}
	}
	return needed
}

// Compile has go compile the originals of some packages, and returns its listing of each. It changes nothing in s.
func (s *Source) Compile(ctx context.Context, wanted []*gotool.Package) ([]*gotool.Package, error) {
	// One go command cannot take files with packages, and would build the tests of all that it is given or of none.
	type command struct{ files, tests bool }
	patterns := map[command][]string{}
	for _, pkg := range wanted {
		root := cmp.Or(pkg.ForTest, pkg.Path())
		c := command{root == gotool.LooseFiles, pkg.ForTest != ""}
		switch {
		case c.files:
			patterns[c] = s.Patterns
		case strings.HasPrefix(root, "_/"): // outside GOPATH, with modules off
			patterns[c] = append(patterns[c], gotool.Lookup(s.Packages, root).Dir)
		default:
			patterns[c] = append(patterns[c], root)
		}
	}
	byID := map[string]*gotool.Package{}
	for c, patterns := range patterns {
		listed, err := s.listCompiled(ctx, patterns, c.tests)
		if err != nil && ctx.Err() == nil {
			// Go builds a package of a module that go.mod only implies, but refuses to have it named.
			listed, err = s.listCompiled(ctx, s.Patterns, slices.ContainsFunc(s.Packages, (*gotool.Package).IsTestMain))
		}
		if err != nil {
			return nil, err
		}
		var cause *gotool.PackageError
		for _, pkg := range listed {
			cause = cmp.Or(cause, pkg.Error)
			if pkg.Export == "" { // go blames only the import that is at fault
				pkg.Error = cmp.Or(pkg.Error, cause)
			}
			byID[pkg.ImportPath] = pkg
		}
	}
	compiled := make([]*gotool.Package, len(wanted))
	for i, pkg := range wanted {
		compiled[i] = byID[pkg.ImportPath]
		if compiled[i] == nil || compiled[i].Export == "" && compiled[i].Error == nil {
			return nil, fmt.Errorf("%s changed during the build; try again", pkg.Path())
		}
	}
	return compiled, nil
}

func (s *Source) listCompiled(ctx context.Context, patterns []string, tests bool) ([]*gotool.Package, error) {
	var complaints bytes.Buffer
	listed, err := s.Go.List(ctx, &complaints, slices.Concat(s.Flags, []string{"-export", "-compiled", fmt.Sprint("-test=", tests)}), patterns)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("cannot compile the original code: %s", strings.TrimSpace(complaints.String()))
	}
	return listed, err
}

// Adopt takes what [Source.Compile] has returned into the listing. The error is [ErrBroken] if a package did not compile.
func (s *Source) Adopt(compiled []*gotool.Package) (err error) {
	byID, broken := map[string]*gotool.Package{}, map[string]bool{}
	for _, pkg := range compiled {
		byID[pkg.ImportPath] = pkg
	}
	for _, pkg := range s.Packages {
		if c := byID[pkg.ImportPath]; c != nil && c.Error != nil {
			pkg.Error, err = c.Error, ErrBroken
		} else if c != nil { // cgo's translation has further imports
			pkg.Export, pkg.BuildID, pkg.CompiledGoFiles, pkg.Imports, pkg.ImportMap = c.Export, c.BuildID, c.CompiledGoFiles, c.Imports, c.ImportMap
		}
		pkg.Incomplete = pkg.Incomplete || pkg.Error != nil || slices.ContainsFunc(pkg.Imports, func(id string) bool { return broken[id] })
		broken[pkg.ImportPath] = pkg.Incomplete
	}
	return err
}

// readExportData returns the export data in a file that the compiler has written.
func readExportData(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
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
	return io.ReadAll(data)
}
