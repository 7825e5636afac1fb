package instrument

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
)

const (
	library = "package lib\n\nfunc New() chan int { return make(chan int) }\n"
	program = "package main\n\nimport \"m/lib\"\n\nfunc main() { close(lib.New()) }\n"
)

// A module has a library and two programs, and a cache of its own.
type module struct {
	*testing.T
	tool  *gotool.Go
	cache *cache.Cache
}

func newModule(t *testing.T) *module {
	t.Setenv("DDGEN_CACHE", t.TempDir())
	t.Setenv("GOTMPDIR", t.TempDir())
	tool, toolErr := gotool.Find(t.Context(), t.TempDir())
	kept, cacheErr := cache.Open()
	if err := errors.Join(toolErr, cacheErr); err != nil {
		t.Fatal(err)
	}
	m := &module{t, tool, kept}
	for name, text := range map[string]string{"go.mod": "module m\n\ngo 1.24\n", "lib/lib.go": library, "a/main.go": program, "b/main.go": program} {
		m.write(name, text)
	}
	return m
}

func (m *module) write(name, text string) {
	if err := (cache.Files{name: []byte(text)}).Write(m.tool.Dir); err != nil {
		m.Fatal(err)
	}
}

// source returns the listing of a program, with the library and the program as targets.
func (m *module) source(main string) (*Source, []Target) {
	listed, err := m.tool.List(m.Context(), m.Output(), nil, []string{main})
	if err != nil {
		m.Fatal(err)
	}
	return &Source{Go: m.tool, Packages: listed}, []Target{{Package: gotool.Lookup(listed, "m/lib"), Library: true}, {Package: gotool.Lookup(listed, main)}}
}

func TestOnlyWhatHasChangedIsRewrittenAndNothingIsCompiled(t *testing.T) {
	m := newModule(t)
	for _, step := range []struct{ name, library, main, want string }{
		{"the first build", library, "m/a", "m/lib m/a"},
		{"no change", library, "m/a", ""},
		{"another program", library, "m/b", "m/b"},
		{"a change to lines and bodies", "\n\n" + strings.Replace(library, "int)", "int, 1)", 1), "m/a", "m/lib"},
		{"a change to types", strings.ReplaceAll(library, "int", "bool"), "m/a", "m/lib m/a"},
	} {
		m.write("lib/lib.go", step.library)
		source, targets := m.source(step.main)
		source.Go = &gotool.Go{Path: "no go command", Env: m.tool.Env}
		var rewritten []string // the one imports the other, so they take turns
		source.OnRewrite = func(target Target) { rewritten = append(rewritten, target.ImportPath) }
		results, err := source.Rewrite(t.Context(), m.cache, targets)
		if err != nil {
			t.Fatalf("%s: %v", step.name, err)
		}
		if got := strings.Join(rewritten, " "); got != step.want {
			t.Errorf("%s: rewrote %q, want %q", step.name, got, step.want)
		}
		if slices.ContainsFunc(results, func(r *Result) bool { return len(r.Files) != 1 }) {
			t.Errorf("%s: a package lacks its file: %+v, %+v", step.name, results[0], results[1])
		}
	}
}

func TestUnreadablePackageIsLeftAndItsImportersAreRewritten(t *testing.T) {
	m := newModule(t)
	m.write("future.txt", library+"\nsyntax of a later Go\n")
	for _, remembered := range []bool{false, true} {
		source, targets := m.source("m/a")
		// The go command is not given this overlay, so it stands for a compiler that can read more than ddgen.
		source.Overlay = gotool.Overlay{targets[0].Sources()[0]: filepath.Join(m.tool.Dir, "future.txt")}
		if remembered {
			source.Go = &gotool.Go{Path: "no go command", Env: m.tool.Env}
		}
		results, err := source.Rewrite(t.Context(), m.cache, targets)
		if err != nil {
			t.Fatal(err)
		}
		if left := results[0]; !strings.Contains(left.Failure, "lib.go:5:1") || strings.Contains(left.Failure, "\n") || len(left.Files) > 0 {
			t.Errorf("the library has %+v", left)
		}
		if main := results[1]; main.Failure != "" || len(main.Files) != 1 {
			t.Errorf("the program has %+v", main)
		}
	}
}

func TestPackagesThatPinAProcessorAreLeft(t *testing.T) {
	const linked = "\n//go:linkname Pin runtime.procPin\nfunc Pin() int\n\nfunc Unpin() {}\n"
	m := newModule(t)
	m.write("lib/lib.go", strings.Replace(library, "\n", "\n\nimport _ \"unsafe\"\n", 1)+linked)
	m.write("b/main.go", strings.Replace(program, "close(", "lib.Pin(); close(", 1))
	for main, want := range map[string]string{"m/a": "", "m/b": "it uses lib.Pin"} {
		source, targets := m.source(main)
		results, err := source.Rewrite(t.Context(), m.cache, targets)
		if err != nil {
			t.Fatal(err)
		}
		if lib := results[0]; !strings.HasPrefix(lib.Failure, "it uses runtime.procPin") || len(lib.Files) > 0 {
			t.Errorf("the library: %+v", lib)
		}
		if got := results[1]; !strings.HasPrefix(got.Failure, want) || (len(got.Files) > 0) != (want == "") {
			t.Errorf("%s: %+v", main, got)
		}
	}
}

func TestGenericMethodDoesNotKeepImportersFromBeingRewritten(t *testing.T) {
	m := newModule(t)
	source, targets := m.source("m/a")
	m.write("lib/lib.go", library+"\ntype T struct{}\n\nfunc (T) Same[V any](v V) V { return v }\n")
	targets[0].Module.GoVersion = "1.27"
	source.Go = &gotool.Go{Path: "no go command", Env: m.tool.Env}
	results, err := source.Rewrite(t.Context(), m.cache, targets[1:])
	if err != nil || len(results[0].Files) != 1 {
		t.Errorf("got %v, %v", results, err)
	}
}

func TestBrokenPackageGetsTheCompilersError(t *testing.T) {
	m := newModule(t)
	m.write("lib/lib.go", library+"\nvar _ string = 1\n")
	source, targets := m.source("m/a")
	if _, err := source.Rewrite(t.Context(), m.cache, targets); !errors.Is(err, ErrBroken) {
		t.Fatalf("got %v", err)
	}
	if lib, main := targets[0], targets[1]; lib.Error == nil || !strings.Contains(lib.Error.Err, "# m/lib\n") || main.Error != nil || main.Compiles() {
		t.Errorf("the library has the error %v, and the program %v", lib.Error, main.Error)
	}
}

func TestRewriteDoesNotWaitForWorkUnderWay(t *testing.T) {
	m := newModule(t)
	source, targets := m.source("m/a")
	ctx, interrupt := context.WithCancel(t.Context())
	source.OnRewrite = func(Target) {
		interrupt()
		select {} // as a huge package seems to
	}
	if _, err := source.Rewrite(ctx, m.cache, targets); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
