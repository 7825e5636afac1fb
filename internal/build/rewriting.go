package build

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
	"github.com/ddgen/ddgen/internal/history/display"
)

// rewrite rewrites the packages in scope, and writes the overlay.
func (p *Plan) rewrite(ctx context.Context) error {
	results, err := p.rewriteScope(ctx)
	for errors.Is(err, instrument.ErrBroken) {
		if err := p.dropBroken(ctx); err != nil {
			return err
		}
		results, err = p.rewriteScope(ctx)
	}
	if err != nil {
		return err
	}
	for _, pattern := range p.options.Calls {
		if !slices.ContainsFunc(results, func(r *instrument.Result) bool { return slices.Contains(r.Calls, pattern) }) {
			p.note("--calls %s matches no function of the instrumented packages", pattern)
		}
	}
	p.overlay, p.literals, p.fallbacks = maps.Clone(p.wiring.Overlay), map[string][]string{}, map[string]fallback{}
	var rewritten []instrument.Target
	for i, target := range p.scope {
		if p.use(target, results[i]) {
			rewritten = append(rewritten, target)
		}
	}
	p.scope = rewritten
	if err := p.applyPatches(ctx); err != nil {
		return err
	}
	return p.overlay.Write(p.overlayFile())
}

func (p *Plan) rewriteScope(ctx context.Context) ([]*instrument.Result, error) {
	p.showStep("rewriting " + display.Count(len(p.scope), "package"))
	for i, target := range p.scope {
		p.scope[i].Calls = p.options.callsIn(target)
	}
	p.source.OnRewrite = func(target instrument.Target) {
		if target.Library {
			p.progress.newLibraries.Store(true)
		}
	}
	return p.source.Rewrite(ctx, p.cache, p.scope)
}

// callsIn returns the patterns of --calls that apply to a package. A library that --deps does not ask for takes only
// those that begin with its name, so that Get or Pool.* mean the user's functions and the library stays cached.
func (o Options) callsIn(target instrument.Target) []string {
	if !target.Library || o.Deps != nil {
		return o.Calls
	}
	return slices.DeleteFunc(slices.Clone(o.Calls), func(pattern string) bool {
		return !strings.HasPrefix(pattern, target.Name+".") && !strings.HasPrefix(pattern, target.Path()+".")
	})
}

// dropBroken has go report the packages that have turned out not to compile, or else chooses the scope again without them.
func (p *Plan) dropBroken(ctx context.Context) error {
	if err := p.checkBroken(ctx); err != nil {
		return err
	}
	p.scope = p.chooseScope()
	return p.excludeRuntimeImports(ctx)
}

// use enters a package's rewritten files in the overlay. It returns false if the package is built as it is.
func (p *Plan) use(target instrument.Target, result *instrument.Result) bool {
	reason := result.Failure
	switch {
	case instrument.ImportsCopy(target.Package):
		// It cannot be built as it is, since the program would then have two runtimes.
		if reason != "" {
			p.leaveOut(target.Package, reason)
		}
	case reason != "":
		p.leaveOut(target.Package, reason)
		return false
	case len(result.Files) > 0:
		f := p.fallbackOf(result)
		if rejection := f.remembered(p.cache); rejection != "" {
			p.leaveOut(target.Package, rejection)
			return false
		}
		p.fallbacks[target.Path()] = f
	}
	p.literals[target.Path()] = result.Literals
	maps.Copy(p.overlay, result.Files)
	// The user cannot mend a library's single operation, and the runtime takes it as it does any unseen code.
	for _, skipped := range result.Skipped {
		if !target.Library || skipped.WholeFile {
			p.note("%s: left as it is: %s", p.source.Go.Show(skipped.Position), skipped.Reason)
		}
	}
	return true
}

// leaveOut says why a package is not recorded, and has the rest of the build and the run take it as skipped.
func (p *Plan) leaveOut(pkg *gotool.Package, reason string) {
	hadNet, skipped := p.recordsNet(), p.choice.skipped
	p.choice.skipped = func(other *gotool.Package) bool { return other.Path() == pkg.Path() || skipped(other) }
	p.options.Skip = append(slices.Clip(p.options.Skip), pkg.Path())
	if hadNet && !p.recordsNet() {
		reason += "; without it, connections are not recorded either"
	}
	p.note("%s", notRecorded(pkg.Path(), reason))
}

func notRecorded(importPath, reason string) string {
	return "package " + importPath + " is not recorded: " + reason
}
