package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/vet"
	"github.com/ddgen/ddgen/rewrite"
)

func newVetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "vet [go flags] [PACKAGES]",
		Short: "Report what ddgen cannot record",
		Long: `Vet reports the operations in the packages and their tests that would run unrecorded,
and //ddgen: comments that have no effect. It exits 1 if there are any. Flags with one
dash, such as -tags, go to the go command.`,
		Example: "  ddgen vet ./...\n  go vet -vettool=$(which ddgen) ./...",
	}
	return likeGo(command, cmdline.Build, func(ctx context.Context, line *cmdline.Line) error {
		g, err := gotool.Find(ctx, line.Dir)
		if err != nil {
			return fmt.Errorf("cannot run the go command: %s", err.Error()) // go's status 1 would read as a finding
		}
		diagnostics, err := vet.Packages(ctx, g, line.BuildFlags(), line.Packages)
		if err != nil || len(diagnostics) == 0 {
			return unlessInterrupted(ctx, err)
		}
		fmt.Fprintln(os.Stderr, strings.Join(diagnostics, "\n"))
		return exitStatus(1)
	})
}

// serveGoVet does not return if ddgen was started by go vet -vettool, which asks
// for the tool's version and flags, and then passes flags and a file for each package.
func serveGoVet(args []string) {
	if len(args) == 0 {
		return
	}
	isUnit := strings.HasSuffix(args[len(args)-1], "vet.cfg") && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
	if isUnit || len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags") {
		unitchecker.Main(rewrite.Analyzer)
	}
}
