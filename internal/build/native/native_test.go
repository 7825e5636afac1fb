package native

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

func TestInitOrder(t *testing.T) {
	idle := filepath.Join(t.TempDir(), "archive")
	if err := os.WriteFile(idle, []byte("no task"), 0o600); err != nil {
		t.Fatal(err)
	}
	listed := []*gotool.Package{
		{ImportPath: "z/constants", Export: idle},
		{ImportPath: "os"},
		{ImportPath: "a", Imports: []string{"os"}},
		{ImportPath: "b", Imports: []string{"z/constants", "unsafe"}},
		{ImportPath: "c/yaml.v3 [c.test]"},
		{ImportPath: "unused"},
		{ImportPath: "c.test", Imports: []string{"c/yaml.v3 [c.test]", "a", "b"}},
	}
	var order []string
	for _, pkg := range InitOrder(listed, listed[len(listed)-1]) {
		order = append(order, pkg.Prefix)
	}
	if got, want := strings.Join(order, " "), "b c/yaml%2ev3 os a main"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBuildInfo(t *testing.T) {
	stem := filepath.Join(t.TempDir(), "v1.2.0")
	if err := os.WriteFile(stem+".ziphash", []byte("h1:sum"), 0o600); err != nil {
		t.Fatal(err)
	}
	marked := func(text string) string { return strings.Repeat("<", sentinel) + text + strings.Repeat(">", sentinel) }
	const head, tail = "path\tapp\nmod\tapp\tv0.1.0+dirty\t\n", "build\t-compiler=gc\n"
	got, err := BuildInfo(marked(head+"dep\ta\tv1.2.0\n=>\t/cache/a\t(devel)\t\n\ndep\tb\tv1.0.0\n=>\t./vendor/b\t(devel)\t\n\ndep\tddgen\tv0.0.0\t\n"+tail),
		[]*gotool.Package{
			{},
			{Module: &packages.Module{Path: "app", Main: true}},
			{Module: &packages.Module{Path: "a", Version: "v1.2.0", GoMod: stem + ".mod"}},
			{Module: &packages.Module{Path: "b", Version: "v1.0.0", Replace: &packages.Module{Path: "../b", GoMod: "../b/go.mod"}}},
		})
	if want := marked(head + "dep\ta\tv1.2.0\th1:sum\ndep\tb\tv1.0.0\n=>\t../b\t(devel)\t\n\n" + tail); err != nil || got != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}
