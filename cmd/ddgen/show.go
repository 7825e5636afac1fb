package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/report/runreport"
	"github.com/ddgen/ddgen/internal/ui/report/snapshotreport"
	"github.com/ddgen/ddgen/internal/ui/report/summary"
)

func newShowCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "show [flags] [RUN]",
		Short: "Print a run's outcome, findings and statistics",
		Long: `Show prints how each process of a run ended, its deadlocks, leaks, panics and near misses, where
goroutines were waiting at the end, statistics of goroutines and channels, and what ran outside ddgen's sight.
The goroutines and objects that libraries keep to themselves are only counted, unless --unfold is given.

` + runHelp,
	}
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	all := command.Flags().Bool("all", false, "print every row, however long the page gets")
	var unfold bool
	addUnfoldFlag(command, &unfold)
	return readsRun(command, func(run *history.Run, name string) error {
		of := summary.Of
		if unfold {
			of = summary.Unfolded
		}
		page, err := of(run)
		if err != nil {
			return err
		}
		if page.HasFindings() {
			launch.Store().SetReported(run.Path)
		}
		out := command.OutOrStdout()
		if *asJSON {
			return page.WriteJSON(out)
		}
		return cmp.Or(page.WriteText(out, *all, runreport.Style(out, run, name)), snapshotreport.WriteCount(out, run, name))
	})
}
