package explore

import (
	"debug/buildinfo"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// leftOut returns patterns for what a narrowed build has kept out of a search: the
// packages that started goroutines unseen, and then the modules in the binary that had no event.
func leftOut(process *history.Process, binary string) (patterns []string) {
	if narrowed := process.Trace.Header.Narrowed; !strings.Contains(narrowed, "--deps") && !strings.Contains(narrowed, "--skip") {
		return nil
	}
	add := func(pattern string) {
		pattern = display.Clean(pattern)
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	seen := func(prefix string) bool {
		return process.ReachedRewritten(func(importPath string) bool { return strings.HasPrefix(importPath+"/", prefix+"/") })
	}
	for _, g := range process.Goroutines {
		if pkg, _, _ := stacks.SplitFunction(g.Starter()); g.Origin == history.Adopted && !slices.Contains(neverRewritten, pkg) && !seen(pkg) {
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

// neverRewritten has the packages that start goroutines and that no build instruments.
var neverRewritten = []string{"", "main", "runtime", "sync", "context", "net", "time", "iter", "testing", "testing/synctest"}
