package main

import (
	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/flow"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
)

func newFlowCommand() *cobra.Command {
	var asJSON, all, each bool
	var wanted filter.Filter
	command := &cobra.Command{
		Use:   "flow [flags] [RUN]",
		Short: "Print who sends what to whom, with queue depths and blocking",
		Long: `Flow groups goroutines by their function and channels by where they were made, and
prints the messages between the groups, how full the buffers got, and who waited how long.
A message that libraries pass on, such as an HTTP request, is one arrow between your functions.

The filters of 'ddgen events' limit the statistics to some events. A message counts
in the flow if either of its ends passes them.

` + runHelp,
		Example: "  ddgen flow\n  ddgen flow --each --goroutine worker\n  ddgen flow --since 2s --until 3s",
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	command.Flags().BoolVar(&all, "all", false, "print every row, however long the page gets")
	command.Flags().BoolVar(&each, "each", false, "give each goroutine and each channel its own row")
	addFilterFlags(command, &wanted)
	return readsRun(command, func(run *history.Run, _ string) error {
		selection, err := wanted.Select(run)
		if err != nil {
			return cleanError(err)
		}
		of := flow.Of
		if each {
			of = flow.OfEach
		}
		result, err := of(run, selection)
		if err != nil {
			return err
		}
		if asJSON {
			return result.WriteJSON(command.OutOrStdout())
		}
		return result.WriteText(command.OutOrStdout(), all)
	})
}
