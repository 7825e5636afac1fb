package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/explore"
)

// prepare checks the flags, and reads the files that they name.
func (e *exploration) prepare() (baseline *explore.Baseline, err error) {
	switch {
	case e.Runs < 0 || e.Budget < 0 || e.MaxDelay < 0:
		return nil, errors.New("--runs, --budget and --max-delay must not be negative")
	case e.Jobs < 1 || e.Timeout <= 0:
		return nil, errors.New("--jobs and --timeout must be positive")
	case e.accept && e.baseline == "":
		return nil, errors.New("--accept needs --baseline")
	}
	for _, kind := range e.ignore {
		e.Ignore = append(e.Ignore, findings.Kind(kind))
		if !slices.Contains(explore.Kinds, findings.Kind(kind)) {
			return nil, fmt.Errorf("--ignore: %q is none of %v", kind, explore.Kinds)
		}
	}
	if e.out != "" {
		e.out, err = filepath.Abs(e.out)
		if err == nil {
			err = os.MkdirAll(e.out, 0o700)
		}
		if err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	if e.baseline != "" {
		baseline, err = explore.ReadBaseline(e.baseline, e.accept)
		if err != nil {
			return nil, err
		}
		e.Accepted = baseline.Accepted
	}
	return baseline, nil
}

func (e *exploration) targets(ctx context.Context, plan *build.Plan, verb cmdline.Verb) ([]*explore.Target, error) {
	if verb == cmdline.Run {
		program, err := plan.Program(ctx)
		if err != nil {
			return nil, err
		} else if program == nil {
			return nil, errors.New("-n builds nothing to explore")
		} else if e.Near != nil && e.Near.Target != program.Package {
			return nil, fmt.Errorf("--near: the run is of %s, and this is %s", display.Clean(e.Near.Target), program.Package)
		}
		return []*explore.Target{explore.Program(*program)}, nil
	}
	programs, err := plan.TestPrograms(ctx)
	if err != nil {
		return nil, err
	}
	var targets []*explore.Target
	for _, program := range programs {
		tests, err := explore.Tests(ctx, program, e.Timeout)
		if err != nil {
			return nil, err
		}
		targets = append(targets, tests...)
	}
	if e.Near != nil {
		targets = explore.Named(targets, e.Near.Target)
		if len(targets) == 0 {
			return nil, fmt.Errorf("--near: the run is of %s, which is not among these tests", display.Clean(e.Near.Target))
		}
	}
	if len(targets) == 0 {
		return nil, errors.New("there is no test to explore")
	}
	return targets, nil
}
