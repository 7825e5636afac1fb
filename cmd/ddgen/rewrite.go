package main

import (
	"context"
	"errors"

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
		var target generate.Target
		switch {
		case force && !write:
			return errors.New("--force goes only with --write")
		case to != "" && !write && !diff:
			target = generate.Copy
			if err := export.Check(to); err != nil { // before the slow work
				return err
			}
		case to == "" && write && !diff:
			target = generate.InPlace
		case to == "" && !write && diff:
			target = generate.Preview
		default:
			return errors.New("give one of --to DIR, --write and --diff")
		}
		plan, err := generate.Rewrite(ctx, t, patterns, calls, target)
		if err == nil && write && !force {
			err = plan.CheckCommitted(ctx, t)
		}
		if err != nil {
			return err
		}
		noteEach(command, plan.Notes)
		if write {
			return edit.Apply(plan.Changes())
		} else if !diff {
			return export.To(ctx, t, plan.Changes(), to)
		}
		err = plan.WriteDiff(command.OutOrStdout(), t)
		for _, dir := range plan.Copies {
			noteTo(command)("not shown: the copy of the runtime in %s", t.Show(dir))
		}
		return err
	})
}
