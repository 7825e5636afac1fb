package layout

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
)

// aliasModuleCache makes it possible to overlay files in the module cache: a dependency, a
// downloaded toolchain's standard library, or a main module that the user has changed into.
//
// The go command allows no overlay beneath GOMODCACHE, whose modules it indexes once and for
// all. So it is given a link to the cache, and meets the code as ordinary folders at their usual
// paths. Nothing is copied or written, and stack traces and go's build cache see no difference.
func (w *wirer) aliasModuleCache() (aliased bool, err error) {
	env := w.Go.Env
	if !slices.ContainsFunc(w.Overlaid, func(dir string) bool { return gotool.Within(env.GOMODCACHE, dir) }) {
		return false, nil
	}
	dir, err := w.cache.Add(cache.Files{"target": []byte(env.GOMODCACHE)})
	if err != nil {
		return false, err
	}
	alias := filepath.Join(dir, "mod")
	if err := linkFolder(env.GOMODCACHE, alias); err != nil {
		return false, fmt.Errorf("cannot instrument code in the module cache: %w", err)
	}
	w.setenv("GOMODCACHE", alias)
	if gotool.Within(env.GOMODCACHE, env.GOROOT) { // go would find the toolchain through the link
		w.Wiring.Go.Path = filepath.Join(env.GOROOT, "bin", filepath.Base(w.Go.Path))
		// This one stays set for tests, as it does when go switches toolchains.
		w.Wiring.Go.Environ = append(w.Wiring.Go.Environ, "GOROOT="+env.GOROOT)
		w.setenv("GOTOOLCHAIN", "local")
	}
	return true, nil
}

func linkFolder(target, link string) error {
	err := os.Symlink(target, link)
	if err != nil && runtime.GOOS == "windows" { // a junction needs no privilege
		_ = exec.Command("cmd", "/c", "mklink", "/J", link, target).Run()
	}
	if _, missing := os.Lstat(link); missing == nil {
		return nil
	}
	return err
}

// pinModules keeps every dependency of the build at its usual path while the module cache is aliased.
func (w *wirer) pinModules(m *manifest) error {
	pinned := map[string]bool{}
	for _, pkg := range w.Packages {
		module := pkg.Module
		if module == nil || module.Main || pinned[module.Path] || !gotool.Within(w.Go.Env.GOMODCACHE, module.Dir) {
			continue
		}
		pinned[module.Path] = true
		// An old module has a go.mod only in the download cache.
		if module.GoMod != "" {
			w.Wiring.Overlay[filepath.Join(module.Dir, "go.mod")] = module.GoMod
		}
		if err := m.replace(module.Path, module.Version, module.Dir); err != nil {
			return err
		}
	}
	return nil
}
