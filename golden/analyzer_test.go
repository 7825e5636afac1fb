package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/unitchecker"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/rewrite"
)

const actAsVetTool = "GOLDEN_VET_TOOL"

func TestMain(m *testing.M) {
	if os.Getenv(actAsVetTool) != "" {
		unitchecker.Main(rewrite.Analyzer)
	}
	os.Exit(m.Run())
}

func TestVetToolGivesTheSameDiagnostics(t *testing.T) {
	w := newWorkspace(t, only(t, "error-directives", "error-left", "ignore", "cgo"))
	tool, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(actAsVetTool, "1")
	var want []string
	for _, c := range w.cases {
		for line := range strings.Lines(c.want("diagnostics")) {
			want = append(want, c.name+"/"+line)
		}
	}
	var got []string
	for finding := range w.vet(t, "-vettool", tool) {
		got = append(got, strings.Replace(finding, string(filepath.Separator), "/", 1))
	}
	slices.Sort(got)
	slices.Sort(want)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnalyzerListsSites(t *testing.T) {
	w := newWorkspace(t, only(t, "first-generics"))
	pkgs, err := packages.Load(&packages.Config{Mode: rewrite.LoadMode, Dir: w.dir, Env: environment()}, w.patterns("")...)
	if err != nil {
		t.Fatal(err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{rewrite.Analyzer}, pkgs, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, site := range graph.Roots[0].Result.([]*rewrite.Site) {
		got = append(got, fmt.Sprintf("%s %d: %s %s (%T)", site.Function, site.Ordinal, site.Kind, site.Name, site.Node))
	}
	want := []string{
		"pass 0: send c (*ast.SendStmt)",
		"main 0: main main (*ast.FuncDecl)",
		"main 1: make c (*ast.CallExpr)",
		"main 2: go pass (*ast.GoStmt)",
		"main 3: select  (*ast.SelectStmt)",
		"main 4: receive case c (*ast.CommClause)",
		"main 5: send case chan error(nil) (*ast.CommClause)",
		"main 6: send c (*ast.SendStmt)",
		"main 7: receive c (*ast.UnaryExpr)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestBadInput(t *testing.T) {
	w := newWorkspace(t, only(t, "first-generics"))
	path := filepath.Join(w.dir, "first-generics", "main.go")
	original, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name, loaded, read, want string
		mode                     packages.LoadMode
	}{
		{"no types", string(original), "", "rewrite.LoadMode", packages.LoadFiles},
		{"type error", string(original) + "var _ = missing", "", "undefined: missing", rewrite.LoadMode},
		{"grown", string(original), string(original) + "\n", "changed after it was loaded", rewrite.LoadMode},
		{"edited", string(original), strings.ReplaceAll(string(original), "pass", "give"), "changed after it was loaded", rewrite.LoadMode},
	} {
		write(t, path, []byte(test.loaded))
		pkgs, err := packages.Load(&packages.Config{Mode: test.mode, Dir: w.dir, Env: environment()}, w.patterns("")...)
		if err != nil {
			t.Fatal(err)
		}
		_, err = rewrite.Package(pkgs[0], rewrite.Options{ReadFile: func(string) ([]byte, error) { return []byte(test.read), nil }})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got error %v, want one with %q", test.name, err, test.want)
		}
	}
}
