package rerun

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// incidental variables differ between any two commands, or are set by ddgen or by the go command for the program that it runs.
var incidental = []string{"_", "PWD", "OLDPWD", "SHLVL", "PATH", "GODEBUG", "GOMAXPROCS", "GOCOVERDIR", "GOTMPDIR", "GORACE", "GOROOT", "GOTOOLCHAIN"}

// A Variable is one of the environment that a recorded process read, and that is not as it was.
type Variable struct {
	Name   string
	Change string // "was not set", "no longer set" or ""
	Site   trace.Site
	readAt clock.Lamport
}

func (v Variable) String() string {
	if v.Change == "" {
		return display.Clean(v.Name)
	}
	return display.Clean(v.Name) + " (" + v.Change + ")"
}

// ChangedEnvironment compares a recording's environment with ddgen's own, to which settings are added.
func ChangedEnvironment(recorded *trace.File, settings []string) []Variable {
	now := map[string]string{}
	for _, setting := range append(os.Environ(), settings...) {
		name, value, _ := strings.Cut(setting, "=")
		now[name] = wire.HashSetting(value)
	}
	hashes, changed := recordedHashes(recorded), map[string]Variable{}
	for number := range recorded.Goroutines() {
		cursor := recorded.Cursor(number)
		for r := cursor.Next(); r != nil; r = cursor.Next() {
			if r.Kind != trace.Getenv {
				continue
			}
			v := Variable{Name: string(r.Payload), Site: recorded.Site(r.Site), readAt: r.Lamport}
			switch then, known := hashes[v.Name]; {
			case !known && recorded.Version >= firstWithFacts:
				continue
			case then == now[v.Name] || slices.Contains(incidental, v.Name) || strings.HasPrefix(v.Name, "DDGEN_"):
				continue
			case then == "":
				v.Change = "was not set"
			case now[v.Name] == "":
				v.Change = "no longer set"
			}
			changed[v.Name] = v
		}
	}
	return slices.SortedFunc(maps.Values(changed), func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
}

// firstWithFacts is the format version from which a trace has the variables that were read, in place of hashes of all.
const firstWithFacts = 4

// recordedHashes returns the hash of each variable that a trace knows, or "" for one that was not set.
func recordedHashes(recorded *trace.File) map[string]string {
	if recorded.Version < firstWithFacts {
		return recorded.Header.Environment
	}
	hashes := map[string]string{}
	for name, value := range recorded.Variables() {
		hashes[name] = ""
		if value != nil {
			hashes[name] = wire.HashSetting(*value)
		}
	}
	return hashes
}
