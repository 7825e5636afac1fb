package generate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/mod/modfile"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/generate/edit"
	"github.com/ddgen/ddgen/internal/build/generate/platform"
	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/twin"
	"github.com/ddgen/ddgen/internal/gotext"
)

// A runtimeCopy is the place of a copy of the runtime. The zero value stands for ddgen's own module.
type runtimeCopy struct {
	module *tree.Module
	dir    string
}

// privateCopy serves one module.
func privateCopy(m *tree.Module) runtimeCopy {
	return runtimeCopy{m, filepath.Join(m.Dir, "internal", runtimepath.CopyFolder)}
}

// sharedCopy serves a whole workspace, whose modules may import each other without a require line.
func sharedCopy(m *tree.Module) runtimeCopy {
	return runtimeCopy{m, filepath.Join(m.Dir, runtimepath.CopyFolder)}
}

// entry returns the import path of rt.
func (c runtimeCopy) entry() string {
	if c.module == nil {
		return bundle.Entry
	}
	return c.module.ImportPath(c.dir) + "/rt"
}

// permanent reports whether the copy exists and is built without the tag, for rewritten sources.
func (c runtimeCopy) permanent() bool {
	text, _ := os.ReadFile(filepath.Join(c.dir, "rt", "doc.go"))
	return twin.Generated(text) && !slices.Contains(platform.Tags(twin.Condition(text)), twin.Tag)
}

// pickRuntimes decides where each module gets rt from. With share, a workspace gets one copy for all.
func (j *job) pickRuntimes(share bool) {
	shared := slices.IndexFunc(j.tree.Modules, func(m *tree.Module) bool { return sharedCopy(m).permanent() })
	for _, m := range j.modules() {
		switch {
		case privateCopy(m).permanent():
			j.runtimes[m] = privateCopy(m)
		case shared >= 0:
			j.runtimes[m] = sharedCopy(j.tree.Modules[shared])
		case requiresDdgen(m):
			j.runtimes[m] = runtimeCopy{}
		case share && len(j.modules()) > 1:
			j.runtimes[m] = sharedCopy(j.modules()[0])
		default:
			j.runtimes[m] = privateCopy(m)
		}
	}
}

// chooseRuntimes is pickRuntimes, and tells the user if the go command has yet to fetch one.
func (j *job) chooseRuntimes(ctx context.Context, share bool) {
	j.pickRuntimes(share)
	if slices.Contains(slices.Collect(maps.Values(j.runtimes)), runtimeCopy{}) {
		listed, _ := j.tree.Go.List(ctx, io.Discard, nil, []string{bundle.Entry}) // loading reports a broken module
		if last := len(listed) - 1; last >= 0 && listed[last].Error != nil {
			j.note("go.mod requires ddgen, so the output imports %s; run 'go mod tidy', and 'go mod vendor' if you vendor, to make it available", bundle.Entry)
		}
	}
}

func requiresDdgen(m *tree.Module) bool {
	return m.Path == runtimepath.Module ||
		slices.ContainsFunc(m.File.Require, func(r *modfile.Require) bool { return r.Mod.Path == runtimepath.Module })
}

// planRuntimes plans each copy for the files of the changed tree that import it: it is built
// under the tag if only twins do, always if other files do, and else removed.
func (j *job) planRuntimes() error {
	var copies []runtimeCopy
	for _, m := range j.modules() {
		for _, c := range []runtimeCopy{privateCopy(m), j.runtimes[m]} {
			if c.module != nil && !slices.Contains(copies, c) {
				copies = append(copies, c)
			}
		}
	}
	for _, c := range copies {
		twins, others, err := j.importers(c)
		if err != nil {
			return err
		}
		var files map[string][]byte
		if others {
			files, err = bundle.Rerooted(c.module.ImportPath(c.dir), "")
		} else if twins {
			files, err = bundle.Rerooted(c.module.ImportPath(c.dir), twin.Tag)
		}
		if err != nil {
			return err
		}
		before := len(j.Runtime)
		if err := j.planCopy(c, files); err != nil {
			return err
		}
		if len(j.Runtime) > before {
			j.Copies = append(j.Copies, c.dir)
		}
		j.planManifest(c.module, twins || others)
	}
	return nil
}

// importers reports which kinds of file will import the copy's rt.
func (j *job) importers(c runtimeCopy) (twins, others bool, err error) {
	consider := func(path string, text []byte) {
		if imports(text, c.entry()) {
			isTwin := twin.Is(path, text)
			twins, others = twins || isTwin, others || !isTwin
		}
	}
	for path, change := range j.changes {
		consider(path, change.New)
	}
	modules := j.tree.Modules
	if c == privateCopy(c.module) {
		modules = []*tree.Module{c.module}
	}
	for _, m := range modules {
		err = errors.Join(err, m.Walk(func(dir string, files []fs.DirEntry) {
			for _, file := range files {
				path := filepath.Join(dir, file.Name())
				if _, changed := j.changes[path]; !changed && !bundle.InCopy(m.ImportPath(dir)) {
					text, _ := os.ReadFile(path) // what cannot be read is in no build
					consider(path, text)
				}
			}
		}))
	}
	return twins, others, err
}

func imports(text []byte, path string) bool {
	if !bytes.Contains(text, []byte(strconv.Quote(path))) {
		return false
	}
	syntax, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly)
	return gotext.Imports(syntax, path)
}

// planCopy plans for the copy to hold these files, and no others of ddgen's.
func (j *job) planCopy(c runtimeCopy, files map[string][]byte) error {
	wanted := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(c.dir, filepath.FromSlash(name))
		if pattern := j.embeds.Pattern(c.module, path); pattern != "" {
			return fmt.Errorf("//go:embed %s would take in ddgen's runtime, which goes to %s; narrow the pattern, or require %s in go.mod",
				pattern, j.tree.Show(c.dir), runtimepath.Module)
		}
		changes, err := j.generated(path, twin.Stamp(files[name]))
		if err != nil {
			return err
		}
		wanted[path], j.Runtime = true, append(j.Runtime, changes...)
	}
	if parent := filepath.Dir(c.dir); len(files) > 0 && parent != c.module.Dir && tree.HasManifest(parent) {
		return fmt.Errorf("ddgen's runtime goes to %s, which is in another module; require %s in go.mod", j.tree.Show(c.dir), runtimepath.Module)
	}
	if info, err := os.Stat(c.dir); err != nil || !info.IsDir() {
		return nil
	}
	return filepath.WalkDir(c.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || wanted[path] {
			return err
		}
		text, err := os.ReadFile(path)
		if twin.Generated(text) {
			j.Runtime = append(j.Runtime, edit.Change{Path: path, Old: text})
		}
		return err
	})
}

// planManifest gives a folder without a go.mod one for as long as it has a runtime to import.
func (j *job) planManifest(m *tree.Module, needed bool) {
	switch {
	case needed && m.Invented != nil:
		j.changes[m.Manifest()] = edit.Change{Path: m.Manifest(), New: m.Invented}
		j.note("there is no go.mod, so the output has one; build it as a package ('go run .'), not as files")
	case !needed && m.File.Go != nil && j.tree.Work == "":
		if text, _ := os.ReadFile(m.Manifest()); twin.Same(text, tree.InventedManifest(m.File.Go.Version)) {
			j.changes[m.Manifest()] = edit.Change{Path: m.Manifest(), Old: text}
		}
	}
}
