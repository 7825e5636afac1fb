// Package tree finds the user's own modules and the source files that patterns name in them.
//
// It reads the folders itself, because the go command leaves out of a wildcard
// the packages that have no file for the current platform.
package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/twin"
)

// A Tree is a module or a workspace.
type Tree struct {
	Go       *gotool.Go        // with GOFLAGS that neither choose files nor let go.mod change
	Root     string            // the folder of go.work, or else of go.mod
	Work     string            // the path of go.work, or ""
	WorkFile *modfile.WorkFile // or nil
	Modules  []*Module
}

// A Module is a main module.
type Module struct {
	Path, Dir string
	File      *modfile.File
	// Invented is the go.mod that stands in where there is none.
	Invented []byte
}

// Manifest returns the path of the module's go.mod.
func (m *Module) Manifest() string { return filepath.Join(m.Dir, "go.mod") }

// ImportPath returns the import path of one of the module's folders.
func (m *Module) ImportPath(dir string) string {
	relative, _ := filepath.Rel(m.Dir, dir) // both are absolute
	return path.Join(m.Path, filepath.ToSlash(relative))
}

// Open finds the tree that the current folder is in.
func Open(ctx context.Context) (*Tree, error) {
	g, err := gotool.Find(ctx, "")
	if err != nil {
		return nil, err
	}
	if g.Env.GOMOD == "" {
		return nil, errors.New("generated code needs a module, and GO111MODULE turns modules off; set GO111MODULE=on, or use 'ddgen run'")
	}
	t := &Tree{Go: g}
	if err := t.cleanFlags(); err != nil {
		return nil, err
	}
	switch {
	case g.Env.GOWORK != "" && g.Env.GOWORK != "off":
		t.Work, t.Root = g.Env.GOWORK, filepath.Dir(g.Env.GOWORK)
		work, files, err := gotool.Overlay{}.ReadWorkspace(t.Work)
		t.WorkFile = work
		return t, cmp.Or(err, t.addModules(files...))
	case g.Env.GOMOD != os.DevNull:
		t.Root = filepath.Dir(g.Env.GOMOD)
		file, err := gotool.Overlay{}.ReadModule(g.Env.GOMOD)
		if err != nil {
			return nil, err
		}
		return t, t.addModules(file)
	}
	// Files outside a module have the toolchain's language version.
	t.Root = g.Dir
	m := &Module{Path: "program", Dir: g.Dir, File: new(modfile.File)}
	m.Invented = InventedManifest(strings.TrimPrefix(g.Language(), "go"))
	t.Modules = []*Module{m}
	return t, nil
}

// InventedManifest returns the go.mod for a folder that has none.
func InventedManifest(goVersion string) []byte {
	return twin.Stamp(fmt.Appendf(nil, "module program\n\ngo %s\n", goVersion))
}

func (t *Tree) cleanFlags() error {
	words, err := cmdline.Split(t.Go.Env.GOFLAGS)
	if err != nil {
		return fmt.Errorf("GOFLAGS: %w", err)
	}
	kept := "-buildvcs=false"
	for _, word := range words {
		switch name, value, _ := strings.Cut(strings.TrimLeft(word, "-"), "="); {
		case name == "mod" && value == "mod":
			kept += " -mod=readonly"
		case name == "mod" || name == "modfile" || name == "modcacherw":
			kept += ` "` + word + `"`
		}
	}
	t.Go.Environ = append(t.Go.Environ, "GOFLAGS="+kept)
	return nil
}

func (t *Tree) addModules(files ...*modfile.File) error {
	for _, file := range files {
		if file.Module == nil {
			return fmt.Errorf("%s has no module line", t.Show(file.Syntax.Name))
		}
		t.Modules = append(t.Modules, &Module{Path: file.Module.Mod.Path, Dir: filepath.Dir(file.Syntax.Name), File: file})
	}
	return nil
}

// Show returns a path as messages spell it: relative to the current folder.
func (t *Tree) Show(path string) string {
	if relative, err := filepath.Rel(t.Go.Dir, path); err == nil {
		return relative
	}
	return path
}

// Walk calls visit with each folder of the module and the Go files in it. It leaves
// out vendor and hidden folders, and those that cannot be read, as the go command does.
func (m *Module) Walk(visit func(dir string, files []fs.DirEntry)) error {
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		if dir != m.Dir && HasManifest(dir) {
			return nil
		}
		visit(dir, goFiles(entries))
		for _, entry := range entries {
			if entry.IsDir() && entry.Name() != "vendor" && !strings.HasPrefix(entry.Name(), ".") {
				if err := walk(filepath.Join(dir, entry.Name())); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return walk(m.Dir)
}

// HasManifest reports whether dir is the root of a module.
func HasManifest(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil && !info.IsDir()
}

func goFiles(entries []fs.DirEntry) []fs.DirEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry fs.DirEntry) bool {
		return entry.IsDir() || !strings.HasSuffix(entry.Name(), ".go") || hidden(entry.Name())
	})
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// Physical returns path without symbolic links, if it exists.
func Physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
