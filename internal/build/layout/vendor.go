package layout

import (
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

type vendoredModule struct {
	path, version, goVersion string
	empty                    bool // modules.txt lists no package of it
}

func (v vendoredModule) goMod() []byte {
	text := fmt.Appendf(nil, "module %s\n", modfile.AutoQuote(v.path))
	if v.goVersion != "" {
		text = fmt.Appendf(text, "\ngo %s\n", v.goVersion)
	}
	return text
}

// usesVendor follows the go command's rule for the default of -mod.
func (w *wirer) usesVendor(m *manifest) bool {
	if w.Mod != "" {
		return w.Mod == "vendor"
	}
	dir := filepath.Join(m.root, "vendor")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || version.Compare(m.goVersion(), "go1.14") < 0 {
		return false
	}
	text, _ := os.ReadFile(filepath.Join(dir, "modules.txt"))
	return strings.HasPrefix(string(text), "## workspace") == (m.work != nil)
}

// replaceVendored takes each vendored module from its folder under vendor, as a replacement.
// The runtime cannot join vendor itself, since go reads modules.txt past the overlay.
func (w *wirer) replaceVendored(m *manifest) ([]vendoredModule, error) {
	dir := filepath.Join(m.root, "vendor")
	text, err := os.ReadFile(filepath.Join(dir, "modules.txt"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	modules := parseModulesText(string(text))
	listed := map[string]bool{}
	for _, v := range modules {
		listed[v.path] = true
		if m.work == nil && m.required(v.path) == "" { // before Go 1.17, go.mod names only some modules
			m.mains[0].AddNewRequire(v.path, v.version, true)
		}
	}
	for _, file := range m.mains { // before Go 1.14, modules.txt names only those with packages
		for _, require := range file.Require {
			if !listed[require.Mod.Path] {
				modules = append(modules, vendoredModule{path: require.Mod.Path, version: require.Mod.Version})
			}
		}
	}
	for _, v := range modules {
		home := "./vendor/" + v.path // relative, as it shows in the binary even under -trimpath
		if v.empty {                 // its own place may hold packages of a module with a shorter path
			home = "./vendor/.empty/" + v.path + "/" + v.version
		}
		w.files[filepath.Join(m.root, home, "go.mod")] = v.goMod()
		if err := m.replace(v.path, v.version, home); err != nil {
			return nil, err
		}
	}
	return modules, nil
}

// parseModulesText reads the lines "# PATH VERSION ...", "## explicit; go VERSION" and "PACKAGE".
// Its result is never nil.
func parseModulesText(text string) []vendoredModule {
	modules := []vendoredModule{}
	current := false
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if strings.HasPrefix(line, "# ") {
			current = len(fields) >= 3 && semver.IsValid(fields[2])
			if current {
				modules = append(modules, vendoredModule{path: fields[1], version: fields[2], empty: true})
			}
		} else if notes, ok := strings.CutPrefix(line, "## "); ok && current {
			for note := range strings.SplitSeq(notes, ";") {
				if goVersion, ok := strings.CutPrefix(strings.TrimSpace(note), "go "); ok {
					modules[len(modules)-1].goVersion = goVersion
				}
			}
		} else if len(fields) == 1 && current {
			modules[len(modules)-1].empty = false
		}
	}
	return modules
}
