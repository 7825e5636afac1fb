package layout

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/cache"
)

func (w *wirer) wireModules(ctx context.Context, aliased bool) error {
	// The listing has made whatever changes -mod=mod asked for.
	w.Wiring.Flags = []string{"-mod=readonly"}
	m, err := w.readManifest()
	if err != nil {
		return err
	}
	if m == nil {
		return w.wireLoneFiles()
	}
	var vendored []vendoredModule
	if w.usesVendor(m) {
		vendored, err = w.replaceVendored(m)
	} else if aliased {
		err = w.pinModules(m)
	}
	if err != nil {
		return err
	}
	if err := w.addRuntime(ctx, m, vendored); err != nil {
		return err
	}
	w.files[m.path] = m.format()
	return nil
}

// wireLoneFiles serves a folder with no go.mod. A workspace of just the runtime leaves the
// language version and GODEBUG at the toolchain's, and unlike a go.mod works in any folder.
func (w *wirer) wireLoneFiles() error {
	_, runtime, err := w.extract(nil)
	if err != nil {
		return err
	}
	entry := cache.Files{"go.work": fmt.Appendf(nil, "go %s\n\nuse %s\n",
		strings.TrimPrefix(w.Go.Language(), "go"), modfile.AutoQuote(runtime))}
	dir, err := w.cache.Add(entry)
	w.setenv("GOWORK", filepath.Join(dir, "go.work"))
	return err
}

// addRuntime makes ddgen's module resolve to the embedded runtime. In ddgen's own checkout it already does.
func (w *wirer) addRuntime(ctx context.Context, m *manifest, vendored []vendoredModule) error {
	if m.isMain(runtimepath.Module) {
		return nil
	}
	version, further, err := w.requiredCopy(ctx, m, vendored)
	if err != nil {
		return err
	}
	_, dir, err := w.extract(further)
	switch {
	case err != nil:
		return err
	case m.work != nil && version == "":
		m.work.AddNewUse(dir, "")
		return nil
	case version == "":
		version = "v0.0.0"
	}
	if m.work == nil && m.required(runtimepath.Module) == "" {
		m.mains[0].AddNewRequire(runtimepath.Module, version, false)
	}
	return m.replace(runtimepath.Module, version, dir)
}

// requiredCopy returns the version of ddgen's module that the user requires, if any, and what the
// build needs of it beside the runtime: its other packages, and its go.mod, which selects versions.
func (w *wirer) requiredCopy(ctx context.Context, m *manifest, vendored []vendoredModule) (version string, files cache.Files, err error) {
	var module *packages.Module
	files = cache.Files{}
	for _, pkg := range w.Packages {
		if pkg.Module == nil || pkg.Module.Path != runtimepath.Module {
			continue
		}
		module = pkg.Module
		if bundle.Contains(pkg.Path()) || pkg.IsTestMain() {
			continue
		}
		names := slices.Concat(pkg.GoFiles, pkg.SFiles)
		if pkg.Path() != runtimepath.Module { // which embeds the runtime
			names = append(names, pkg.EmbedFiles...)
		}
		for _, name := range names {
			dir := strings.TrimPrefix(strings.TrimSuffix(pkg.Path(), "_test"), runtimepath.Module)
			files[path.Join(".", dir, name)], err = w.Overlay.ReadFile(filepath.Join(pkg.Dir, name))
			if err != nil {
				return "", nil, err
			}
		}
	}
	switch {
	case module == nil && m.required(runtimepath.Module) == "":
		return "", nil, nil
	case vendored != nil:
		for _, v := range vendored {
			if v.path == runtimepath.Module && (module == nil || v.version == module.Version) {
				version, files["go.mod"] = v.version, v.goMod()
			}
		}
		return version, files, nil
	case module == nil:
		module, err = w.listModule(ctx, runtimepath.Module)
		if err != nil {
			return "", nil, err
		}
	}
	if module.GoMod != "" {
		files["go.mod"], err = w.Overlay.ReadFile(module.GoMod)
	}
	return module.Version, files, err
}

func (w *wirer) listModule(ctx context.Context, path string) (*packages.Module, error) {
	args := []string{"list", "-m", "-e", "-json", "-mod=readonly"}
	if w.ModFile != "" {
		args = append(args, "-modfile="+w.ModFile)
	}
	output, err := w.Go.Output(ctx, os.Stderr, append(args, path)...)
	if err != nil {
		return nil, err
	}
	module := new(packages.Module)
	return module, json.Unmarshal(output, module)
}
