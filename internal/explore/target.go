package explore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/launch"
	"github.com/ddgen/ddgen/internal/runtime/schedule"
)

// A Target is what one schedule runs: a program, or one test.
type Target struct {
	Name    string
	program launch.Program
	test    string // its top-level test, or "" if it is a program or several tests

	// What the search has learnt of it:
	runs      int
	cost      int           // in steps, of all its schedules
	length    int           // in events, of the longest schedule that ended by itself
	longest   time.Duration // and in real time
	settled   bool          // no further schedule would tell anything
	patient   bool          // hurrying it has led to a false failure
	slow      int           // schedules that had to be abandoned
	parallel  bool          // its test calls t.Parallel
	orderings orderings
	outcomes  []outcome // one for each set of findings
}

// An outcome is a schedule with the fingerprints of its findings.
type outcome struct {
	order        schedule.Order
	fingerprints []string
}

// Program returns the target that is a whole program.
func Program(program launch.Program) *Target { return &Target{Name: program.Package, program: program} }

// Tests returns a target for each top-level test and example that a test binary would run.
// Each runs alone, so that a failure in one does not hide another's, and schedules are short.
func Tests(ctx context.Context, program launch.Program) ([]*Target, error) {
	var top, below string
	var skipped *regexp.Regexp
	// Package testing must hold no test back, and ddgen has a timeout of its own.
	args := []string{"-test.parallel=1000000"}
	for _, arg := range program.Args {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "-test.run":
			top, below = splitPattern(value)
		case "-test.bench", "-test.fuzz", "-test.cpu", "-test.coverprofile", "-test.gocoverdir", "-test.shuffle", "-test.list":
			return nil, fmt.Errorf("explore cannot take -%s", strings.TrimPrefix(strings.Replace(name, "gocoverdir", "cover", 1), "-test."))
		case "-test.timeout", "-test.count", "-test.parallel", "-test.testlogfile":
		case "-test.skip":
			if whole, rest := splitPattern(value); rest == "" && whole != "" {
				skipped, _ = regexp.Compile(whole) // the test binary reports a faulty one
			}
			fallthrough
		default:
			args = append(args, strings.Replace(arg, "-test.v=test2json", "-test.v=true", 1))
		}
	}
	program.Args = args
	names, err := list(ctx, program, top)
	var targets []*Target
	for _, name := range names {
		if !strings.HasPrefix(name, "Benchmark") && (skipped == nil || !skipped.MatchString(name)) {
			targets = append(targets, &Target{Name: program.Package + "." + name, test: name, program: running(program, name, below)})
		}
	}
	return targets, err
}

func running(program launch.Program, names, below string) launch.Program {
	program.Args = slices.Concat([]string{"-test.run=^(" + names + ")$" + below}, program.Args)
	return program
}

// together returns a target that runs the parallel tests of like's package side by side, or nil if there are not several.
func together(like *Target, targets []*Target) *Target {
	var names []string
	for _, t := range targets {
		if t.parallel && t.program.Path == like.program.Path && t.slow == 0 {
			names = append(names, t.test)
		}
	}
	if len(names) < 2 {
		return nil
	}
	program := like.program
	_, below, _ := strings.Cut(program.Args[0], ")$")
	program.Args = program.Args[1:]
	all := strings.Join(names, "|")
	return &Target{Name: program.Package + "." + all, program: running(program, all, below)}
}

// Named returns the target of that name: one of targets, or several of them together.
func Named(targets []*Target, name string) []*Target {
	var parts []*Target
	for _, t := range targets {
		names, within := strings.CutPrefix(name, t.program.Package+".")
		if t.parallel = within && slices.Contains(strings.Split(names, "|"), t.test); t.parallel {
			parts = append(parts, t)
		}
	}
	if len(parts) > 1 {
		return []*Target{together(parts[0], parts)}
	}
	return parts
}

// splitPattern cuts a pattern of -run at its first slash that is outside brackets, which stays with the rest.
func splitPattern(pattern string) (top, below string) {
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case '\\':
			i++
		case '/':
			if depth == 0 {
				return pattern[:i], pattern[i:]
			}
		}
	}
	return pattern, ""
}

var testName = regexp.MustCompile(`(?m)^(Test|Example|Fuzz|Benchmark)[\pL\pN_]*$`)

func list(ctx context.Context, program launch.Program, pattern string) ([]string, error) {
	args := slices.Concat(program.Exec, []string{program.Path, "-test.list=(?:" + pattern + ")"}, program.Args)
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Env = program.Dir, append(slices.Clip(program.Env), "DDGEN_OUT="+os.DevNull, quickRaceExit(program.Env))
	output, err := command.Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)+string(output)))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the tests of %s: %w", program.Package, err)
	}
	return testName.FindAllString(string(output), -1), nil
}

// quickRaceExit keeps a binary built with -race from sleeping for a second when it exits.
func quickRaceExit(env []string) string {
	options := ""
	for _, setting := range env {
		if value, ok := strings.CutPrefix(setting, "GORACE="); ok {
			options = value
		}
	}
	return "GORACE=" + options + " atexit_sleep_ms=0 log_path=stderr"
}
