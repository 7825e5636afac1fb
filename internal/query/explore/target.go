package explore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// A Target is what one schedule runs: a program, or one test.
type Target struct {
	Name      string
	program   launch.Program
	test      string // its top-level test, or "" if it is a program or several tests
	pattern   string // for -run; "" for a program
	isSubtest bool   // it is one of those of its test
	racePath  string // of its build with the race detector, or "" if it has none beside its own

	// The rest is what the search has learnt of it.
	runs      int             // schedules that were run
	passes    int             // those of them in which nothing failed
	slow      int             // those that were abandoned at great cost
	rests     int             // passes after whose end the goroutines had time to settle
	loops     map[string]int  // by go statement: in how many of those a goroutine went on for ever
	first     *trial          // its first schedule
	packages  map[string]bool // with recorded operations
	cost      int             // in steps, of all its schedules
	length    int             // in events, of the longest schedule that ended by itself
	transfers int             // the most dials, writes and reads that a schedule has had
	briefs    briefs
	longest   time.Duration // in real time, of the slowest such schedule
	reached   time.Duration // in virtual time, by the longest pass, to within a factor of two
	skips     time.Duration // how much time may be skipped for its polling loops: as much as in a pass

	settled   bool // no further schedule would tell anything
	endless   bool // it is known not to end under some schedules
	race      bool // some schedule has run under the race detector
	parallel  bool // its test calls t.Parallel
	fixedPort bool // it listens at a port of its own choosing

	// Each of these turns off a short cut of the scheduler's that has led to a false failure.
	patient     bool // time is not skipped while uninstrumented code may be at work
	thorough    bool // a loop must go on far longer before it is taken to be endless
	realTime    bool // the program reads the real clock
	realSockets bool // the connections within the program are the system's

	orderings orderings
	outcomes  []outcome // one for each set of findings
}

// environment returns the target's settings. replayed says that the run is to be kept.
func (t *Target) environment(replayed bool) []string {
	settings := slices.Clip(t.program.Env)
	if !replayed || t.race || t.racePath != "" {
		settings = append(settings, quickRaceExit(settings))
	}
	return settings
}

// An outcome is a schedule with the fingerprints of its findings.
type outcome struct {
	config       schedule.Config
	fingerprints []string
	fails        bool
}

// Targets builds a plan and returns what to search: its program, or each of its tests.
// With options.Near, that is only the target of that run.
func Targets(ctx context.Context, plan *build.Plan, verb cmdline.Verb, options Options) ([]*Target, error) {
	programs, err := programsOf(ctx, plan, verb)
	if err != nil {
		return nil, err
	}
	if verb == cmdline.Run {
		program := programs[0]
		if options.Near != nil && options.Near.Target != program.Package {
			return nil, fmt.Errorf("--near: the run is of %s, and this is %s", display.Clean(options.Near.Target), program.Package)
		}
		return []*Target{{Name: program.Package, program: program}}, nil
	}
	var targets []*Target
	for _, program := range programs {
		tests, err := testTargets(ctx, program, options.Timeout)
		if err != nil {
			return nil, err
		}
		targets = append(targets, tests...)
	}
	if options.Near != nil {
		targets = targetNamed(targets, options.Near.Target)
		if len(targets) == 0 {
			return nil, fmt.Errorf("--near: the run is of %s, which is not among these tests", display.Clean(options.Near.Target))
		}
	}
	if len(targets) == 0 {
		return nil, errors.New("there is no test to explore")
	}
	return targets, nil
}

func programsOf(ctx context.Context, plan *build.Plan, verb cmdline.Verb) ([]launch.Program, error) {
	if verb != cmdline.Run {
		return plan.TestPrograms(ctx)
	}
	program, err := plan.Program(ctx)
	if err != nil {
		return nil, err
	} else if program == nil {
		return nil, errors.New("-n builds nothing to explore")
	}
	return []launch.Program{*program}, nil
}

