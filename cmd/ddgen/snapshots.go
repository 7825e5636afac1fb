package main

import (
	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/snapshots"
	"github.com/ddgen/ddgen/internal/snapshots/render"
)

func newSnapshotsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "snapshots [flags] [RUN]",
		Short: "Print a run's snapshots",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			run, err := openRun(command, args)
			if err != nil {
				return err
			}
			defer run.Close()
			all, err := snapshots.Open(run)
			for _, series := range all {
				for s, err := range series.Snapshots() {
					if err == nil {
						_, err = command.OutOrStdout().Write(render.JSON(s))
					}
					if err != nil {
						return err
					}
				}
			}
			return err
		},
	}
	command.Flags().Bool("json", false, "print a JSON object a line")
	return command
}
