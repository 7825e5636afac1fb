package native

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// sentinel is the size of the marks between which go puts the build information.
const sentinel = 16

// BuildInfo returns modinfo, which is what go has given the linker, with the modules of the build without ddgen.
func BuildInfo(modinfo string, listed []*gotool.Package) (string, error) {
	if len(modinfo) < 2*sentinel {
		return modinfo, nil
	}
	end := len(modinfo) - sentinel
	info, err := debug.ParseBuildInfo(modinfo[sentinel:end])
	if err != nil {
		return "", fmt.Errorf("cannot read the program's build information: %w", err)
	}
	modules := map[string]*packages.Module{}
	for _, pkg := range listed {
		if pkg.Module != nil {
			modules[pkg.Module.Path] = pkg.Module
		}
	}
	info.Deps = slices.DeleteFunc(info.Deps, func(dep *debug.Module) bool { return modules[dep.Path] == nil })
	for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if original := modules[module.Path]; original != nil && !original.Main {
			*module = *describe(original)
		}
	}
	return modinfo[:sentinel] + info.String() + modinfo[end:], nil
}

func describe(module *packages.Module) *debug.Module {
	described := &debug.Module{Path: module.Path, Version: cmp.Or(module.Version, "(devel)")}
	if module.Replace != nil {
		described.Replace = describe(module.Replace)
	} else if stem, downloaded := strings.CutSuffix(module.GoMod, ".mod"); downloaded && module.Version != "" {
		sum, _ := os.ReadFile(stem + ".ziphash") // a vendored module has none
		described.Sum = strings.TrimSpace(string(sum))
	}
	return described
}
