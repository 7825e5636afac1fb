package build

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/gotool"
)

// A choice is what --deps, --skip and --net make of the packages of a build.
type choice struct {
	named   map[string]bool // the import paths on the command line
	deps    func(*gotool.Package) bool
	adopted func(*gotool.Package) bool // the dependencies that count as the user's code
	skipped func(*gotool.Package) bool
	files   []string // the patterns of --skip that name files
}

// noDeps is the value of --deps that matches nothing.
const noDeps = "none"

func isFilePattern(pattern string) bool { return strings.HasSuffix(pattern, ".go") }

// choose reads the options, and says which of their patterns match nothing.
func (p *Plan) choose() error {
	c := choice{named: map[string]bool{}, deps: func(*gotool.Package) bool { return true }}
	for _, pkg := range p.source.Packages {
		c.named[pkg.Path()] = c.named[pkg.Path()] || !pkg.DepOnly
	}
	if p.options.Deps == nil && slices.ContainsFunc(p.named(), func(pkg *gotool.Package) bool { return bundle.IsRuntime(pkg.Path()) }) {
		// A library that the runtime's own tests import cannot import the runtime.
		p.options.Deps, p.options.Net = []string{noDeps}, NetOff
	}
	deps := slices.DeleteFunc(slices.Clone(p.options.Deps), func(pattern string) bool { return pattern == noDeps })
	if p.options.Deps != nil {
		c.deps = p.anyOf("--deps", deps)
	}
	byName := p.anyOf("", slices.DeleteFunc(deps, func(pattern string) bool { return pattern == "all" }))
	c.adopted = func(pkg *gotool.Package) bool { return !pkg.Standard && byName(pkg) }

	var packages []string
	for _, pattern := range p.options.Skip {
		// The last element of an import path may end in .go too, as in github.com/nats-io/nats.go.
		if !isFilePattern(pattern) || slices.ContainsFunc(p.source.Packages, p.matcher(pattern)) {
			packages = append(packages, pattern)
			continue
		}
		if _, err := path.Match(filepath.ToSlash(pattern), ""); err != nil {
			return fmt.Errorf("--skip %s: %w", pattern, err)
		}
		c.files = append(c.files, pattern)
		if !slices.ContainsFunc(p.source.Packages, func(pkg *gotool.Package) bool { return len(p.filesMatching(pkg, pattern)) > 0 }) {
			p.note("--skip %s matches no file in this build", pattern)
		}
	}
	c.skipped = p.anyOf("--skip", packages)
	p.choice = c
	return nil
}

// anyOf returns a test of whether a package matches one of patterns. With a flag's name, it reports those that match none.
func (p *Plan) anyOf(flag string, patterns []string) func(*gotool.Package) bool {
	var matchers []func(*gotool.Package) bool
	for _, pattern := range patterns {
		matches := p.matcher(pattern)
		if flag != "" && !slices.ContainsFunc(p.source.Packages, matches) {
			p.note("%s %s matches no package in this build", flag, pattern)
		}
		matchers = append(matchers, matches)
	}
	return func(pkg *gotool.Package) bool {
		return slices.ContainsFunc(matchers, func(matches func(*gotool.Package) bool) bool { return matches(pkg) })
	}
}

// filesMatching returns the files of pkg that a pattern names: by a path, or by the last elements of their path or of their import path and name.
func (p *Plan) filesMatching(pkg *gotool.Package, pattern string) []string {
	pattern = filepath.ToSlash(pattern)
	if isPath(pattern) {
		pattern = filepath.ToSlash(p.source.Go.Abs(pattern))
	}
	endsSo := func(whole string) bool {
		elements := strings.Split(whole, "/")
		end := strings.Join(elements[max(0, len(elements)-1-strings.Count(pattern, "/")):], "/")
		matched, _ := path.Match(pattern, end) // choose has checked the pattern
		return matched || end == pattern
	}
	return slices.DeleteFunc(slices.Concat(pkg.GoFiles, pkg.CgoFiles), func(name string) bool {
		return !endsSo(filepath.ToSlash(filepath.Join(pkg.Dir, name))) && !endsSo(pkg.Path()+"/"+name)
	})
}

