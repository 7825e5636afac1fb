package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/report/runreport"
)

func newRunCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [flags] [go flags] PACKAGE|FILES [ARGS]",
		Short: "Run a program and record it",
		Long: `Run builds a program as 'go run' does, with its goroutines and channels recorded, and runs it.
Flags with one dash go to the go command. The exit status is the program's.`,
		Example: "  ddgen run .\n  ddgen run --out /tmp/run --deps net/http -race ./cmd/server -port 8080",
	}
	r := addRecorderFlags(command)
	return likeGo(command, cmdline.Run, func(ctx context.Context, line *cmdline.Line) error {
		plan, err := r.prepare(ctx, line)
		if err != nil {
			return err
		}
		defer plan.Close()
		program, err := plan.Program(ctx)
		if program == nil {
			return err
		}
		dir, err := r.destination.Open()
		if err != nil {
			return err
		}
		exit, err := launch.Record(*program, dir, launch.Inherited())
		if err != nil {
			return r.finish(dir, err)
		}
		if exit.Signal != "" {
			fmt.Fprintf(os.Stderr, "signal: %s\n", exit.Signal)
		}
		runreport.ExplainNoSnapshot(os.Stderr, dir)
		return r.finish(dir, exitStatus(exit.Status))
	})
}
