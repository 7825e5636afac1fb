package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/run/stored"
)

func newCleanCommand() *cobra.Command {
	var buildCache bool
	command := &cobra.Command{
		Use:   "clean [--cache | RUN...]",
		Short: "Remove stored runs, or the cache of rewritten code",
		Long: `Clean removes the named runs from the store, or all of them. It leaves
runs that are still being recorded or read, and never touches a run outside the store.`,
		RunE: func(command *cobra.Command, names []string) error {
			switch {
			case buildCache && len(names) > 0:
				return errors.New("--cache removes no runs, so it takes no RUN")
			case buildCache:
				return cache.Clear()
			}
			return stored.Remove(names, noteTo(command))
		},
	}
	command.Flags().BoolVar(&buildCache, "cache", false, "remove the cache of rewritten code, and no runs")
	return command
}