// isOwn reports whether pkg counts as the user's code, and not as a library.
func (p *Plan) isOwn(pkg *gotool.Package) bool {
	return p.choice.named[pkg.Path()] || p.isMain(pkg) || p.choice.adopted(pkg)
}

// chosen reports whether the options let pkg be instrumented.
func (p *Plan) chosen(pkg *gotool.Package) bool {
	asked := p.isOwn(pkg) || p.choice.deps(pkg) || p.options.Net == NetOn && isTransport(pkg)
	return asked && !p.choice.skipped(pkg)
}

// instruments reports whether the build has a package, and the options let it be instrumented.
func (p *Plan) instruments(importPath string) bool {
	pkg := gotool.Lookup(p.source.Packages, importPath)
	return pkg != nil && p.chosen(pkg)
}

// A NetMode says whether a build records connections.
type NetMode uint8

// The modes.
const (
	NetDefault NetMode = iota // it does, unless other options leave out a package that a replay of them needs
	NetOn                     // it does, and instruments those packages
	NetOff
)

// isTransport reports whether pkg has goroutines that stand between the program's and its connections.
// Without their events no edge would lead from a call to its bytes, and a replay could not repeat their writes.
func isTransport(pkg *gotool.Package) bool {
	return slices.ContainsFunc([]string{"net/http", "net/rpc", "crypto/tls", "golang.org/x/net/http2", "google.golang.org/grpc"}, func(root string) bool {
		return within(root, pkg.Path())
	})
}

// within reports whether an import path is root or lies beneath it.
func within(root, importPath string) bool { return strings.HasPrefix(importPath+"/", root+"/") }

// recordsNet reports whether the build records connections.
func (p *Plan) recordsNet() bool {
	net := gotool.Lookup(p.source.Packages, "net")
	if net == nil || p.options.Net == NetOff || p.choice.skipped(net) || !hasUnixSockets(p.source.Go.Env.GOOS) {
		return false
	}
	return p.options.Net == NetOn || p.missingTransport() == nil
}

func hasUnixSockets(system string) bool {
	return !slices.Contains([]string{"windows", "plan9", "js", "wasip1"}, system)
}

// missingTransport returns a package of the build that [isTransport] and is not instrumented, or nil.
func (p *Plan) missingTransport() *gotool.Package {
	for _, pkg := range slices.Backward(p.source.Packages) {
		if isTransport(pkg) && !p.chosen(pkg) {
			return pkg
		}
	}
	return nil
}

// checkNet refuses a --net that cannot be had, and says when other options have turned it off.
func (p *Plan) checkNet() error {
	switch system, missing := p.source.Go.Env.GOOS, p.missingTransport(); {
	case p.options.Net == NetOn && !hasUnixSockets(system):
		return fmt.Errorf("--net needs a Unix system, and this build is for %s", system)
	case p.options.Net == NetDefault && hasUnixSockets(system) && missing != nil:
		p.note("connections are not recorded, since %s is left out; --net takes in both", missing.Path())
	}
	return nil
}

// narrowed returns the flags by which the build sees less than the whole program, or "".
func (p *Plan) narrowed() string {
	var flags []string
	if p.options.Deps != nil && !slices.Contains(p.options.Deps, "all") {
		flags = append(flags, "--deps="+strings.Join(p.options.Deps, ","))
	}
	if len(p.options.Skip) > 0 {
		flags = append(flags, "--skip="+strings.Join(p.options.Skip, ","))
	}
	if p.options.Net == NetOff {
		flags = append(flags, "--net=false")
	}
	return strings.Join(flags, " ")
}
