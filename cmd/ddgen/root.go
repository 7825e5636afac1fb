package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/stored"
	"github.com/ddgen/ddgen/internal/scratch"
)

const (
	// statusUnknown says that a question could not be settled, which a script must not take for a no.
	statusUnknown = 3
	// statusFailed says that ddgen itself failed, as opposed to the program that it ran.
	statusFailed = 125
)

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
			if !command.Hidden { // as are shell completion and the hooks, which go calls for each package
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
		newHookCommand(build.ToolHook, build.ServeTool),
		newHookCommand(build.ExecHook, build.ServeExec),
	)
	return root
}

// newHookCommand returns a command that go calls through -toolexec or -exec.
func newHookCommand(name string, serve func(context.Context, []string) (int, error)) *cobra.Command {
	return &cobra.Command{
		Use: name, Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			status, err := serve(command.Context(), args)
			return cmp.Or(err, error(exitStatus(status)))
		},
	}
}

// sweep removes what killed commands and programs have left behind.
func sweep() {
	scratch.Sweep(os.TempDir())
	cache.Sweep()
	agent.SweepSockets()
}

// execute runs one command line and returns ddgen's exit status.
func execute(args []string) int {
	defer scratch.Finish()
	defer launch.Finish()
	root := newRootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if !command.Hidden {
		defer stored.NotePruned(noteTo(root))
	}
	var status exitStatus
	if err == nil || errors.As(err, &status) {
		return int(status)
	}
	noteTo(root)("%v", err)
	return statusFailed
}
