// Package process starts the recording when the program starts.
package process

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/seal"
	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/traceback"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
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
		silent = to.unasked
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
		if err := record(to, settings.KeepProgram); err != nil {
			warn("cannot record: " + err.Error())
		}
	}
	gate.Install(composeHooks(asked, settings))
	gate.BeginMain()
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

func record(to destination, keepProgram bool) (err error) {
	dir := to.dir
	switch {
	case dir == "":
		dir, err = to.store.NewOwnRun()
		ownRun = dir
	case !to.unasked: // an ancestor's folder that is gone, such as a replay's, stays gone
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return err
	}
	program := findProgram()
	file, err := createTrace(dir, program.name)
	if err != nil {
		return err
	}
	store.HoldTrace(file)
	defer program.file.Close()
	kept, err := program.keep(dir, keepProgram)
	unkept := err
	output, err := recorder.Create(file, seal.Header(header(program.buildID, kept), program.contents(kept), to.key(dir)), func(err error) {
		if !recorder.LacksRoom(unkept) || !recorder.LacksRoom(err) { // one warning does for one fault
			warn("recording stops here, and the program runs on: " + err.Error())
		}
	})
	if err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if recorder.LacksRoom(unkept) {
		warn("cannot keep the program with its trace, and recording will stop when it too has no room: " + unkept.Error())
	} else if unkept != nil {
		warn("cannot keep the program with its trace: " + unkept.Error())
	}
	goroutine.RecordTo(output)
	goroutine.LimitSize(epoch.MaxSize())
	keepCrash(strings.TrimSuffix(file.Name(), wire.TraceSuffix) + wire.CrashSuffix)
	return nil
}

// createTrace makes NAME-PID.trace, or NAME-PID.2.trace and so on if that is taken.
func createTrace(dir, name string) (*os.File, error) {
	stem := filepath.Join(dir, name+"-"+strconv.Itoa(os.Getpid()))
	for count, suffix := 2, ""; ; count, suffix = count+1, "."+strconv.Itoa(count) {
		file, err := os.OpenFile(stem+suffix+wire.TraceSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// keepCrash has Go write its report of a panic or a fatal error to path too.
// The report only adds to the trace, so a failure is not worth a warning.
func keepCrash(path string) {
	crashPath = path
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
		file.Close()
	}
}

func header(buildID, kept string) []string {
	dir, _ := os.Getwd()
	fields := []string{
		"pid=" + strconv.Itoa(os.Getpid()),
		"started=" + strconv.FormatInt(time.Now().UnixNano()-goroutine.Now(), 10),
		"dir=" + dir,
		"build=" + buildID,
		"program=" + kept,
		"go=" + runtime.Version(),
		"platform=" + runtime.GOOS + "/" + runtime.GOARCH,
		"godebug=" + os.Getenv("GODEBUG"),
		"race=" + strconv.FormatBool(race.Enabled),
	}
	fields = append(fields, epoch.Header()...)
	for _, arg := range os.Args {
		fields = append(fields, "arg="+arg)
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		fields = append(fields, "env="+wire.HashSetting(value)+" "+name)
	}
	return fields
}
