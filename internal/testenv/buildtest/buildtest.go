// Package buildtest builds instrumented programs for tests.
package buildtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// Main is the TestMain of a package that builds. The go command calls the program that prepared a build for each of its tools.
func Main(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != build.ToolHook {
		os.Exit(m.Run())
	}
	status, err := build.ServeTool(context.Background(), os.Args[2:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// Program builds the main package in dir, recording the calls of some functions. It gives the test its own store and sockets.
func Program(t testing.TB, dir string, calls ...string) launch.Program {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if cache, err := os.UserCacheDir(); err == nil { // a folder that lasts saves compiling the runtime
		t.Setenv("DDGEN_CACHE", filepath.Join(cache, "ddgen-test"))
	}
	t.Setenv("DDGEN_NATS", "")
	t.Setenv("DDGEN_STORE", t.TempDir())
	t.Setenv("DDGEN_SOCKETS", filepath.Join(t.TempDir(), "s"))
	here, err := os.Getwd()
	check(err)
	t.Chdir(dir)
	defer t.Chdir(here)
	line, err := cmdline.Parse(cmdline.Run, []string{"."}, pflag.NewFlagSet("", pflag.ContinueOnError))
	check(err)
	plan, err := build.Prepare(t.Context(), line, build.Options{Calls: calls, Stdout: os.Stderr, Stderr: os.Stderr})
	check(err)
	t.Cleanup(plan.Close)
	program, err := plan.Program(t.Context())
	check(err)
	return *program
}
