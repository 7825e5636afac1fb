package rerun

import (
	"bytes"
	"debug/buildinfo"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// Uninstrumented returns patterns for the packages that started goroutines
// unseen, and then for the modules in the binary that had no event.
func Uninstrumented(process *history.Process, binary string) (patterns []string) {
	add := func(pattern string) {
		pattern = display.Clean(pattern)
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	seen := func(prefix string) bool {
		return slices.ContainsFunc(process.Sites(), func(site *trace.Site) bool { return strings.HasPrefix(site.Package+"/", prefix+"/") })
	}
	for _, g := range process.Goroutines {
		if pkg := packageOf(g.Starter()); g.Origin == history.Adopted && !slices.Contains(beyondDeps, pkg) && !seen(pkg) {
			add(pkg)
		}
	}
	if info, err := buildinfo.ReadFile(binary); err == nil {
		for _, module := range info.Deps {
			if !strings.HasPrefix(runtimepath.Module+"/", module.Path+"/") && !seen(module.Path) {
				add(module.Path + "/...")
			}
		}
	}
	return patterns
}

// beyondDeps are packages that start goroutines and for which --deps is no remedy.
var beyondDeps = []string{"", "main", "runtime", "sync", "time", "iter", "testing", "testing/synctest"}

// ChangedVariables describes the variables of the environment that are not as they were for a recording: those whose
// names occur in binary, and the others. settings are added to ddgen's own environment.
func ChangedVariables(recorded trace.Header, binary string, settings []string) (named, others []string) {
	program, _ := os.ReadFile(binary) // if it is gone, it names nothing
	now := map[string]string{}
	for _, setting := range append(os.Environ(), settings...) {
		name, value, _ := strings.Cut(setting, "=")
		now[name] = wire.HashSetting(value)
	}
	all := maps.Clone(now)
	maps.Copy(all, recorded.Environment)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		change := display.Clean(name)
		switch then := recorded.Environment[name]; {
		case then == now[name] || slices.Contains(incidental, name) || strings.HasPrefix(name, "DDGEN_"):
			continue
		case then == "":
			change += " (was not set)"
		case now[name] == "":
			change += " (no longer set)"
		}
		if bytes.Contains(program, []byte(name)) {
			named = append(named, change)
		} else {
			others = append(others, change)
		}
	}
	return named, others
}
