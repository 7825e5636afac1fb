package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/build/generate"
	"github.com/ddgen/ddgen/internal/build/generate/edit"
	"github.com/ddgen/ddgen/internal/build/generate/export"
	"github.com/ddgen/ddgen/internal/build/generate/tree"
)

func newRewriteCommand() *cobra.Command {
	var to string
	var calls []string
	var write, diff, force bool
	command := &cobra.Command{
		Use:   "rewrite (--to DIR | --write | --diff) [PACKAGES]",
		Short: "Rewrite a module so that it always records, elsewhere or in place",
		Long: `Rewrite replaces the sources of the packages by ones that record, and adds the runtime
that they import. The result builds with the plain go command. Code that is already
rewritten stays as it is. With no PACKAGES it takes the current one.`,
		Example: "  ddgen rewrite --to /tmp/recorded ./...\n  ddgen rewrite --diff ./pool",
	}
	command.Flags().StringVar(&to, "to", "", "copy the module or workspace to `DIR`, a new or empty folder, and rewrite it there")
	command.Flags().BoolVar(&write, "write", false, "rewrite in place")
	command.Flags().BoolVar(&diff, "diff", false, "print what --write would do to the sources")
	command.Flags().BoolVar(&force, "force", false, "let --write overwrite files that are not committed to git")
	_ = command.MarkFlagDirname("to") // the flag exists
	addCallsFlag(command, &calls)
	return inTree(command, func(ctx context.Context, t *tree.Tree, patterns []string) error {
		switch {
		case force && !write:
			return errors.New("--force goes only with --write")
		case to != "" && !write && !diff:
			return rewriteTo(ctx, t, patterns, calls, to)
		case to == "" && write && !diff:
			return rewriteInPlace(ctx, t, patterns, calls, force)
		case to == "" && !write && diff:
			return printDiff(ctx, t, patterns, calls)
		}
		return errors.New("give one of --to DIR, --write and --diff")
	})
}

func rewriteTo(ctx context.Context, t *tree.Tree, patterns, calls []string, dir string) error {
	if err := export.Check(dir); err != nil {
		return err
	}
	plan, err := generate.Rewrite(ctx, t, patterns, calls, generate.Copy)
	if err != nil {
		return err
	}
	printNotes(plan)
	return export.To(ctx, t, plan.Changes(), dir)
}

func rewriteInPlace(ctx context.Context, t *tree.Tree, patterns, calls []string, force bool) error {
	plan, err := generate.Rewrite(ctx, t, patterns, calls, generate.InPlace)
	if err != nil {
		return err
	}
	if !force {
		var names []string
		for _, path := range generate.Uncommitted(ctx, plan.Sources) {
			names = append(names, t.Show(path))
		}
		if len(names) > 0 {
			return fmt.Errorf("rewriting cannot be undone, and these files have uncommitted changes or are not in git; "+
				"commit them, or add --force:\n  %s", strings.Join(names, "\n  "))
		}
	}
	printNotes(plan)
	return edit.Apply(plan.Changes())
}

func printDiff(ctx context.Context, t *tree.Tree, patterns, calls []string) error {
	plan, err := generate.Rewrite(ctx, t, patterns, calls, generate.Preview)
	if err != nil {
		return err
	}
	printNotes(plan)
	for _, change := range plan.Sources {
		name := filepath.ToSlash(t.Show(change.Path))
		if strings.Contains(name, " ") {
			name += "\t" // shows patch where the name ends
		}
		before := "a/" + name
		if change.Old == nil {
			before = "/dev/null"
		}
		if _, err := fmt.Print(udiff.Unified(before, "b/"+name, string(change.Old), string(change.New))); err != nil {
			return err
		}
	}
	for _, dir := range plan.Copies {
		fmt.Fprintf(os.Stderr, "ddgen: not shown: the copy of the runtime in %s\n", t.Show(dir))
	}
	return nil
}
