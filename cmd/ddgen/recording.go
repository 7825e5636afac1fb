package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/report/runreport"
)

// settings are those that have a flag. It reaches the recorded program as a variable of its environment.
var settings = job.Table()

// addSettingFlags defines the flags that say what is recorded beside the events.
func addSettingFlags(command *cobra.Command) {
	for _, s := range settings {
		command.Flags().String(s.Flag, "", s.Usage)
	}
	command.ValidArgsFunction = completeSetting
}

// completeSetting does what cobra does only for commands whose flags it parses.
func completeSetting(_ *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	flag, begun, joined := strings.Cut(word, "=")
	if !joined && len(args) > 0 {
		flag, begun = args[len(args)-1], word
	}
	for _, s := range settings {
		if flag == "--"+s.Flag {
			others := func(value string) bool { return !strings.HasPrefix(value, begun) }
			return slices.DeleteFunc(slices.Clone(s.Values), others), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// exportSettings checks each setting, whether flag or variable, and puts it in the environment that programs inherit.
func exportSettings(flags *pflag.FlagSet) error {
	for _, s := range settings {
		source, value := s.Variable, os.Getenv(s.Variable)
		if flag := flags.Lookup(s.Flag); flag.Changed {
			source, value = "--"+s.Flag, flag.Value.String()
		} else if value == "" {
			continue
		}
		if err := s.Check(value); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if err := os.Setenv(s.Variable, value); err != nil {
			return err
		}
	}
	return nil
}

// addRecordFlags defines the flags of every command that makes a run.
func addRecordFlags(command *cobra.Command) *launch.Destination {
	destination := new(launch.Destination)
	command.Flags().StringVar(&destination.Out, "out", "", "record into `DIR` and not into the store")
	command.Flags().BoolVar(&destination.Replace, "replace", false, "remove the run that --out already holds")
	_ = command.MarkFlagDirname("out") // the flag exists
	return destination
}

// A recorder holds the flags that run and test share.
type recorder struct {
	build       *build.Options
	destination *launch.Destination
	flags       *pflag.FlagSet
	failOnLeak  *bool
}

func addRecorderFlags(command *cobra.Command) recorder {
	failOnLeak := command.Flags().Bool("fail-on-leak", false, "exit with status 1 if a run that passed leaves goroutines blocked for good")
	addSettingFlags(command)
	return recorder{addBuildFlags(command), addRecordFlags(command), command.Flags(), failOnLeak}
}

// prepare checks the flags before it does the slow work of instrumenting the build.
func (r recorder) prepare(ctx context.Context, line *cmdline.Line) (*build.Plan, error) {
	if err := cmp.Or(exportSettings(r.flags), r.destination.Check()); err != nil {
		return nil, err
	}
	return build.Prepare(ctx, line, *r.build)
}

// finish ends the run in dir and prints its findings. It returns the command's outcome, which only a leak can change.
func (r recorder) finish(dir string, outcome error) error {
	passed := outcome == nil || errors.Is(outcome, exitStatus(0))
	// Findings go to stderr, where they cannot break the stream of go test -json.
	leaked, err := runreport.Recording{Destination: *r.destination, Dir: dir, Passed: passed, FailOnLeak: *r.failOnLeak}.Finish(os.Stderr)
	if leaked {
		return exitStatus(1)
	}
	return cmp.Or(err, outcome)
}
