// Package process sets the runtime up when the program starts, and notes how the program ends.
//
// Begin at [Start]. This is the only package of the runtime that reads the environment: it takes the job
// and the settings from there, decides where to record, and gives each mode its part in composeHooks.
package process

import (
	"os"
	"slices"
	"strings"
	"syscall"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/runtime/edge"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/modes/replayer"
	"github.com/ddgen/ddgen/internal/runtime/modes/traceback"
)

// copies has one symbol in every copy of the runtime, so the linker gives them one variable.
//
//go:linkname copies ddgen.runtimeCopies
var copies int

// Start opens the trace and logs the start of the main goroutine. If recording
// cannot start, it says so and the program runs unrecorded.
func Start() {
	asked, jobErr := takeJob()
	settings, warnings := readSettings(asked)
	to := findDestination(settings)
	copies++
	switch copies {
	case 1: // a later copy finds the mark that the first has left, and would take this process for a child
		silent = to.inherited
	case 2:
		warn("this program links two copies of ddgen's runtime. Each writes its own trace, " +
			"and takes the other's code for uninstrumented; require github.com/ddgen/ddgen in both modules and generate again")
	}
	if jobErr != nil {
		warn(job.Variable + ": " + jobErr.Error())
		syscall.Exit(job.FailureStatus)
	}
	for _, warning := range warnings {
		warn(warning)
	}
	traceback.Install()
	epoch.Start(settings)
	if !to.nowhere && !slices.Contains(os.Args, "-test.fuzzworker") {
		if err := record(to, settings, asked); err != nil {
			warn("cannot record: " + err.Error())
		}
	}
	gate.Install(composeHooks(asked, settings))
	gate.BeginMain()
	exiting = quitAfterTests
	if world := gate.Installed.World; world != nil {
		replaceEnvironment(world.File().Variables())
	}
	if err := edge.Install(os.Environ()); err != nil {
		replayer.Refuse(err)
	}
}

// silent is set by Start, in a process whose output is its parent's to read. All copies of the runtime share it.
//
//go:linkname silent ddgen.runtimeSilent
var silent bool

//go:norace
func warn(message string) {
	if !silent {
		_, _ = os.Stderr.WriteString("ddgen: " + message + "\n")
	}
}

// takeJob removes the job from the environment, so that neither the program nor its children see it.
func takeJob() (job.Job, error) {
	text := os.Getenv(job.Variable)
	_, _ = os.Unsetenv(job.Variable), os.Unsetenv(job.SeedVariable) // the names are valid
	return job.Parse(text)
}

// replaceEnvironment leaves the process the variables that its recording read, and no others.
func replaceEnvironment(recorded map[string]*string) {
	const kept = "GODEBUG" // Go acts on each change of it, and the tool has restored it
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != kept {
			_ = os.Unsetenv(name) // which cannot fail on Linux
		}
	}
	for name, value := range recorded {
		if value != nil && name != kept {
			_ = os.Setenv(name, *value) // it has been in an environment
		}
	}
}

func readSettings(asked job.Job) (settings job.Settings, warnings []string) {
	return job.ParseSettings(func(name string) string {
		if name == job.SnapshotEveryVariable && asked.Replay.Trace != "" { // a replay counts no messages
			return ""
		}
		return os.Getenv(name)
	})
}
