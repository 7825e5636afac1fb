// Package vet runs the rewriter's analyzer.
package vet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/rewrite"
)

// Packages returns the diagnostics for the packages and their tests, in source order.
func Packages(ctx context.Context, g *gotool.Go, flags, patterns []string) ([]string, error) {
	loaded, err := g.Load(ctx, packages.Config{Mode: rewrite.LoadMode, BuildFlags: flags}, patterns)
	for pkg := range packages.Postorder(loaded) {
		if err == nil && len(pkg.Errors) > 0 {
			err = errors.Join(fmt.Errorf("cannot read %s: %w", pkg.PkgPath, pkg.Errors[0]), g.Outdated())
		}
	}
	if err == nil && len(loaded) == 0 {
		err = fmt.Errorf("%s matches no packages", cmp.Or(strings.Join(patterns, " "), "."))
	}
	if err != nil {
		return nil, cmp.Or(g.Compile(ctx, flags, patterns), err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{rewrite.Analyzer}, loaded, nil)
	if err != nil {
		return nil, err
	}
	var found []rewrite.Skipped
	for _, action := range graph.Roots {
		if action.Err != nil {
			return nil, fmt.Errorf("cannot analyze %s: %w", action.Package.PkgPath, action.Err)
		}
		for _, diagnostic := range action.Diagnostics {
			found = append(found, rewrite.Skipped{Position: action.Package.Fset.Position(diagnostic.Pos), Reason: diagnostic.Message})
		}
	}
	slices.SortFunc(found, func(a, b rewrite.Skipped) int {
		return cmp.Or(cmp.Compare(a.Position.Filename, b.Position.Filename), a.Position.Line-b.Position.Line,
			a.Position.Column-b.Position.Column, cmp.Compare(a.Reason, b.Reason))
	})
	var lines []string
	for _, f := range found {
		lines = append(lines, fmt.Sprintf("%s: %s", g.Show(f.Position), f.Reason))
	}
	return slices.Compact(lines), nil // a file is analyzed with its package's tests and without
}
