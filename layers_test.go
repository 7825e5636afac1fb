package ddgen_test

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

// The layers of docs/design.md, lowest first. A folder stands for all that is below it, unless a longer one is listed.
var (
	sharedLayers  = [][]string{{"internal/base", "clock", "logging", "replay", "snapshot/algorithm"}}
	programLayers = [][]string{
		{"internal/runtime"},
		{"internal/runtime/ops"},
		{"internal/runtime/modes"},
		{"internal/runtime/process"},
		{"rt", "snapshot"},
	}
	toolLayers = [][]string{
		{"internal/scratch", "internal/gotext", "internal/history", "rewrite", "replay/planner"},
		{"internal/analysis"},
		{"internal/run"},
		{"internal/build", "internal/remote", "."},
		{"internal/query"},
		{"internal/ui"},
		{"cmd"},
	}
	unlayered = []string{"examples", "golden", "internal/testenv"}
)

// A layer is where a package stands: on a side, at a height.
type layer struct {
	side   string
	height int
}

func layerOf(importPath string) (found layer) {
	dir, longest := strings.TrimPrefix(strings.TrimPrefix(importPath, runtimepath.Module), "/"), 0
	if dir == "" {
		dir = "."
	}
	for side, layers := range map[string][][]string{"shared": sharedLayers, "program": programLayers, "tool": toolLayers, "test": {unlayered}} {
		for height, folders := range layers {
			for _, folder := range folders {
				if strings.HasPrefix(dir+"/", folder+"/") && len(folder) > longest {
					found, longest = layer{side, height}, len(folder)
				}
			}
		}
	}
	return found
}

func (l layer) mayImport(other layer) bool {
	return l.side == "test" || other.side == "shared" || l.side == other.side && l.height >= other.height
}

func inModule(importPath string) bool {
	return strings.HasPrefix(importPath+"/", runtimepath.Module+"/")
}

func loadImports(t *testing.T, system string, pattern string) []*packages.Package {
	t.Helper()
	pkgs, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedModule,
		Env:  append(os.Environ(), "GOOS="+system),
	}, pattern)
	if err != nil || len(pkgs) == 0 || packages.PrintErrors(pkgs) > 0 {
		t.Fatalf("cannot load %s for %s: %v", pattern, system, err)
	}
	return pkgs
}

var systems = []string{"linux", "darwin", "windows"}

func TestImportsFollowTheLayers(t *testing.T) {
	for _, system := range systems {
		for _, pkg := range loadImports(t, system, "./...") {
			own := layerOf(pkg.PkgPath)
			if own.side == "" {
				t.Errorf("%s is in no layer", pkg.PkgPath)
			}
			for path, imported := range pkg.Imports {
				switch {
				case inModule(path) && !own.mayImport(layerOf(path)):
					t.Errorf("on %s, %s imports %s, which is on the other side or in a higher layer", system, pkg.PkgPath, path)
				case !inModule(path) && imported.Module != nil && (own.side == "shared" || own.side == "program"):
					t.Errorf("on %s, %s imports %s, but is linked into other people's programs", system, pkg.PkgPath, path)
				}
			}
		}
	}
}

// What rt imports cannot be instrumented, and cgo turns off Go's deadlock error.
func TestRuntimeLeavesLibrariesToThePrograms(t *testing.T) {
	for _, system := range systems {
		for pkg := range packages.Postorder(loadImports(t, system, "./rt")) {
			if slices.Contains([]string{"net", "context", "os/signal", "testing", "runtime/cgo"}, pkg.PkgPath) {
				t.Errorf("on %s, rt reaches %s", system, pkg.PkgPath)
			}
		}
	}
}

func TestDesignListsEveryPackage(t *testing.T) {
	design, err := os.ReadFile("docs/design.md")
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]bool{}
	_, section, _ := strings.Cut(string(design), "\n## Packages\n")
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").FindAllStringSubmatch(strings.Split(section, "\n## ")[0], -1) {
		for name := range strings.SplitSeq(row[1], ", ") {
			listed[strings.Trim(name, "`")] = true
		}
	}
	for _, pkg := range loadImports(t, runtime.GOOS, "./...") {
		name := strings.TrimPrefix(strings.TrimPrefix(pkg.PkgPath, runtimepath.Module+"/"), "internal/")
		if !listed[name] && name != runtimepath.Module && layerOf(pkg.PkgPath).side != "test" {
			t.Errorf("docs/design.md does not list %s", name)
		}
		delete(listed, name)
	}
	for name := range listed {
		t.Errorf("docs/design.md lists %s, which is no package", name)
	}
}
