package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/report/summary"
)

func newShowCommand() *cobra.Command {
	var asJSON, all bool
	command := &cobra.Command{
		Use:   "show [flags] [RUN]",
		Short: "Print a run's outcome, findings and statistics",
		Long: `Show prints how each process of a run ended, its deadlocks, leaks, panics and near misses, where
goroutines were waiting at the end, statistics of goroutines and channels, and what ran outside ddgen's sight.

RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			run, err := openRun(command, args)
			if err != nil {
				return err
			}
			defer run.Close()
			page, err := summary.Of(run)
			if err != nil {
				return err
			}
			if page.HasFindings() {
				store.SetReported(run.Path)
			}
			if asJSON {
				return page.WriteJSON(command.OutOrStdout())
			}
			out, name := command.OutOrStdout(), runName(args, run)
			return cmp.Or(page.WriteText(out, all, reportStyle(out, name)), mentionSnapshots(out, run, name))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	command.Flags().BoolVar(&all, "all", false, "print every row, however long the page gets")
	return command
}

// openRun opens the run that an optional RUN argument names, and warns of its damage.
func openRun(command *cobra.Command, args []string) (*history.Run, error) {
	path, err := resolveRun(args)
	if err != nil {
		return nil, err
	}
	run, err := history.Open(path)
	if err != nil {
		return nil, errors.New(display.Clean(err.Error()))
	}
	for _, damage := range run.Damage {
		fmt.Fprintf(command.ErrOrStderr(), "ddgen: warning: %s; reading the rest\n", display.Clean(damage))
	}
	return run, nil
}
