package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build"
)

// The go command calls these through -toolexec and -exec.

func newToolHookCommand() *cobra.Command {
	return &cobra.Command{
		Use: build.ToolHook, Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			status, err := build.ServeTool(command.Context(), args)
			return cmp.Or(err, error(exitStatus(status)))
		},
	}
}

func newExecHookCommand() *cobra.Command {
	return &cobra.Command{
		Use: build.ExecHook, Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := build.ServeExec(args)
			return cmp.Or(err, error(exitStatus(status)))
		},
	}
}
