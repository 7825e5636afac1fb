package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/goproxytest"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/testenv/longtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ddgen": main})
}

// TestScript runs testdata/script/*.txtar. Beside testscript's own commands, a script has
//
//	status N PROGRAM [ARGS]   like exec, and the exit status must be N
//	report                    prints the findings that the last command wrote to stderr
//
// the conditions [cgo] and [long], $CHECKOUT, the root of ddgen's module, and $TESTPROXY, which serves testdata/mod.
// Scripts share go's caches and ddgen's, so that little is compiled twice, but each has its own store of runs.
func TestScript(t *testing.T) {
	shared := sharedEnvironment(t)
	shared["TESTPROXY"] = goproxytest.NewTestServer(t, filepath.Join("testdata", "mod"), "127.0.0.1:0").URL
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		UpdateScripts:       *historytest.Update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"report": scriptReport, "status": scriptStatus},
		Condition: func(name string) (bool, error) {
			switch name {
			case "cgo":
				return shared["CGO_ENABLED"] == "1", nil
			case "long":
				return longtest.Enabled(), nil
			}
			return false, errors.New("unknown condition")
		},
		Setup: func(env *testscript.Env) error {
			for name, value := range shared {
				env.Setenv(name, value)
			}
			env.Setenv("DDGEN_STORE", filepath.Join(env.WorkDir, ".runs"))
			return nil
		},
	})
}

func sharedEnvironment(t testing.TB) map[string]string {
	output, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	var shared map[string]string
	if err := json.Unmarshal(output, &shared); err != nil {
		t.Fatal(err)
	}
	shared["CHECKOUT"], err = filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	// go's cache knows the runtime by its folder, so a folder that lasts saves compiling it on every run.
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	shared["DDGEN_CACHE"] = filepath.Join(cache, "ddgen-test")
	shared["GOTOOLCHAIN"] = "local"
	// Most of these tests' time is the toolchain's. Debug information doubles that of a link, and a search would build all twice.
	shared["GOFLAGS"] = "-buildvcs=false -ldflags=-w -race=false"
	shared["GOGC"] = "400"
	shared["DDGEN_PROGRESS"] = "off" // whether a build prints any depends on the caches and the clock
	return shared
}

func scriptStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM [ARGS]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}
