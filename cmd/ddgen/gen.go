package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build/generate"
	"github.com/ddgen/ddgen/internal/build/generate/edit"
	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
)

func newGenCommand() *cobra.Command {
	var check, remove bool
	var calls []string
	command := &cobra.Command{
		Use:   "gen [--check | --remove] [PACKAGES]",
		Short: "Generate twins that record under 'go build -tags ddgen'",
		Long: `Gen writes a rewritten twin beside each file that needs one, for every platform and
build tag. 'go build -tags ddgen' and 'go test -tags ddgen' then record, with no ddgen
installed. The plain build has none of it: an original gains only a build constraint.

With no PACKAGES it takes the current one, which suits a //go:generate line.`,
		Example: "  //go:generate ddgen gen\n  ddgen gen ./... && go test -tags ddgen ./...\n  ddgen gen --check ./...",
	}
	command.Flags().BoolVar(&check, "check", false, "change nothing; name what is out of date, and exit 1 if anything is")
	command.Flags().BoolVar(&remove, "remove", false, "remove all that gen has added")
	addCallsFlag(command, &calls)
	return inTree(command, func(ctx context.Context, t *tree.Tree, patterns []string) (err error) {
		var plan *generate.Plan
		switch {
		case check && remove:
			return errors.New("give either --check or --remove")
		case remove:
			plan, err = generate.Remove(t, patterns)
		default:
			plan, err = generate.Twins(ctx, t, patterns, calls)
		}
		if err != nil {
			return err
		}
		noteEach(command, plan.Notes)
		if !check {
			return edit.Apply(plan.Changes())
		} else if len(plan.Changes()) == 0 {
			return nil
		}
		again := "ddgen gen"
		for _, pattern := range calls {
			again += " --calls " + display.ShellWord(pattern)
		}
		for _, pattern := range patterns {
			again += " " + display.ShellWord(pattern)
		}
		noteEach(command, append(plan.Stale(t), "to update: "+again))
		return exitStatus(1)
	})
}

// inTree makes command work on the module or workspace of the current folder.
// Signals only end the context, so they cannot stop an edit half-way.
func inTree(command *cobra.Command, action func(context.Context, *tree.Tree, []string) error) *cobra.Command {
	command.DisableFlagsInUseLine = true
	command.RunE = func(command *cobra.Command, patterns []string) error {
		ctx, release := launch.Interruptible(command.Context())
		defer release()
		t, err := tree.Open(ctx)
		if err == nil {
			err = action(ctx, t, patterns)
		}
		return unlessInterrupted(ctx, err)
	}
	return command
}

// unlessInterrupted replaces the error of work that a signal has cut short by the signal's status.
func unlessInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return passOnStatus(context.Cause(ctx))
	}
	return err
}

func noteEach(command *cobra.Command, lines []string) {
	for _, line := range lines {
		noteTo(command)("%s", line)
	}
}
