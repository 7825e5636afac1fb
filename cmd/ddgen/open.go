package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/run/stored"
)

// This file has what the commands that read a run share. In each function, args is the optional RUN argument.

const runHelp = "RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest."

// findRun returns the path of the run.
func findRun(args []string) (string, error) {
	if len(args) == 0 {
		return stored.Latest()
	}
	return stored.Find(args[0])
}

// scansItself is the annotation of a command that calls [history.Run.Scan] where it needs that.
const scansItself = "scans itself"

// openRun opens the run, and warns of its damage.
func openRun(command *cobra.Command, args []string) (*history.Run, error) {
	path, err := findRun(args)
	if err != nil {
		return nil, err
	}
	open := history.Open
	if command.Annotations[scansItself] != "" {
		open = history.OpenUnscanned
	}
	run, err := open(path)
	if err != nil {
		return nil, cleanError(err)
	}
	for _, damage := range run.Damage {
		noteTo(command)("warning: %s; reading the rest", display.Clean(damage))
	}
	return run, nil
}

// withRun opens the run for the time of use, which also gets the name by which the user's next command can find it.
// If the user interrupts a replay that reads values, ddgen ends as that replay did.
func withRun(command *cobra.Command, args []string, use func(run *history.Run, name string) error) error {
	run, err := openRun(command, args)
	if err != nil {
		return err
	}
	defer run.Close()
	name := stored.Name(run.Path)
	if len(args) > 0 {
		name = args[0]
	}
	return passOnStatus(use(run, name))
}

// readsRun completes a command whose only argument is RUN. Flags can be checked earlier, in PreRunE.
func readsRun(command *cobra.Command, use func(run *history.Run, name string) error) *cobra.Command {
	command.Args = cobra.MaximumNArgs(1)
	command.RunE = func(_ *cobra.Command, args []string) error { return withRun(command, args, use) }
	return command
}

// noteTo returns the function with which a command tells the user something apart from its output.
func noteTo(command *cobra.Command) func(format string, args ...any) {
	return func(format string, args ...any) { fmt.Fprintf(command.ErrOrStderr(), "ddgen: "+format+"\n", args...) }
}

// cleanError makes an error that may quote a run or the user safe for a terminal.
// A fault in a predicate and the failure of a replay are safe already, and keep their several lines.
func cleanError(err error) error {
	_, isStatus := errors.AsType[exitStatus](err)
	_, differed := errors.AsType[*rerun.Failure](err)
	if _, isFault := errors.AsType[*predicate.Error](err); err == nil || isStatus || isFault || differed {
		return err
	}
	return errors.New(display.Clean(err.Error()))
}

// addConsentFlags is for every command that may replay a run.
func addConsentFlags(command *cobra.Command, consent *rerun.Consent) {
	addTrustFlag(command, &consent.Trust)
	command.Flags().BoolVar(&consent.Live, "live", false, "let a replay really read and write files and start children, which the recording otherwise answers for")
}

// noteUnusedStdin is for a command that replays a run and has the flag --stdin.
func noteUnusedStdin(command *cobra.Command, consent rerun.Consent) {
	if command.Flags().Changed("stdin") && !consent.Live {
		noteTo(command)("--stdin is only for --live; this replay takes all its input from the recording")
	}
}

// addTrustFlag is for every command that may execute a run's program.
func addTrustFlag(command *cobra.Command, trust *bool) {
	command.Flags().BoolVar(trust, "trust", false, "execute the run's program even if you did not record it on this machine")
}
