package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ddgen/ddgen/internal/testenv/longtest"
)

// firstRelease is the commit whose binaries speak the dialect of internal/run/launch/legacy.go.
const firstRelease = "b5fca59"

// TestRunsOfTheFirstRelease builds that release as $OLD, for a script that records with it and goes on with this ddgen.
func TestRunsOfTheFirstRelease(t *testing.T) {
	longtest.Require(t)
	shared, source := sharedEnvironment(t), t.TempDir()
	archive, old := filepath.Join(source, "source.tar"), filepath.Join(source, "old.exe")
	if output, err := exec.Command("git", "-C", shared["CHECKOUT"], "archive", "-o", archive, firstRelease).CombinedOutput(); err != nil {
		if os.Getenv("DDGEN_TEST_ALL") != "" {
			t.Fatalf("git archive: %v: %s", err, output)
		}
		t.Skipf("the checkout does not have commit %s: %s", firstRelease, output)
	}
	for _, words := range [][]string{{"tar", "-xf", archive}, {"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", old, "./cmd/ddgen"}} {
		command := exec.Command(words[0], words[1:]...)
		command.Dir = source
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", words, err, output)
		}
	}
	shared["OLD"] = old
	delete(shared, "DDGEN_PROGRESS") // the script's program lists the variables of ddgen's that reach it
	testscript.Run(t, testscript.Params{
		Files:               []string{filepath.Join("testdata", "first_release.txtar")},
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": scriptStatus},
		Setup: func(env *testscript.Env) error {
			for name, value := range shared {
				env.Setenv(name, value)
			}
			env.Setenv("DDGEN_STORE", filepath.Join(env.WorkDir, ".runs"))
			return nil
		},
	})
}
