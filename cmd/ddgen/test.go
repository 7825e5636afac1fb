package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/ui/report/runreport"
)

func newTestCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "test [flags] [go flags] [PACKAGES] [go and test flags]",
		Short: "Run tests and record them",
		Long: `Test is 'go test' with goroutines and channels recorded: one run, with a trace for each package.
Flags with one dash go to the go command. No result comes from go's test cache.`,
		Example: "  ddgen test ./...\n  ddgen test --deps golang.org/x/sync/... -race -run TestPool ./worker",
	}
	r := addRecorderFlags(command)
	return likeGo(command, cmdline.Test, func(ctx context.Context, line *cmdline.Line) error {
		if reason := build.Unrecorded(line); reason != "" {
			noteTo(command)("not recording: %s", reason)
			return build.PlainTest(ctx, line, *r.build)
		}
		plan, err := r.prepare(ctx, line)
		if err != nil {
			return err
		}
		defer plan.Close()
		if !plan.RunsTests() {
			return plan.Test(ctx, "", false)
		}
		dir, err := r.destination.Open()
		if err != nil {
			return err
		}
		tested := plan.Test(ctx, dir, *r.failOnLeak)
		runreport.ExplainNoSnapshot(os.Stderr, dir)
		outcome := r.finish(dir, tested)
		if tested == nil && outcome != nil && plan.PrintsJSON() {
			// The leak is in a child that ran outside every package's folder. The stream must not end as one that passed.
			fmt.Println(`{"Action":"start","Package":"ddgen"}` + "\n" + `{"Action":"fail","Package":"ddgen"}`)
		}
		return outcome
	})
}
