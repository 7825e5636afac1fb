package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/stored"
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

func newCleanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "clean [--cache | RUN...]",
		Short: "Remove stored runs, or the cache of rewritten code",
		Long: `Clean removes the named runs from the store, or all of them. It leaves
runs that are still being recorded or read, and never touches a run outside the store.`,
	}
	buildCache := command.Flags().Bool("cache", false, "remove the cache of rewritten code, and no runs")
	command.RunE = func(command *cobra.Command, names []string) error {
		switch {
		case *buildCache && len(names) > 0:
			return errors.New("--cache removes no runs, so it takes no RUN")
		case *buildCache:
			return cache.Clear()
		}
		return stored.Remove(names, noteTo(command))
	}
	return command
}
