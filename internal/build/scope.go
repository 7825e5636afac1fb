package build

import (
	"bytes"
	"context"
	"fmt"
	gobuild "go/build"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
	"github.com/ddgen/ddgen/internal/build/patch"
	"github.com/ddgen/ddgen/internal/history/display"
)

// chooseScope returns the packages to rewrite. One overlay serves all variants of a package, so
// it takes the one with the most files that compiles: names that are free there are free in all.
func (p *Plan) chooseScope() []instrument.Target {
	var scope []instrument.Target
	var runtime []string
	place := map[string]int{}
	for _, pkg := range p.source.Packages {
		own := p.isOwn(pkg) || instrument.ImportsCopy(pkg)
		wanted := instrument.ImportsCopy(pkg) || p.chosen(pkg) && (own || !pkg.Standard || !onlyComputes(pkg.Path()))
		target := instrument.Target{Package: pkg, Library: !own, Skip: modelledFiles(pkg)}
		for _, pattern := range p.choice.files {
			target.Skip = append(target.Skip, p.filesMatching(pkg, pattern)...)
		}
		switch i, seen := place[pkg.Path()]; {
		case !wanted || !pkg.Compiles() || pkg.IsTestMain():
		case bundle.IsRuntime(pkg.Path()):
			if p.choice.named[pkg.Path()] {
				runtime = append(runtime, pkg.Path())
			}
		case !seen:
			place[pkg.Path()] = len(scope)
			scope = append(scope, target)
		case len(pkg.GoFiles) > len(scope[i].GoFiles):
			scope[i] = target
		}
	}
	if len(runtime) > 0 {
		p.note("not recorded, as part of ddgen's runtime: %s", some(runtime))
	}
	return scope
}

// ownMarks returns the list by which the program tells the user's frames from a library's: each
// package's import path, and its folder as the compiler spells it with and without -trimpath.
func (p *Plan) ownMarks() string {
	var marks strings.Builder
	for _, pkg := range p.source.Packages {
		if !p.isOwn(pkg) && !instrument.ImportsCopy(pkg) || pkg.IsTestMain() || bundle.IsRuntime(pkg.Path()) {
			continue
		}
		folder := filepath.ToSlash(pkg.Dir)
		if module := pkg.Module; p.enabled("trimpath") && module != nil && module.Version != "" {
			folder = module.Path + "@" + module.Version + strings.TrimPrefix(pkg.Path(), module.Path)
		} else if p.enabled("trimpath") {
			folder = pkg.Path()
		}
		marks.WriteString(site.OwnMark(pkg.Path()) + site.OwnMark(folder))
	}
	return marks.String()
}

// ignoresOwnCode reports whether the user may have told ddgen to leave some of their own code alone, by a directive or by --skip.
func (p *Plan) ignoresOwnCode() bool {
	for _, pkg := range p.source.Packages {
		if !p.isOwn(pkg) || pkg.Standard {
			continue
		}
		if p.choice.skipped(pkg) || slices.ContainsFunc(p.choice.files, func(pattern string) bool { return len(p.filesMatching(pkg, pattern)) > 0 }) {
			return true
		}
		for _, path := range pkg.Abs(slices.Concat(pkg.GoFiles, pkg.CgoFiles)) {
			if source, _ := p.source.Overlay.ReadFile(path); bytes.Contains(source, []byte("//ddgen:ignore")) { // the compiler reports a file that is gone
				return true
			}
		}
	}
	return false
}

// expandPatterns spells out the packages of the command line if a pattern would come to match ddgen's runtime.
func (p *Plan) expandPatterns() {
	widens := func(pattern string) bool {
		return pattern == "work" || p.matcher(pattern)(&gotool.Package{ImportPath: bundle.Entry})
	}
	if paths := importPaths(p.named()); len(paths) > 0 && slices.ContainsFunc(p.line.Packages, widens) {
		p.line = p.line.WithPackages(paths)
	}
}

// isMain reports whether pkg is the user's own: in a main module or, with modules off, under the current folder.
func (p *Plan) isMain(pkg *gotool.Package) bool {
	if p.source.Go.Env.GOMOD == "" {
		return !pkg.Standard && gotool.Within(p.source.Go.Dir, pkg.Dir) && !strings.Contains(pkg.Path(), "/vendor/")
	}
	return pkg.Module != nil && pkg.Module.Main
}

