package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/explore"
)

// exploration holds the flags of explore.
type exploration struct {
	explore.Options
	build               *build.Options
	flags               *pflag.FlagSet
	out, baseline, near string
	ignore              []string
	asJSON, accept      bool
}

func newExploreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explore [flags] run|test [go flags] PACKAGES [ARGS]",
		Short: "Search the schedules of a program or its tests for failures",
		Long: `Explore runs a program, or each of its tests, again and again under schedules of its own
choosing, in virtual time. It reports each distinct deadlock, leak, panic, failure, spin,
hang and (with -race) data race once, with a run that 'ddgen replay' repeats.

With neither --runs nor --budget it runs 1,000 schedules, or 100 for each test, for at most a minute.
The exit status is 1 if it finds something.`,
		Example:               "  ddgen explore test ./pkg\n  ddgen explore --budget 5m --baseline known.txt test -race ./...\n  ddgen explore --runs 5000 run ./cmd/server",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
	}
	e := &exploration{build: addBuildFlags(command), flags: command.Flags()}
	e.build.Stdout = os.Stderr
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.IntVar(&e.Runs, "runs", 0, "run at most `N` schedules")
	flags.DurationVar(&e.Budget, "budget", 0, "search for at most this `DURATION`, and then shrink what was found")
	flags.Uint64Var(&e.Seed, "seed", 1, "choose schedules by the seed `N`; the same seed gives the same ones")
	flags.IntVar(&e.Jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` schedules at a time")
	flags.Lookup("jobs").DefValue = "one for each core"
	flags.DurationVar(&e.MaxDelay, "max-delay", 500*time.Millisecond, "let timers get ahead of running code by at most this `DURATION` in one schedule")
	flags.DurationVar(&e.Timeout, "timeout", 20*time.Second, "give a schedule up after this `DURATION` of real time")
	flags.BoolVar(&e.StopEarly, "stop-early", false, "stop searching once something is found")
	flags.StringSliceVar(&e.ignore, "ignore", nil, "do not report findings of these `KINDS`, such as leak")
	flags.StringVar(&e.out, "out", "", "keep the findings' runs in `DIR` and not in the store")
	flags.StringVar(&e.baseline, "baseline", "", "do not report the findings that `FILE` lists")
	flags.BoolVar(&e.accept, "accept", false, "add what is found to --baseline, and exit with 0")
	flags.StringVar(&e.near, "near", "", "search around the schedule of a finding's `RUN`, with that run's flags, to try a fix")
	addTrustFlag(command)
	flags.BoolVar(&e.asJSON, "json", false, "print one JSON object")
	command.RunE = runWithLine(parseExplore, func(ctx context.Context, line *cmdline.Line) error {
		return e.run(ctx, line, command.OutOrStdout())
	})
	return command
}

func parseExplore(flags *pflag.FlagSet, args []string) (*cmdline.Line, error) {
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if help, _ := flags.GetBool("help"); help {
		return nil, pflag.ErrHelp
	}
	if verb := cmdline.Verb(flags.Arg(0)); verb == cmdline.Run || verb == cmdline.Test {
		return cmdline.Parse(verb, flags.Args()[1:], flags)
	}
	return nil, errors.New("say what to explore: 'run PACKAGE' or 'test PACKAGES'")
}

func (e *exploration) run(ctx context.Context, line *cmdline.Line, stdout io.Writer) error {
	if e.near != "" {
		var err error
		line, err = e.openNear(line)
		if err != nil {
			return fmt.Errorf("--near: %w", err)
		}
		defer e.Near.Run.Close()
	}
	baseline, err := e.prepare()
	if err != nil {
		return err
	}
	plan, err := build.Prepare(ctx, line, *e.build)
	if err != nil {
		return builtNothing(err)
	}
	defer plan.Close()
	targets, err := e.targets(ctx, plan, line.Verb)
	if err != nil {
		return builtNothing(err)
	}
	if e.Runs == 0 && e.Budget == 0 {
		e.Runs, e.Budget = max(1000, 100*len(targets)), time.Minute
	}
	progress := newSearchProgress(os.Stderr)
	e.Progress, e.NewRun = progress.show, e.newRun
	report, err := explore.Explore(ctx, targets, e.Options)
	progress.clear()
	if err != nil {
		return err
	}
	for _, f := range report.Findings {
		if err := searchCommandOf(line, e.flags).write(f.Run); err != nil {
			return err
		}
		store.SetReported(f.Run)
	}
	if len(report.Findings) > 0 && e.out != "" {
		_ = store.SetLatest(report.Findings[0].Run) // its name is printed too
	}
	if err := e.print(report, stdout); err != nil {
		return err
	}
	if e.accept {
		if err := baseline.Accept(report.Findings); err != nil {
			return err
		}
	}
	switch {
	case len(report.Findings) > 0 && !e.accept:
		return exitStatus(1)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case report.Unsound != "":
		return errors.New(report.Unsound)
	}
	return nil
}

// builtNothing keeps the status of a failed build, which is often 1, from passing for a finding.
func builtNothing(err error) error {
	if status := exitStatus(0); errors.As(passOnStatus(err), &status) && status == 1 {
		return errors.New("nothing was explored, because the build failed")
	}
	return err
}

// newRun never reuses a folder, so that an earlier search's run is not lost.
func (e *exploration) newRun(name string) (string, error) {
	if e.out == "" {
		return store.NewRun()
	}
	for count, dir := 2, filepath.Join(e.out, name); ; count, dir = count+1, filepath.Join(e.out, fmt.Sprint(name, "-", count)) {
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

func (e *exploration) print(report *explore.Report, stdout io.Writer) error {
	if !e.asJSON {
		return report.WriteText(stdout, func(run string) string {
			if e.out == "" {
				run = filepath.Base(run)
			}
			return "ddgen replay " + shellWord(run)
		})
	}
	text, err := display.JSON(report)
	if err == nil {
		_, err = fmt.Fprintf(stdout, "%s\n", text)
	}
	return err
}
