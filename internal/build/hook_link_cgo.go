package build

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// computingRules tells one way of judging C code from another, so that go links again.
// Raise the number when a verdict changes for another reason than these lists.
func computingRules() string {
	return "1" + computingFunctions + mathFunctions + computingPatterns + toolchainPatterns + plainLinkFlags
}

// cgoImportPaths returns the packages whose C code a link has to judge.
func cgoImportPaths(packages []*gotool.Package) (paths []string) {
	for _, pkg := range packages {
		if len(pkg.CgoFiles) > 0 && !pkg.Standard && !slices.Contains(paths, pkg.Path()) {
			paths = append(paths, pkg.Path())
		}
	}
	return paths
}

// computingC returns the value of the variable ddgen.computingC: those of importPaths that are linked and whose C code
// only computes, as in ",example.com/hash,main,". A replay may execute such code, since it neither sees nor changes
// anything outside the process. The package in mainArchive is named main, as it is in stack traces.
func (c importConfig) computingC(importPaths []string, mainArchive string) string {
	linked := map[string]*cgoPackage{}
	for _, name := range importPaths {
		archive := c.archive(name)
		if archive == "" {
			continue
		}
		if archive == mainArchive {
			name = "main"
		}
		linked[name] = readCgoPackage(archive)
	}
	doubts := cgoDoubts(linked)
	list := ","
	for _, name := range slices.Sorted(maps.Keys(linked)) {
		if doubts[name] == nil {
			list += name + ","
		}
	}
	return list
}

// cgoDoubts says, for each package of a link whose C code may do more than compute, why that is.
//
// It goes by names alone. So it misses a function that the code is handed as a pointer by another package.
func cgoDoubts(linked map[string]*cgoPackage) map[string]error {
	doubts := map[string]error{}
	users := map[string][]string{} // of each package, those that may run its code
	for name, pkg := range linked {
		used, err := pkg.resolve(linked)
		if err != nil {
			doubts[name] = err
		}
		for _, other := range used {
			users[other] = append(users[other], name)
		}
	}
	for queue := slices.Collect(maps.Keys(doubts)); len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			if doubts[user] == nil {
				doubts[user] = fmt.Errorf("uses %s", queue[0])
				queue = append(queue, user)
			}
		}
	}
	return doubts
}

// resolve returns the packages of the link that p takes symbols from.
// It fails if p's own code, or what it takes from elsewhere, may do more than compute.
func (p *cgoPackage) resolve(linked map[string]*cgoPackage) (used []string, err error) {
	if p.doubt != nil {
		return nil, p.doubt
	}
	var unknown []string
	found := map[string]bool{}
	for name, other := range linked {
		if other == p {
			continue
		}
		// A package's definition takes the place of the C library's, and a strong one that of a weak one.
		uses := false
		for symbol := range p.needs {
			if other.defines[symbol] != undefined {
				found[symbol], uses = true, true
			}
		}
		for symbol, how := range p.defines {
			uses = uses || how == weak && other.defines[symbol] == strong
		}
		if uses {
			used = append(used, name)
		}
	}
	for symbol := range p.needs {
		if !found[symbol] && !isToolchainSymbol(symbol) && (!isComputingSymbol(symbol) || p.mayTakeFromOwnLibrary(symbol)) {
			unknown = append(unknown, symbol)
		}
	}
	if len(unknown) > 0 {
		slices.Sort(unknown)
		return nil, fmt.Errorf("needs %s", strings.Join(unknown, ", "))
	}
	return used, nil
}

// mayTakeFromOwnLibrary reports whether a symbol with a standard name may come from a library that p's flags name.
// No library has to be searched for that: cgo has linked the package for a trial, and noted where each symbol was found.
func (p *cgoPackage) mayTakeFromOwnLibrary(symbol string) bool {
	return p.linksLibrary && !isStandardLibrary(p.sharedLibrary[symbol])
}
