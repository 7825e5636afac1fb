package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

// TestMain answers the go command's calls, as ddgen does.
func TestMain(m *testing.M) {
	var status int
	var err error
	switch {
	case slices.Index(os.Args, ToolHook) == 1:
		status, err = ServeTool(context.Background(), os.Args[2:])
	case slices.Index(os.Args, ExecHook) == 1:
		status, err = ServeExec(context.Background(), os.Args[2:])
	default:
		status = m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func TestTestPrograms(t *testing.T) {
	const test = `package p

import (
	"os"
	"testing"
)

func TestTouch(t *testing.T) {
	if err := os.WriteFile("touched", nil, 0o666); err != nil {
		t.Fatal(err)
	}
}
`
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	tree := cache.Files{
		"go.mod":      []byte("module example.com/app\n\ngo 1.24\n"),
		"a/p_test.go": []byte(test), "b/p_test.go": []byte(test), "untested/p.go": []byte("package p\n"),
	}
	if err := tree.Write(dir); err != nil {
		t.Fatal(err)
	}
	if cache, err := os.UserCacheDir(); err == nil { // a folder that lasts saves compiling the runtime
		t.Setenv("DDGEN_CACHE", filepath.Join(cache, "ddgen-test"))
	}
	line, err := cmdline.Parse(cmdline.Test, []string{"-C", dir, "./...", "-run", "Touch", "-cover"}, new(pflag.FlagSet))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Prepare(t.Context(), line, Options{Stdout: t.Output(), Stderr: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	defer plan.Close()
	programs, err := plan.TestPrograms(t.Context())
	if err != nil || len(programs) != 2 {
		t.Fatalf("got %d programs and %v, want 2", len(programs), err)
	}

	for i, name := range []string{"a", "b"} {
		program, touched := programs[i], filepath.Join(dir, name, "touched")
		if program.Package != "example.com/app/"+name || !slices.Contains(program.Args, "-test.run=Touch") {
			t.Errorf("program %d is %s %q", i, program.Package, program.Args)
		}
		if _, err := os.Stat(touched); err == nil {
			t.Errorf("%s has run already", name)
		}
		var output strings.Builder
		run := t.TempDir()
		if exit, err := launch.Record(program, run, launch.Streams{Out: &output, Err: &output}); err != nil || exit.Status != 0 {
			t.Fatalf("%s: %+v, %v\n%s", name, exit, err, &output)
		}
		if _, err := os.Stat(touched); err != nil {
			t.Errorf("%s has not run in its folder: %v", name, err)
		}
		if traces, err := trace.List(run); len(traces) != 1 {
			t.Errorf("%s left the traces %q, %v", name, traces, err)
		}
	}
}
