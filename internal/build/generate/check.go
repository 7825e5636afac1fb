package generate

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/ddgen/ddgen/internal/base/twincheck"
	"github.com/ddgen/ddgen/internal/build/generate/edit"
	"github.com/ddgen/ddgen/internal/build/generate/platform"
	"github.com/ddgen/ddgen/internal/build/twin"
)

// This file plans the check files, by which a program finds out that its twins are stale.

// A plannedFolder is a whole folder as the planned changes leave it, also if only some of its files were named.
type plannedFolder struct {
	folder
	irregular bool // a link or a folder in it has the name of a Go file
}

// planChecks gives each folder a check file for its twins, and another for those of its tests.
func (j *job) planChecks() error {
	for _, f := range j.folders {
		p, err := j.plannedFolderOf(f)
		if err != nil {
			return err
		}
		ofCode, ofTests := p.check(false), p.check(true)
		for _, s := range p.sources {
			check := ofCode
			if twincheck.IsTest(s.path) && ofTests != nil {
				check = ofTests
			}
			if check != nil && p.needsNoTwin(s) {
				check.Plain[filepath.Base(s.path)] = twincheck.Digest(s.disk)
			}
		}
		if err := cmp.Or(j.planCheck(f, twincheck.CheckFile, ofCode), j.planCheck(f, twincheck.TestCheckFile, ofTests)); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) plannedFolderOf(f *folder) (*plannedFolder, error) {
	entries, err := os.ReadDir(f.Dir)
	if err != nil {
		return nil, err
	}
	p := &plannedFolder{folder: folder{Folder: f.Folder, twins: map[string][]byte{}, calls: f.calls}}
	texts := map[string][]byte{}
	for _, entry := range entries {
		switch path := filepath.Join(f.Dir, entry.Name()); {
		case !twincheck.IsSource(entry.Name()):
		case !entry.Type().IsRegular():
			p.irregular = true
		default:
			texts[path], err = os.ReadFile(path)
			if err != nil {
				return nil, err
			}
		}
	}
	for path, change := range j.changes {
		if filepath.Dir(path) == f.Dir && twincheck.IsSource(filepath.Base(path)) {
			texts[path] = change.New
		}
	}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		switch text := texts[path]; {
		case text == nil || twin.IsCheck(path):
		case twin.Is(path, text):
			p.twins[path] = text
		default:
			p.sources = append(p.sources, &source{path: path, folder: &p.folder, disk: text})
		}
	}
	return p, nil
}

// needsNoTwin reports whether the tagged build is right to have the source as it is, or to lack it.
func (p *plannedFolder) needsNoTwin(s *source) bool {
	return p.twins[twincheck.Name(s.path)] == nil && !twincheck.Ignored(s.disk) && (!twin.Marked(s.disk) || s.hasOwnTag())
}

// check returns the check file of the tests or of the rest, as yet with no plain files, or nil if those have no twins.
// It is built only where one of those twins is, or it would make a package of a folder that is for other platforms.
func (p *plannedFolder) check(tests bool) *twin.Check {
	var clause string
	var files []*platform.File
	for _, path := range slices.Sorted(maps.Keys(p.twins)) {
		text := p.twins[path]
		if twincheck.IsTest(path) != tests || slices.Contains(platform.Tags(twin.Condition(text)), "ignore") {
			continue
		}
		name := packageName(text)
		if clause == "" || clause == name+"_test" { // the package itself is initialised before its external tests
			clause = name
		}
		if name == clause || name == clause+"_test" {
			files = append(files, platform.Read(filepath.Base(path), text))
		}
	}
	if len(files) == 0 {
		return nil
	}
	importPath := p.Module.ImportPath(p.Dir)
	return &twin.Check{
		Package: twincheck.Package{Path: importPath, Command: p.command(importPath), Tests: tests, Plain: map[string]string{}},
		Clause:  clause, Condition: platform.AnyOf(files), Embeds: p.embedPatterns(), Module: p.Module.Path,
	}
}

func packageName(text []byte) string {
	syntax, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.PackageClauseOnly)
	return syntax.Name.Name
}

func (p *plannedFolder) command(importPath string) string {
	command := "ddgen gen"
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(p.calls))) {
		command += " --calls '" + pattern + "'"
	}
	return command + " " + importPath
}

// embedPatterns returns those that take in the folder's Go files, or none if the go command would refuse to.
func (p *plannedFolder) embedPatterns() (patterns []string) {
	if line := p.Module.File.Go; line != nil && version.Compare("go"+line.Version, "go1.16") < 0 {
		return nil
	}
	paths := slices.Collect(maps.Keys(p.twins))
	for _, s := range p.sources {
		paths = append(paths, s.path)
	}
	for _, path := range paths {
		if module.CheckFilePath(filepath.Base(path)) != nil {
			return nil
		}
		patterns = append(patterns, strings.ReplaceAll(filepath.Base(path), "[", "[[]"))
	}
	if p.irregular { // one pattern for all would match what cannot be embedded
		return slices.Sorted(slices.Values(append(patterns, "0.sources*.go")))
	}
	return []string{"[^._]*.go"}
}

// planCheck plans for a check file to be as given, or to go if that is nil.
func (j *job) planCheck(f *folder, name string, check *twin.Check) error {
	path := filepath.Join(f.Dir, name)
	delete(j.changes, path)
	if check == nil {
		if old, _ := os.ReadFile(path); twin.Generated(old) {
			j.changes[path] = edit.Change{Path: path, Old: old}
		}
		return nil
	}
	if pattern := j.embeds.Pattern(f.Module, path); pattern != "" {
		return fmt.Errorf("//go:embed %s would take in %s, which ddgen has to add; narrow the pattern", pattern, j.tree.Show(path))
	}
	check.Runtime = j.runtimes[f.Module].entry()
	text, err := check.Text()
	if err != nil {
		return fmt.Errorf("%s: %w", j.tree.Show(path), err)
	}
	changes, err := j.generated(path, text)
	for _, change := range changes {
		j.changes[path] = change
	}
	return err
}
