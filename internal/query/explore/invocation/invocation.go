// Package invocation keeps with a finding's run what it was built and run with, so that explore --near can do the same.
package invocation

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history/display"
)

// An Invocation is the part of a search's command line and environment that bears on its schedules.
type Invocation struct {
	Verb     cmdline.Verb        `json:"verb"`
	Words    []string            `json:"words"` // all that follows the verb, but for -C and ddgen's flags
	Flags    map[string][]string `json:"flags"`
	Settings map[string]string   `json:"settings"`
}

const fileName = "search.json"

var (
	// keptFlags are those of explore's that decide what a schedule does or shows.
	keptFlags = []string{"net", "max-delay", "timeout", "jobs", "deps", "skip", "calls", "ignore", "faults"}
	// keptSettings are the environment variables that do so. Others may hold secrets, so a run has only those that its program read.
	keptSettings = strings.Fields(`GOFLAGS GOEXPERIMENT CGO_ENABLED GOARCH GOAMD64 GOARM64 GOFIPS140 GOTOOLCHAIN GOWORK
		GODEBUG GORACE GOMAXPROCS GOGC GOMEMLIMIT GOTRACEBACK TZ`)

	// These can be taken from a run that came from elsewhere. Others may name a program to run or a file to write.
	harmlessGoFlags  = strings.Fields("asan buildvcs count failfast fullpath msan p parallel race run short skip tags timeout trimpath v")
	harmlessSettings = strings.Fields("CGO_ENABLED GOEXPERIMENT GOGC GOMAXPROCS GOMEMLIMIT GOTRACEBACK")
)

// Of returns the invocation of this process, whose arguments have been parsed into line and flags.
func Of(line *cmdline.Line, flags *pflag.FlagSet) Invocation {
	c := Invocation{Verb: line.Verb, Words: slices.Concat(line.Words(), line.Args), Flags: map[string][]string{}, Settings: map[string]string{}}
	for _, name := range keptFlags {
		flag := flags.Lookup(name)
		if flag.Changed {
			c.Flags[name] = valuesOf(flag)
		}
	}
	for _, name := range keptSettings {
		if value := os.Getenv(name); value != "" {
			c.Settings[name] = value
		}
	}
	return c
}

// A list is the value of a flag that can be repeated.
type list interface{ GetSlice() []string }

func valuesOf(flag *pflag.Flag) []string {
	if values, ok := flag.Value.(list); ok {
		return values.GetSlice()
	}
	return []string{flag.Value.String()}
}

// Save writes the invocation into the folder of a run.
func (c Invocation) Save(run string) error {
	text, err := json.MarshalIndent(c, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(run, fileName), append(text, '\n'), 0o600)
}

// Read returns the invocation that a run holds, or nil if it has none.
func Read(run string) (*Invocation, error) {
	path := filepath.Join(run, fileName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	c := new(Invocation)
	if err == nil {
		err = json.Unmarshal(text, c)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Restore gives line, flags and the environment whatever c has and they do not, and says what that was.
// Unless c is trusted, it refuses what could run a program or write a file.
func (c Invocation) Restore(line *cmdline.Line, flags *pflag.FlagSet, trusted bool) (merged *cmdline.Line, inherited cmdline.Inheritance, err error) {
	if c.Verb != line.Verb {
		return nil, inherited, fmt.Errorf("the run is of 'explore %s', and this is 'explore %s'", display.Clean(string(c.Verb)), line.Verb)
	}
	earlier, err := cmdline.Parse(c.Verb, c.Words, pflag.NewFlagSet("", pflag.ContinueOnError))
	if err != nil {
		return nil, inherited, fmt.Errorf("the run's %s: %s", fileName, display.Clean(err.Error()))
	}
	merged, inherited = line.Inherit(earlier)
	harmless := !inherited.Args && !slices.ContainsFunc(inherited.Flags, func(name string) bool { return !slices.Contains(harmlessGoFlags, name) })
	var taken []string
	settings := map[string]string{}
	for _, name := range keptSettings {
		then := c.Settings[name]
		switch now, set := os.LookupEnv(name); {
		case then == "" || now == then:
			continue
		case !set:
			settings[name] = then
		case name == "GOFLAGS": // of which the later wins
			settings[name] = strings.TrimSpace(then + " " + now)
		default:
			inherited.Replaced = append(inherited.Replaced, name+"="+then)
			continue
		}
		taken = append(taken, name+"="+then)
		harmless = harmless && slices.Contains(harmlessSettings, name)
	}
	if !trusted && !harmless {
		return nil, inherited, fmt.Errorf("the run was not made by you on this machine, and would choose these: %s; give them yourself, or add --trust",
			display.Clean(strings.Join(append(taken, inherited.Words...), " ")))
	}
	for name, value := range settings {
		if err := os.Setenv(name, value); err != nil {
			return nil, inherited, err
		}
	}
	for _, name := range keptFlags {
		values, err := restoreFlag(flags.Lookup(name), c.Flags[name])
		if err != nil {
			return nil, inherited, fmt.Errorf("the run's --%s: %s", name, display.Clean(err.Error()))
		}
		if len(values) > 0 {
			taken = append(taken, "--"+name+"="+strings.Join(values, ","))
		}
	}
	inherited.Words = append(taken, inherited.Words...)
	return merged, inherited, nil
}

// restoreFlag adds values to a list, and gives another flag its value unless the user has. It returns those that it took.
func restoreFlag(flag *pflag.Flag, values []string) (taken []string, err error) {
	_, isList := flag.Value.(list)
	for _, value := range values {
		if isList && slices.Contains(valuesOf(flag), value) || !isList && flag.Changed {
			continue
		}
		err = flag.Value.Set(value)
		if err != nil {
			return nil, err
		}
		flag.Changed, taken = true, append(taken, value)
	}
	return taken, nil
}
