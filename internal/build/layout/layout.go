// Package layout lets a build import ddgen's runtime, whatever the shape of the
// user's tree, without writing to that tree or changing any version in it.
package layout

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
)

// A Tree is the user's build as the go command sees it without ddgen.
type Tree struct {
	Go       *gotool.Go
	Overlay  gotool.Overlay // the user's own
	Mod      string         // the value of -mod
	ModFile  string         // the value of -modfile
	Packages []*gotool.Package
	// Overlaid are the folders whose files will be replaced.
	Overlaid []string
}

// Wiring is what the go command must be given for the runtime to be importable.
type Wiring struct {
	Go      *gotool.Go
	Overlay gotool.Overlay // includes the user's
	Flags   []string
	// Changed names the environment variables in which Go differs from the tree's.
	Changed []string
}

type wirer struct {
	Tree
	Wiring Wiring
	cache  *cache.Cache
	files  map[string][]byte // to overlay, by absolute path
}

// Wire works out the wiring for a tree.
func Wire(ctx context.Context, tree Tree, c *cache.Cache) (*Wiring, error) {
	changed := *tree.Go
	w := &wirer{Tree: tree, cache: c, files: map[string][]byte{}}
	w.Wiring = Wiring{Go: &changed, Overlay: maps.Clone(tree.Overlay)}

	aliased, err := w.aliasModuleCache()
	if err != nil {
		return nil, err
	}
	if tree.Go.Env.GOMOD == "" {
		err = w.wireGOPATH()
	} else {
		err = w.wireModules(ctx, aliased)
	}
	if err != nil {
		return nil, err
	}
	return &w.Wiring, c.AddOverlay(w.Wiring.Overlay, w.files)
}

func (w *wirer) setenv(name, value string) {
	w.Wiring.Go.Environ = append(slices.Clip(w.Wiring.Go.Environ), name+"="+value)
	w.Wiring.Changed = append(w.Wiring.Changed, name)
}

// extract writes the runtime, with any further files of ddgen's module, to a
// real folder, which the assembler needs. The folder lies in a GOPATH of its own.
func (w *wirer) extract(further cache.Files) (gopath, dir string, err error) {
	files, err := bundle.Module()
	if err != nil {
		return "", "", err
	}
	maps.Copy(files, further)
	entry := cache.Files{}
	for name, content := range files {
		entry["src/"+runtimepath.Module+"/"+name] = content
	}
	gopath, err = w.cache.Add(entry)
	return gopath, filepath.Join(gopath, "src", runtimepath.Module), err
}

func (w *wirer) wireGOPATH() error {
	gopath, _, err := w.extract(nil)
	w.setenv("GOPATH", strings.TrimSuffix(gopath+string(os.PathListSeparator)+w.Go.Env.GOPATH, string(os.PathListSeparator)))
	return err
}
