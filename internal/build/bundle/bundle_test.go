package bundle

import (
	"go/build/constraint"
	"os/exec"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/testenv/longtest"
)

func TestConstrain(t *testing.T) {
	for source, want := range map[string]string{
		"// Doc.\npackage p\n":                       "//go:build go1.26\n\n// Doc.\npackage p\n",
		"// Note.\n\n//go:build a || b\n\npackage p": "// Note.\n\n//go:build go1.26 && (a || b)\n\npackage p",
		"package p\n\n//go:build a\n":                "//go:build go1.26\n\npackage p\n\n//go:build a\n",
	} {
		if got, err := constrain([]byte(source), &constraint.TagExpr{Tag: language}); string(got) != want {
			t.Errorf("constrain(%q) = %q, %v, want %q", source, got, err, want)
		}
	}
}

func TestModuleHasTheRuntimeAndNoTests(t *testing.T) {
	files, err := Module()
	if err != nil {
		t.Fatal(err)
	}
	assembly := false
	for name := range files {
		assembly = assembly || strings.HasSuffix(name, ".s")
		if strings.Contains(name, "_test.go") || strings.Contains(name, "testdata") {
			t.Errorf("the module holds %s", name)
		}
	}
	if !assembly {
		t.Error("the module holds no assembly")
	}
	for path, want := range map[string]bool{
		"/rt": true, "/rt_test": true, "/replay": true, "/internal/base/store": true,
		"": false, "/internal": false, "/rewrite": false, "/replay/planner": false, "/examples/bank": false, "2/rt": false,
	} {
		if Contains(runtimepath.Module+path) != want {
			t.Errorf("Contains(%q) = %v", runtimepath.Module+path, !want)
		}
	}
}

// The copy must build in an old module that knows nothing of ddgen, and vanish without its tag.
func TestRerooted(t *testing.T) {
	longtest.Require(t)
	files, err := Rerooted("example.com/app/internal/ddgen", "ddgen")
	if err != nil {
		t.Fatal(err)
	}
	tree := cache.Files{"go.mod": []byte("module example.com/app\n\ngo 1.13\n")}
	for name, content := range files {
		tree["internal/ddgen/"+name] = content
	}
	dir := t.TempDir()
	if err := tree.Write(dir); err != nil {
		t.Fatal(err)
	}
	goCommand := func(args ...string) string {
		command := exec.Command("go", args...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args, err, output)
		}
		return string(output)
	}
	goCommand("build", "-tags=ddgen", "-gcflags=example.com/...=-N -l -dwarf=false", "./internal/ddgen/rt", "./...")
	if output := goCommand("list", "./..."); !strings.Contains(output, "matched no packages") {
		t.Errorf("without the tag, go list finds:\n%s", output)
	}
}
