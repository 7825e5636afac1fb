package build

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/native"
)

// graphFile holds, in the scratch folder, the packages of the build without ddgen, as far as package native reads them.
const graphFile = "graph.json"

func (p *Plan) graph() (packages []*gotool.Package) {
	for _, pkg := range p.source.Packages {
		packages = append(packages, &gotool.Package{
			ImportPath: pkg.ImportPath, Name: pkg.Name, Standard: pkg.Standard, ForTest: pkg.ForTest,
			Module: pkg.Module, Imports: pkg.Imports, Export: pkg.Export,
		})
	}
	return packages
}

// initOrder returns the value of the variable ddgenInitOrder in the patched package runtime.
func (c importConfig) initOrder(graph []*gotool.Package) string {
	for _, pkg := range graph {
		if pkg.Standard { // one that imports nothing with a task has not been rewritten
			pkg.Export = c.archive(pkg.Path())
		}
	}
	// Dependencies come first, and a test's main package may import a program.
	for _, main := range slices.Backward(graph) {
		if main.Name != "main" || main.ForTest != "" || c.archive(main.ImportPath) == "" {
			continue
		}
		order := ","
		for _, pkg := range native.InitOrder(graph, main) {
			if pkg.Package == main || !pkg.Standard && !bundle.IsRuntime(pkg.Path()) {
				order += pkg.Prefix + ","
			}
		}
		return order
	}
	return ""
}

// withNativeBuildInfo returns c with the modules that the program has without ddgen.
func (c importConfig) withNativeBuildInfo(graph []*gotool.Package) (importConfig, error) {
	before, rest, found := strings.Cut(string(c), "\nmodinfo ")
	quoted, after, _ := strings.Cut(rest, "\n")
	if !found {
		return c, nil
	}
	modinfo, err := strconv.Unquote(quoted)
	if err == nil {
		modinfo, err = native.BuildInfo(modinfo, graph)
	}
	return importConfig(before + "\nmodinfo " + strconv.Quote(modinfo) + "\n" + after), err
}
