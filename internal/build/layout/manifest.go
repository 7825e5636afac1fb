package layout

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// A manifest is the go.work or go.mod that governs the build.
type manifest struct {
	path string // where go looks for it
	root string // the folder that would hold vendor
	work *modfile.WorkFile
	// mains are the main modules' go.mod files. Outside a workspace there is one, and it is the manifest.
	mains []*modfile.File
}

// readManifest returns nil outside any module.
func (w *wirer) readManifest() (*manifest, error) {
	if name := w.Go.Env.GOWORK; name != "" && name != "off" {
		work, mains, err := w.Overlay.ReadWorkspace(name)
		return &manifest{path: name, root: filepath.Dir(name), work: work, mains: mains}, err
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
	file, err := w.Overlay.ReadModule(m.path)
	m.mains = []*modfile.File{file}
	return m, err
}

func (m *manifest) goVersion() string {
	switch {
	case m.work != nil && m.work.Go != nil:
		return "go" + m.work.Go.Version
	case m.work == nil && m.mains[0].Go != nil:
		return "go" + m.mains[0].Go.Version
	}
	return ""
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
