package rerun

import (
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/wire"
)

// causes lists what may have made a replay fail, those with evidence first.
func (a *attempt) causes() (causes []string) {
	if a.Binary != "" {
		causes = append(causes, "the edited build: it must do the same operations, in the same order within each function")
	}
	if changed := a.changedVariables(); len(changed) > 0 {
		causes = append(causes, "a changed environment variable: "+few(changed, ", "))
	}
	if packages := Uninstrumented(a.process, a.binary); len(packages) > 0 {
		causes = append(causes, "an uninstrumented package: record with --deps "+strings.Join(packages[:min(len(packages), maxListed)], ","))
	}
	causes = append(causes, "file or network input, which is not recorded")
	if !a.header.Race {
		return append(causes, "a data race: record with -race to look for one")
	}
	return append(causes, "a data race, if the recording reported one")
}

const maxListed = 6

func few(names []string, separator string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], separator), len(names)-maxListed)
	}
	return strings.Join(names, separator)
}

// incidental variables differ between any two commands, or are set by ddgen or the go command.
var incidental = []string{"_", "PWD", "OLDPWD", "SHLVL", "PATH", "GODEBUG", "GOMAXPROCS", "GOCOVERDIR"}

func (a *attempt) changedVariables() (changed []string) {
	now := map[string]string{}
	for _, setting := range os.Environ() {
		name, value, _ := strings.Cut(setting, "=")
		now[name] = wire.HashSetting(value)
	}
	all := maps.Clone(now)
	maps.Copy(all, a.header.Environment)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch then := a.header.Environment[name]; {
		case then == now[name] || slices.Contains(incidental, name) || strings.HasPrefix(name, "DDGEN_"):
		case then == "":
			changed = append(changed, display.Clean(name)+" (was not set)")
		case now[name] == "":
			changed = append(changed, display.Clean(name)+" (no longer set)")
		default:
			changed = append(changed, display.Clean(name))
		}
	}
	return changed
}

// Uninstrumented returns patterns for the packages that started goroutines
// unseen, and then for the modules in the binary that had no event.
func Uninstrumented(process *history.Process, binary string) (patterns []string) {
	add := func(pattern string) {
		if pattern = display.Clean(pattern); !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	seen := func(prefix string) bool {
		for _, site := range process.Sites() {
			if site.Package == prefix || strings.HasPrefix(site.Package, prefix+"/") {
				return true
			}
		}
		return false
	}
	for _, g := range process.Goroutines {
		if pkg := packageOf(g.Starter()); g.Origin == history.Adopted && !slices.Contains(beyondDeps, pkg) && !seen(pkg) {
			add(pkg)
		}
	}
	if info, err := buildinfo.ReadFile(binary); err == nil {
		for _, module := range info.Deps {
			if !strings.HasPrefix(bundle.Entry, module.Path+"/") && !seen(module.Path) {
				add(module.Path + "/...")
			}
		}
	}
	return patterns
}

// beyondDeps are packages that start goroutines and for which --deps is no remedy.
var beyondDeps = []string{"", "main", "runtime", "sync", "time", "iter", "testing", "testing/synctest"}

// packageOf returns the import path in a function's name as a stack trace has it.
func packageOf(function string) string {
	folder := function[:strings.LastIndex(function, "/")+1]
	name, _, _ := strings.Cut(function[len(folder):], ".")
	return folder + strings.ReplaceAll(name, "%2e", ".")
}
