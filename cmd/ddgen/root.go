package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/launch"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/runtime/store"
	"github.com/ddgen/ddgen/internal/scratch"
)

// statusFailed says that ddgen itself failed, as opposed to the program that it ran.
const statusFailed = 125

// An exitStatus is an error that ends ddgen with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "ddgen",
		Short:         "Record what the goroutines of a Go program do to each other",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(command *cobra.Command, _ []string) {
			if !command.Hidden { // go calls a hook for each package, and the shell asks for completions at each key
				sweep()
			}
		},
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		newRunCommand(),
		newTestCommand(),
		newBuildCommand(),
		newGenCommand(),
		newRewriteCommand(),
		newVetCommand(),
		newRunsCommand(),
		newCleanCommand(),
		newShowCommand(),
		newEventsCommand(),
		newFlowCommand(),
		newGroupsCommand(),
		newWhyCommand(),
		newOrderCommand(),
		newCutsCommand(),
		newExportCommand(),
		newSnapshotsCommand(),
		newFindCommand(),
		newViewCommand(),
		newReplayCommand(),
		newExploreCommand(),
		newMatchCommand(),
		newDebugCommand(),
		newAgentCommand(),
		newCollectCommand(),
		newVersionCommand(),
		newToolHookCommand(),
		newExecHookCommand(),
	)
	return root
}

// sweep removes what killed commands and programs have left behind.
func sweep() {
	scratch.Sweep(os.TempDir())
	cache.Sweep()
	remote.SweepSockets()
}

// execute runs one command line and returns ddgen's exit status.
func execute(args []string) int {
	defer scratch.Finish()
	defer launch.Finish()
	root := newRootCommand()
	root.SetArgs(args)
	err := root.Execute()
	var status exitStatus
	if err == nil || errors.As(err, &status) {
		return int(status)
	}
	fmt.Fprintf(os.Stderr, "ddgen: %v\n", err)
	return statusFailed
}

// resolveRun returns the path that an optional RUN argument names: the argument
// itself if it exists, else the stored run of that name. With none it is the latest run.
func resolveRun(args []string) (string, error) {
	if len(args) == 0 {
		return latestRun()
	}
	name := args[0]
	_, err := os.Stat(name)
	if !errors.Is(err, os.ErrNotExist) {
		return name, err
	}
	runs, _ := store.List() // an unreadable store holds no such run either
	for _, run := range runs {
		if filepath.Base(run.Dir) == name {
			return run.Dir, nil
		}
	}
	return "", fmt.Errorf("%s: no such run; 'ddgen runs' lists the stored ones", name)
}

func latestRun() (string, error) {
	dir, err := store.Latest()
	if errors.Is(err, store.ErrNoRun) {
		return "", fmt.Errorf("%w; record one with 'ddgen run' or 'ddgen test'", err)
	} else if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("the latest run, %s, has been removed; 'ddgen runs' lists the stored ones", dir)
	}
	return dir, nil
}
