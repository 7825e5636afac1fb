package layout

import (
	"bytes"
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

	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
)

// A manifest is the go.work or go.mod that governs the build.
type manifest struct {
	path string // where go looks for it
	root string // the folder that would hold vendor
	work *modfile.WorkFile
	// mains are the main modules' go.mod files. Outside a workspace there is one, and it is the manifest.
	mains []*modfile.File
}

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
		if vendored, err = w.replaceVendored(m); err != nil {
			return err
		}
	} else if aliased {
		if err := w.pinModules(m); err != nil {
			return err
		}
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
	dir, err := w.cache.Put(entry.Key(), entry)
	w.setenv("GOWORK", filepath.Join(dir, "go.work"))
	return err
}

func (w *wirer) readManifest() (*manifest, error) {
	if name := w.Go.Env.GOWORK; name != "" && name != "off" {
		return w.readWorkspace(name)
	}
	name := w.Go.Env.GOMOD
	for _, pkg := range w.Packages { // go env does not see a go.mod that exists only in the user's overlay
		if pkg.Module != nil && pkg.Module.Main && pkg.Module.Dir != "" {
			name = filepath.Join(pkg.Module.Dir, "go.mod")
		}
	}
	if name == os.DevNull {
		return nil, nil
	}
	m := &manifest{path: name, root: filepath.Dir(name)}
	if w.ModFile != "" {
		m.path = w.Go.Abs(w.ModFile)
	}
	return m, w.readMain(m, m.path)
}

func (w *wirer) readWorkspace(name string) (*manifest, error) {
	text, err := w.Overlay.ReadFile(name)
	if err != nil {
		return nil, err
	}
	m := &manifest{path: name, root: filepath.Dir(name)}
	if m.work, err = modfile.ParseWork(name, text, nil); err != nil {
		return nil, err
	}
	for _, use := range m.work.Use {
		dir := use.Path
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(m.root, dir)
		}
		if err := w.readMain(m, filepath.Join(dir, "go.mod")); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (w *wirer) readMain(m *manifest, name string) error {
	text, err := w.Overlay.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := modfile.Parse(name, text, nil)
	m.mains = append(m.mains, file)
	return err
}

func (m *manifest) goVersion() string {
	line := (*modfile.Go)(nil)
	if m.work != nil {
		line = m.work.Go
	} else {
		line = m.mains[0].Go
	}
	if line == nil {
		return ""
	}
	return "go" + line.Version
}

func (m *manifest) isMain(module string) bool {
	return slices.ContainsFunc(m.mains, func(f *modfile.File) bool { return f.Module != nil && f.Module.Mod.Path == module })
}

// required returns a version at which some main module requires module, or "".
func (m *manifest) required(module string) string {
	for _, file := range m.mains {
		for _, require := range file.Require {
			if require.Mod.Path == module {
				return require.Mod.Version
			}
		}
	}
	return ""
}

// replace takes one version of a module from dir. That outranks a replacement of all versions.
func (m *manifest) replace(module, version, dir string) error {
	if m.work != nil {
		return m.work.AddReplace(module, version, dir, "")
	}
	return m.mains[0].AddReplace(module, version, dir, "")
}

func (m *manifest) format() []byte {
	if m.work != nil {
		m.work.Cleanup()
		return modfile.Format(m.work.Syntax)
	}
	m.mains[0].Cleanup()
	return modfile.Format(m.mains[0].Syntax)
}

// addRuntime makes ddgen's module resolve to the embedded runtime. In ddgen's own checkout it already does.
func (w *wirer) addRuntime(ctx context.Context, m *manifest, vendored []vendoredModule) error {
	if m.isMain(bundle.ModulePath) {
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
	if m.work == nil && m.required(bundle.ModulePath) == "" {
		m.mains[0].AddNewRequire(bundle.ModulePath, version, false)
	}
	return m.replace(bundle.ModulePath, version, dir)
}

// requiredCopy returns the version of ddgen's module that the user requires, if any, and what the
// build needs of it beside the runtime: its other packages, and its go.mod, which selects versions.
func (w *wirer) requiredCopy(ctx context.Context, m *manifest, vendored []vendoredModule) (version string, files cache.Files, err error) {
	var module *packages.Module
	files = cache.Files{}
	for _, pkg := range w.Packages {
		if pkg.Module == nil || pkg.Module.Path != bundle.ModulePath {
			continue
		}
		module = pkg.Module
		if bundle.Contains(pkg.Path()) || pkg.IsTestMain() || pkg.Path() == bundle.ModulePath {
			pkg = &gotool.Package{ImportPath: pkg.ImportPath, Dir: pkg.Dir, GoFiles: rootFiles(pkg)}
		}
		for _, name := range slices.Concat(pkg.GoFiles, pkg.SFiles, pkg.EmbedFiles) {
			dir := strings.TrimPrefix(strings.TrimSuffix(pkg.Path(), "_test"), bundle.ModulePath)
			if files[path.Join(".", dir, name)], err = w.Overlay.ReadFile(filepath.Join(pkg.Dir, name)); err != nil {
				return "", nil, err
			}
		}
	}
	switch {
	case module == nil && m.required(bundle.ModulePath) == "":
		return "", nil, nil
	case vendored != nil:
		for _, v := range vendored {
			if v.path == bundle.ModulePath && (module == nil || v.version == module.Version) {
				version, files["go.mod"] = v.version, v.goMod()
			}
		}
		return version, files, nil
	case module == nil:
		if module, err = w.listModule(ctx, bundle.ModulePath); err != nil {
			return "", nil, err
		}
	}
	if module.GoMod != "" {
		files["go.mod"], err = w.Overlay.ReadFile(module.GoMod)
	}
	return module.Version, files, err
}

// rootFiles keeps the file that embeds the runtime, and leaves out what is embedded.
func rootFiles(pkg *gotool.Package) []string {
	if pkg.Path() == bundle.ModulePath {
		return pkg.GoFiles
	}
	return nil
}

func (w *wirer) listModule(ctx context.Context, path string) (*packages.Module, error) {
	args := []string{"list", "-m", "-e", "-json", "-mod=readonly"}
	if w.ModFile != "" {
		args = append(args, "-modfile="+w.ModFile)
	}
	command := w.Go.Command(ctx, append(args, path)...)
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, os.Stderr
	if err := gotool.Run(ctx, command); err != nil {
		return nil, err
	}
	module := new(packages.Module)
	return module, json.Unmarshal(output.Bytes(), module)
}
