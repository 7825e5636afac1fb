package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/build/cache"
)

func newCleanCommand() *cobra.Command {
	var buildCache bool
	command := &cobra.Command{
		Use:   "clean [--cache | RUN...]",
		Short: "Remove stored runs, or the cache of rewritten code",
		Long: `Clean removes the named runs from the store, or all of them. It leaves
runs that are still being recorded or read, and never touches a run outside the store.`,
		RunE: func(_ *cobra.Command, names []string) error {
			switch {
			case buildCache && len(names) > 0:
				return fmt.Errorf("--cache removes no runs, so it takes no RUN")
			case buildCache:
				return cache.Clear()
			}
			return cleanRuns(names)
		},
	}
	command.Flags().BoolVar(&buildCache, "cache", false, "remove the cache of rewritten code, and no runs")
	return command
}

func cleanRuns(names []string) error {
	runs, err := store.List()
	if err != nil {
		return err
	}
	if len(names) > 0 {
		var named []store.Run
		for _, name := range names {
			i := slices.IndexFunc(runs, func(run store.Run) bool {
				return filepath.Base(run.Dir) == name || run.Dir == filepath.Clean(name)
			})
			if i < 0 {
				return fmt.Errorf("%s is not a stored run; 'ddgen runs' lists them", name)
			}
			named = append(named, runs[i])
		}
		runs = named
	}
	for _, run := range runs {
		switch err := run.Remove(); {
		case errors.Is(err, store.ErrInUse):
			fmt.Fprintf(os.Stderr, "ddgen: %s is still being recorded or read, and stays\n", filepath.Base(run.Dir))
		case err != nil && !errors.Is(err, os.ErrNotExist): // another process may have pruned it
			return err
		}
	}
	return nil
}
