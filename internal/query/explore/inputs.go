package explore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// RunsIn returns a value for [Options.NewRun] that keeps runs in the folder out, or in the store if that is "".
// It never reuses a folder, so that an earlier search's run is not lost.
func RunsIn(out string) (func(name string) (string, error), error) {
	if out == "" {
		return func(string) (string, error) { return launch.Store().NewRun() }, nil
	}
	out, err := filepath.Abs(out)
	if err == nil {
		err = os.MkdirAll(out, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	return func(name string) (string, error) {
		dir := filepath.Join(out, name)
		for count := 2; ; count++ {
			if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
				return dir, err
			}
			dir = filepath.Join(out, fmt.Sprint(name, "-", count))
		}
	}, nil
}

// Targets builds a plan and returns what to search: its program, or each of its tests.
// With options.Near, that is only the target of that run.
func Targets(ctx context.Context, plan *build.Plan, verb cmdline.Verb, options Options) ([]*Target, error) {
	if verb == cmdline.Run {
		program, err := plan.Program(ctx)
		if err != nil {
			return nil, err
		} else if program == nil {
			return nil, errors.New("-n builds nothing to explore")
		} else if options.Near != nil && options.Near.Target != program.Package {
			return nil, fmt.Errorf("--near: the run is of %s, and this is %s", display.Clean(options.Near.Target), program.Package)
		}
		return []*Target{programTarget(*program)}, nil
	}
	programs, err := plan.TestPrograms(ctx)
	if err != nil {
		return nil, err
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
