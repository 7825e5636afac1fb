package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
)

func newBuildCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "build [flags] [go flags] [-o FILE] [PACKAGES]",
		Short: "Build a program that records itself",
		Long: `Build is 'go build' for a program that records each time it runs: into the folder
that DDGEN_OUT names, or else into the store. Flags with one dash go to the go command.`,
		Example: "  ddgen build -o server ./cmd/server\n  DDGEN_OUT=/tmp/run ./server",
	}
	options := addBuildFlags(command)
	return likeGo(command, cmdline.Build, func(ctx context.Context, line *cmdline.Line) error {
		plan, err := build.Prepare(ctx, line, *options)
		if err != nil {
			return err
		}
		defer plan.Close()
		return plan.Build(ctx)
	})
}
