package main

import (
	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/report/runreport"
)

func newRunsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "runs",
		Short: "List the stored runs, newest first",
		Long:  "Runs lists the runs that were recorded with no --out or DDGEN_OUT. Other commands take their names as RUN.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			runs, err := launch.Store().List()
			if err != nil {
				return err
			}
			if len(runs) == 0 {
				noteTo(command)("the store holds no runs")
				return nil
			}
			return runreport.WriteList(command.OutOrStdout(), runs)
		},
	}
}
