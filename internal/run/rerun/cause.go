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

// causes lists what may have made a replay fail, those with evidence first.
func (a *Attempt) causes() []string {
	var evident, possible []string
	note := func(evidence bool, cause string) {
		if evidence {
			evident = append(evident, cause)
		} else {
			possible = append(possible, cause)
		}
	}
	reading := a.stuckIn("os.(*File).Read", "os.(*File).read")
	if a.starved && len(a.stuck) > 0 {
		note(reading || a.stuckIn("os/exec."), "a read of the standard input by uninstrumented code, which is not recorded: give the input again with --stdin FILE")
	}
	if a.options.Binary != "" {
		note(true, "the edited build: it must do the same operations, in the same order within each function")
	}
	if named, others := ChangedVariables(a.header, a.Task.Path, a.options.Env); len(named) > 0 {
		note(true, "a changed environment variable: "+display.List(named, maxListed))
	} else if len(others) > 0 {
		note(false, "a changed environment variable, though the program does not name it: "+display.List(others, maxListed))
	}
	if a.awaitsOutsider {
		note(true, "a signal or another event from outside, which is not recorded: make it happen again during the replay")
	}
	const raceStatus = 66
	raced := a.header.Race && a.process.Trace.Exit != nil && a.process.Trace.Exit.Status == raceStatus
	if raced {
		note(true, "a data race: the recording reported one")
	}
	if packages, evidence := a.suspectPackages(); len(packages) > 0 {
		note(evidence, "an uninstrumented package: record with --deps "+strings.Join(packages[:min(len(packages), maxListed)], ","))
	}
	note(reading && !a.starved || a.stuckIn("net.", "net/"), "file or network input, which is not recorded")
	if !a.header.Race {
		note(false, "a data race: record with -race to look for one")
	} else if !raced {
		note(false, "a data race, if the recording reported one")
	}
	return append(evident, possible...)
}

// suspectPackages puts first the packages in which a stalled goroutine is, and reports whether there are any.
func (a *Attempt) suspectPackages() (patterns []string, evidence bool) {
	for _, c := range a.stuck {
		// Of the standard library, only what started goroutines is worth naming.
		pkg := packageOf(c.callee)
		if host, _, _ := strings.Cut(pkg, "/"); strings.Contains(host, ".") && !slices.Contains(patterns, pkg) {
			patterns = append(patterns, pkg)
		}
	}
	evidence = len(patterns) > 0
	for _, pattern := range Uninstrumented(a.process, a.Task.Path) {
		if !slices.Contains(patterns, pattern) && !slices.Contains(patterns, strings.TrimSuffix(pattern, "/...")) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns, evidence
}

const maxListed = 6

// incidental variables differ between any two commands, or are set by ddgen or the go command.
var incidental = []string{"_", "PWD", "OLDPWD", "SHLVL", "PATH", "GODEBUG", "GOMAXPROCS", "GOCOVERDIR"}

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

// packageOf returns the import path in a function's name as a stack trace has it.
func packageOf(function string) string {
	folder := function[:strings.LastIndex(function, "/")+1]
	name, _, _ := strings.Cut(function[len(folder):], ".")
	return folder + strings.ReplaceAll(name, "%2e", ".")
}