// testTargets returns a target for each top-level test and example that a test binary would run.
// Each runs alone, so that a failure in one does not hide another's, and schedules are short.
// The binary gets timeout to list them.
func testTargets(ctx context.Context, program launch.Program, timeout time.Duration) ([]*Target, error) {
	var run, skip string
	// Package testing must hold no test back, and ddgen has a timeout of its own.
	args := []string{"-test.parallel=1000000"}
	for i, arg := range program.Args {
		if arg == "--" { // the rest is the test's own
			args = append(args, program.Args[i:]...)
			break
		}
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "-test.run":
			run = value
		case "-test.bench", "-test.fuzz", "-test.cpu", "-test.coverprofile", "-test.gocoverdir", "-test.shuffle", "-test.list":
			flag := strings.TrimPrefix(strings.Replace(name, "gocoverdir", "cover", 1), "-test.")
			return nil, fmt.Errorf("explore cannot take -%s, since it runs each test alone, many times; leave it out", flag)
		case "-test.timeout", "-test.count", "-test.parallel", "-test.testlogfile":
		case "-test.skip":
			skip = value
			fallthrough
		default:
			args = append(args, strings.Replace(arg, "-test.v=test2json", "-test.v=true", 1))
		}
	}
	program.Args = args
	runs, err := parsePattern(run)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	skips, err := parsePattern(skip)
	if err != nil {
		return nil, fmt.Errorf("-skip: %w", err)
	}
	names, err := listTests(ctx, program, timeout)
	var targets []*Target
	for _, name := range names {
		if own := runs.only(name); own != "" && (skip == "" || !skips.covers(name)) {
			targets = append(targets, &Target{Name: program.Package + "." + name, test: name, pattern: own, program: program})
		}
	}
	return targets, err
}

// together returns a target that runs the parallel tests of like's package side by side, or nil if there are not several.
func together(like *Target, targets []*Target) *Target {
	var names, patterns []string
	all := &Target{program: like.program, racePath: like.racePath}
	for _, t := range targets {
		if t.parallel && !t.isSubtest && t.program.Path == like.program.Path && t.slow == 0 {
			names, patterns = append(names, t.test), append(patterns, t.pattern)
			all.realTime, all.realSockets = all.realTime || t.realTime, all.realSockets || t.realSockets
		}
	}
	if len(names) < 2 {
		return nil
	}
	all.Name, all.pattern = like.program.Package+"."+strings.Join(names, "|"), strings.Join(patterns, "|")
	return all
}

// targetNamed returns the target of that name: one of targets, or several of them together.
func targetNamed(targets []*Target, name string) []*Target {
	var parts []*Target
	for _, t := range targets {
		if below, within := strings.CutPrefix(name, t.Name+"/"); within {
			return []*Target{t.subtest(below)}
		}
		names, within := strings.CutPrefix(name, t.program.Package+".")
		t.parallel = within && slices.Contains(strings.Split(names, "|"), t.test)
		if t.parallel {
			parts = append(parts, t)
		}
	}
	if len(parts) > 1 {
		return []*Target{together(parts[0], parts)}
	}
	return parts
}

var testName = regexp.MustCompile(`(?m)^(Test|Example|Fuzz)[\pL\pN_]*$`)

func listTests(ctx context.Context, program launch.Program, timeout time.Duration) ([]string, error) {
	var output, complaints bytes.Buffer
	task := &launch.Task{Program: program, Job: job.Job{Out: os.DevNull}, Streams: launch.Streams{Out: &output, Err: &complaints}}
	task.Args, task.Env = slices.Concat([]string{"-test.list=."}, program.Args), append(slices.Clip(program.Env), quickRaceExit(program.Env))
	exit, stopped, err := supervise(ctx, task, timeout)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case stopped:
		err = fmt.Errorf("its init functions and TestMain had not ended after %v; --timeout allows them longer", timeout)
	case exit.Status != 0:
		err = fmt.Errorf("exit status %d: %s", exit.Status, strings.TrimSpace(complaints.String()+output.String()))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the tests of %s: %w", program.Package, err)
	}
	return testName.FindAllString(output.String(), -1), nil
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
