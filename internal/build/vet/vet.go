// Package vet runs the rewriter's analyzer.
package vet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/generate"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/rewrite"
)

// Packages returns the diagnostics for the packages and their tests, in source order.
func Packages(ctx context.Context, g *gotool.Go, flags, patterns []string) ([]string, error) {
	defer launch.TieChildren()()
	loaded, err := packages.Load(&packages.Config{
		Context: ctx, Mode: rewrite.LoadMode, Tests: true, BuildFlags: flags,
		Dir: g.Dir, Env: slices.Concat(g.Environ, []string{"PWD=" + g.Dir, "GOPACKAGESDRIVER=off"}),
	}, patterns...)
	for pkg := range packages.Postorder(loaded) {
		if err == nil && len(pkg.Errors) > 0 {
			err = errors.Join(fmt.Errorf("cannot read %s: %w", pkg.PkgPath, pkg.Errors[0]), generate.Outdated(g))
		}
	}
	if err == nil && len(loaded) == 0 {
		err = fmt.Errorf("%s matches no packages", cmp.Or(strings.Join(patterns, " "), "."))
	}
	if err != nil {
		return nil, cmp.Or(generate.Compile(ctx, g, flags, patterns), err)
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
		if relative, err := filepath.Rel(g.Dir, f.Position.Filename); err == nil && filepath.IsLocal(relative) {
			f.Position.Filename = relative
		}
		lines = append(lines, fmt.Sprintf("%s: %s", f.Position, f.Reason))
	}
	return slices.Compact(lines), nil // a file is analyzed with its package's tests and without
}
