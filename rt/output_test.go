package rt

import (
	"os"
	"slices"
	"strings"
)

// ChildVariable is set in the processes that tests start in order to get a trace.
const ChildVariable = "DDGEN_TEST_CHILD"

// A test binary records itself, so this keeps it out of the user's store.
// Variables are initialised before the init function that starts the recording.
var benchmarkRun = func() string {
	if os.Getenv(ChildVariable) != "" {
		return ""
	}
	os.Setenv("DDGEN_KEEP_PROGRAM", "0")
	os.Setenv("DDGEN_OUT", os.DevNull)
	if !slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.bench=") || arg == "-test.bench" }) {
		return ""
	}
	dir, err := os.MkdirTemp("", "ddgen-benchmark")
	if err != nil {
		panic(err)
	}
	os.Setenv("DDGEN_OUT", dir)
	return dir
}()

// DropBenchmarkRun unlinks the benchmarks' trace, which is then written until the process ends.
func DropBenchmarkRun() { os.RemoveAll(benchmarkRun) }
