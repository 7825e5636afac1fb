package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/explore"
	"github.com/ddgen/ddgen/internal/query/explore/invocation"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/run/stored"
)

// exploration holds the flags of explore.
type exploration struct {
	explore.Options
	build               *build.Options
	command             *cobra.Command
	out, baseline, near string
	ignore, faults      []string
	asJSON, accept      bool
}

func newExploreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explore [flags] run|test [go flags] PACKAGES [ARGS]",
		Short: "Search the schedules of a program or its tests for failures",
		Long: `Explore runs a program, or each of its tests, again and again under schedules of its own
choosing, in virtual time and with its connections to itself in memory. It reports each distinct
deadlock, leak, panic, failure, spin, hang and data race once, with a run that 'ddgen replay' repeats.
One schedule in eight runs under the race detector: all do with -race, and none with -race=false.

With neither --runs nor --budget it runs 1,000 schedules, or 100 for each test, for at most a minute.
The exit status is 1 if it finds something.`,
		Example:               "  ddgen explore test ./pkg\n  ddgen explore --budget 5m --baseline known.txt test ./...\n  ddgen explore --faults net --runs 5000 run ./cmd/cluster",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
	}
	e := &exploration{build: addBuildFlags(command), command: command}
	e.build.Stdout = os.Stderr
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.IntVar(&e.Runs, "runs", 0, "run at most `N` schedules")
	flags.DurationVar(&e.Budget, "budget", 0, "search for at most this `DURATION`, and then shrink what was found")
	flags.Uint64Var(&e.Seed, "seed", 1, "choose schedules by the seed `N`; the same seed gives the same ones")
	flags.IntVar(&e.Jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` schedules at a time")
	flags.Lookup("jobs").DefValue = "one for each core"
	flags.DurationVar(&e.MaxDelay, "max-delay", 500*time.Millisecond, "let timers get ahead of running code by at most this `DURATION` in one schedule; if given, tests that only time out then are findings")
	flags.StringSliceVar(&e.faults, "faults", nil, "also inject faults of this `KIND`: net refuses, resets, stalls and partitions the connections within the program")
	flags.DurationVar(&e.Timeout, "timeout", 20*time.Second, "give a schedule up after this `DURATION` of real time")
	flags.BoolVar(&e.StopEarly, "stop-early", false, "stop searching once something is found")
	flags.StringSliceVar(&e.ignore, "ignore", nil, "do not report findings of these `KINDS`, such as leak")
	flags.StringVar(&e.out, "out", "", "keep the findings' runs in `DIR` and not in the store")
	flags.StringVar(&e.baseline, "baseline", "", "do not report the findings that `FILE` lists")
	flags.BoolVar(&e.accept, "accept", false, "add what is found to --baseline, and exit with 0")
	flags.StringVar(&e.near, "near", "", "search around the schedule of a finding's `RUN`, with that run's flags, to try a fix")
	addTrustFlag(command, &e.Trust)
	flags.BoolVar(&e.asJSON, "json", false, "print one JSON object")
	command.RunE = runWithLine(parseExplore, e.run)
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

func (e *exploration) run(ctx context.Context, line *cmdline.Line) error {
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
	targets, err := explore.Targets(ctx, plan, line.Verb, e.Options)
	if err != nil {
		return builtNothing(err)
	}
	closeRaceBuild, raceNote := e.addRaceBuild(ctx, line, plan, targets)
	defer closeRaceBuild()
	var hideProgress func()
	e.Progress, hideProgress = explore.ShowProgress(os.Stderr)
	report, err := explore.Explore(ctx, targets, e.Options)
	hideProgress()
	if err != nil {
		return err
	}
	if raceNote != "" {
		report.Notes = append(report.Notes, "no schedule ran under the race detector, since "+raceNote)
	}
	for _, f := range report.All() {
		if f.Run == "" {
			continue
		}
		if err := invocation.Of(line, e.command.Flags()).Save(f.Run); err != nil {
			return err
		}
		launch.Store().SetReported(f.Run)
	}
	if len(report.Findings) > 0 && e.out != "" {
		_ = launch.Store().SetLatest(report.Findings[0].Run) // its name is printed too
	}
	if err := e.print(report); err != nil {
		return err
	}
	if e.accept {
		if err := baseline.Accept(report.All()); err != nil {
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

// addRaceBuild builds the targets again with the race detector, unless the user has decided on that. If it cannot, it says why.
func (e *exploration) addRaceBuild(ctx context.Context, line *cmdline.Line, plan *build.Plan, targets []*explore.Target) (remove func(), whyNot string) {
	if plan.ChoosesDetector() || slices.Contains(e.Ignore, explore.Race) {
		return func() {}, ""
	} else if why := plan.WhyNoRace(); why != "" {
		return func() {}, why
	}
	const failed = "the build with -race failed"
	racing, err := build.Prepare(ctx, line.WithSwitch("race"), *e.build)
	if err != nil {
		return func() {}, failed
	}
	if explore.AddRaceBuild(ctx, targets, racing, line.Verb) != nil {
		return racing.Close, failed
	}
	return racing.Close, ""
}

// builtNothing keeps the status of a failed build, which is often 1, from passing for a finding.
func builtNothing(err error) error {
	if errors.Is(passOnStatus(err), exitStatus(1)) {
		return errors.New("nothing was explored, because the build failed")
	}
	return err
}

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
	e.Strict = e.command.Flags().Changed("max-delay")
	e.Faults, err = explore.ParseFaults(e.faults)
	if err != nil {
		return nil, err
	} else if e.Faults != 0 && e.build.Net == build.NetOff {
		return nil, errors.New("--faults net needs the connections that --net=false leaves out")
	}
	e.NewRun, err = explore.RunsIn(e.out)
	if err != nil {
		return nil, err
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

// openNear opens the run that --near names, and returns line with what that run was built and run with.
func (e *exploration) openNear(line *cmdline.Line) (*cmdline.Line, error) {
	dir, err := stored.Find(e.near)
	if err != nil {
		return nil, err
	}
	e.Near, err = explore.OpenFailure(dir)
	if err != nil {
		return nil, err
	}
	earlier, err := invocation.Read(dir)
	if earlier == nil {
		return line, err
	}
	merged, taken, err := earlier.Restore(line, e.command.Flags(), e.Trust || rerun.IsSealed(e.Near.Process()))
	if err != nil {
		return nil, err
	}
	if len(taken.Words) > 0 {
		noteTo(e.command)("taken from the run: %s", display.Clean(strings.Join(taken.Words, " ")))
	}
	e.Near.Rebuilt, e.Near.Replaced = true, taken.Replaced
	return merged, nil
}

func (e *exploration) print(report *explore.Report) error {
	if e.asJSON {
		return display.WriteJSON(e.command.OutOrStdout(), report)
	}
	return report.WriteText(e.command.OutOrStdout(), func(run string) string {
		if e.out == "" {
			return filepath.Base(run)
		}
		return run
	})
}
