package rerun

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/logging/trace"
)

// arguments returns those of the replay, with the program's name first.
func (a *Attempt) arguments() ([]string, error) {
	switch recorded, isTest := a.header.Args, a.isTest(); {
	case isTest && (a.options.Live || len(recorded) == 0):
		return testArguments(a.Task.Path, recorded, testFileFlags)
	case isTest:
		return testArguments(recorded[0], recorded, nil)
	case a.options.Live:
		return a.programArguments(), nil
	}
	return a.header.Args, nil
}

func (a *Attempt) isTest() bool {
	runsTest := func(goroutine uint64) bool {
		cursor := a.process.Trace.Kept(goroutine)
		first := cursor.Next()
		for first != nil && !first.Kind.IsEvent() {
			first = cursor.Next()
		}
		return first != nil && first.Kind == trace.Start && first.Flags&trace.Foreign == 0 && len(first.Payload) > 0
	}
	return slices.Contains(a.header.Args, "-test.paniconexit0") || slices.ContainsFunc(a.process.Trace.KeptGoroutines(), runsTest)
}

// testArguments adapts the arguments that go test gave a test binary, and leaves out the dropped flags.
func testArguments(binary string, recorded, dropped []string) ([]string, error) {
	// The recording decides which parallel tests run together. Package testing must not hold any back.
	args := []string{binary, "-test.parallel=1000000"}
	for i := 1; i < len(recorded); i++ {
		switch name, value, joined := strings.Cut(strings.TrimLeft(recorded[i], "-"), "="); {
		case !strings.HasPrefix(recorded[i], "-"):
			args = append(args, recorded[i])
		case name == "test.shuffle" && (value == "on" || !joined && i+1 < len(recorded) && recorded[i+1] == "on"):
			return nil, errors.New("cannot replay a test binary that was started with -test.shuffle=on; record it with 'ddgen test', or with -test.shuffle=N")
		case name == "test.timeout":
			// A replay may be slower than its recording. It stops by itself where that timed out.
			if !joined && i+1 < len(recorded) {
				i++
				value = recorded[i]
			}
			if timeout, _ := time.ParseDuration(value); timeout > 0 {
				args = append(args, "-test.timeout="+max(timeout, 24*time.Hour).String())
			}
		case name == "test.v" && value == "test2json":
			args = append(args, "-test.v=true")
		case name == "test.parallel" || slices.Contains(dropped, name):
			if !joined {
				i++
			}
		default:
			args = append(args, recorded[i])
		}
	}
	return args, nil
}

// testFileFlags name files of the go command's, or results of the recording that a live replay would overwrite.
var testFileFlags = []string{
	"test.testlogfile", "test.gocoverdir", "test.coverprofile", "test.outputdir",
	"test.cpuprofile", "test.memprofile", "test.blockprofile", "test.mutexprofile", "test.trace",
}

// programArguments returns the recorded arguments for a live replay. A program may start itself again by the first,
// so if that is gone, as after 'ddgen run', it becomes a path of the same name to the replay's binary.
func (a *Attempt) programArguments() []string {
	args := a.header.Args
	if len(args) == 0 {
		return nil
	}
	recorded, name := args[0], filepath.Base(args[0])
	if recorded != name && !filepath.IsAbs(recorded) {
		recorded = filepath.Join(a.header.Dir, recorded)
	}
	// A bare name may be any that the parent chose, and a program that starts nothing is better off with what it had.
	if args[0] == name || isExecutable(recorded) || !startsProcesses(a.Task.Path) {
		return args
	}
	path, err := a.binaryAs(name, os.Symlink)
	if err != nil {
		path = a.Task.Path
	}
	return slices.Concat([]string{path}, args[1:])
}

// startsProcesses looks for the names of the functions that do so. The linker keeps only those that are used.
func startsProcesses(binary string) bool {
	contents, _ := os.ReadFile(binary) // the error comes up again when it is started
	return bytes.Contains(contents, []byte("syscall.StartProcess\x00")) ||
		bytes.Contains(contents, []byte("syscall.forkExec\x00")) || bytes.Contains(contents, []byte("syscall.Exec\x00"))
}