// matcher interprets a package pattern as the go command does, among the packages of the build.
func (p *Plan) matcher(pattern string) func(*gotool.Package) bool {
	subject := (*gotool.Package).Path
	switch {
	case pattern == "all":
		return func(*gotool.Package) bool { return true }
	case pattern == "std":
		return func(pkg *gotool.Package) bool { return pkg.Standard }
	case isPath(pattern):
		pattern = filepath.ToSlash(p.source.Go.Abs(pattern))
		subject = func(pkg *gotool.Package) string { return filepath.ToSlash(pkg.Dir) }
	}
	stem, andBelow := strings.CutSuffix(strings.ToValidUTF8(pattern, "\uFFFD"), "/...")
	expression := strings.ReplaceAll(regexp.QuoteMeta(stem), `\.\.\.`, `.*`)
	if andBelow {
		expression += `(/.*)?`
	}
	matches := regexp.MustCompile("^" + expression + "$").MatchString
	return func(pkg *gotool.Package) bool { return matches(subject(pkg)) }
}

func isPath(pattern string) bool {
	return gobuild.IsLocalImport(filepath.ToSlash(pattern)) || filepath.IsAbs(pattern)
}

// excludeRuntimeImports takes out of scope the standard packages that cannot import ddgen's runtime.
func (p *Plan) excludeRuntimeImports(ctx context.Context) error {
	if !slices.ContainsFunc(p.scope, func(pkg instrument.Target) bool { return pkg.Standard }) {
		return nil
	}
	if err := p.wiring.Overlay.Write(p.overlayFile()); err != nil {
		return err
	}
	var complaints bytes.Buffer
	flags := slices.Concat(p.line.LoadFlags(), p.wiring.Flags, []string{"-overlay=" + p.overlayFile()})
	imported, err := p.wiring.Go.List(ctx, &complaints, flags, []string{bundle.Entry})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("cannot list the imports of ddgen's runtime: %s", strings.TrimSpace(complaints.String()))
	} else if err != nil {
		return err
	}
	var excluded []string
	p.scope = slices.DeleteFunc(p.scope, func(pkg instrument.Target) bool {
		path := pkg.Path()
		beneath := pkg.Standard && (belowRuntime.MatchString(path) || gotool.Lookup(imported, path) != nil)
		if beneath && !pkg.Library && path != patch.IO.Package && path != patch.OS.Package { // those are patched instead
			excluded = append(excluded, path)
		}
		return beneath
	})
	if len(excluded) > 0 {
		p.note("not recorded, because ddgen's runtime itself depends on it: %s", some(excluded))
	}
	return nil
}

// belowRuntime matches packages that the linker adds to the Go runtime, or whose layout it checks, and
// package testing, whose goroutines the runtime follows by itself.
var belowRuntime = regexp.MustCompile(`^(runtime/(cgo|race|msan|asan)|internal/runtime|crypto/internal/(fips140|boring))(/|$)|^testing$`)

// some lists the first few paths, public packages first.
func some(paths []string) string {
	rank := func(path string) string {
		if strings.Contains(path, "internal") {
			return "~" + path
		}
		return path
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(rank(a), rank(b)) })
	return display.List(slices.Compact(paths), 8)
}

func importPaths(packages []*gotool.Package) (paths []string) {
	for _, pkg := range packages {
		paths = append(paths, pkg.ImportPath)
	}
	return paths
}

// named returns the packages of the command line, without their test variants.
func (p *Plan) named() []*gotool.Package {
	return slices.DeleteFunc(slices.Clone(p.source.Packages), func(pkg *gotool.Package) bool {
		return pkg.DepOnly || pkg.ForTest != "" || pkg.IsTestMain()
	})
}

// compilingTests returns the named packages that compile together with their tests.
func (p *Plan) compilingTests() []*gotool.Package {
	broken := map[string]bool{}
	for _, pkg := range p.source.Packages {
		if !pkg.Compiles() && (pkg.Error != nil || len(pkg.GoFiles)+len(pkg.CgoFiles) > 0) {
			broken[pkg.ImportPath], broken[pkg.ForTest] = true, true
		}
	}
	return slices.DeleteFunc(p.named(), func(pkg *gotool.Package) bool {
		return broken[pkg.ImportPath] || broken[pkg.ImportPath+".test"]
	})
}
