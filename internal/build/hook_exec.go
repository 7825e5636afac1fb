package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
)

// An execJob says what to do with each test binary. With none of Run, Collect and Plain, none may start.
type execJob struct {
	Run     string // record into this run
	Collect string // or keep the binary in a folder under this one, with a programFile
	Plain   bool   // or run it as it is
	Exec    []string
	// FailOnLeak fails a binary that passes but leaves goroutines blocked for good.
	FailOnLeak bool
	// These undo ddgen's changes to the go command's environment.
	Setenv, Unsetenv []string
}

const programFile = "program.json"

// execHook returns the -exec flag that has job carried out.
func (p *Plan) execHook(job execJob) (string, error) {
	command, err := p.hookCommand(ExecHook)
	return "-exec=" + command, errors.Join(err, writeJSON(filepath.Join(p.scratch.Path, execJobFile), job))
}

// ServeExec stands in for a test binary. It takes the arguments that follow [ExecHook] and returns an exit status.
func ServeExec(_ context.Context, args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New(ExecHook + " is for the go command to call")
	}
	planDir := args[0]
	var job execJob
	if err := errors.Join(readJSON(filepath.Join(planDir, execJobFile), &job), mark(planDir, testRanMark)); err != nil {
		return 0, err
	}
	go exitWithPlan(planDir)
	dir, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(job.Unsetenv, name)
	})
	program := launch.Program{Path: args[1], Args: args[2:], Dir: dir, Env: append(environment, job.Setenv...), Exec: job.Exec}
	switch {
	case job.Collect != "":
		return 0, keep(program, job.Collect)
	case job.Plain:
		task := launch.Task{Program: program, Streams: launch.Inherited()}
		return exitLike(task.Run(nil))
	case job.Run == "":
		return 0, errors.New("this test would run unrecorded, because go list rejects the build")
	}
	// Package testing would take the seed from the clock, out of a replay's sight.
	if i := slices.Index(program.Args, "-test.shuffle=on"); i >= 0 {
		program.Args[i] = fmt.Sprint("-test.shuffle=", time.Now().UnixNano())
	}
	status, err := exitLike(launch.Record(program, job.Run, launch.Inherited()))
	if status == 0 && err == nil && job.FailOnLeak {
		return failOnLeak(program, job.Run, os.Stdout)
	}
	return status, err
}

// exitLike ends the hook as the test binary ended, or returns the status to do that with.
func exitLike(exit trace.Exit, err error) (int, error) {
	if err == nil && exit.Signal != "" {
		launch.Reraise(exit)
		fmt.Fprintf(os.Stderr, "signal: %s\n", exit.Signal)
	}
	return exit.Status, err
}

// keep saves a test binary from go's work folder, which is about to be removed.
func keep(program launch.Program, parent string) error {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	binary, work := program.Path, filepath.Dir(program.Path)
	program.Path = filepath.Join(dir, filepath.Base(program.Path))
	// Coverage goes to the work folder too.
	for _, list := range [][]string{program.Args, program.Env} {
		for i, entry := range list {
			list[i] = strings.Replace(entry, "="+work, "="+dir, 1)
		}
	}
	return errors.Join(
		scratch.Copy(binary, program.Path, 0o755),
		os.Mkdir(filepath.Join(dir, "gocoverdir"), 0o700),
		writeJSON(filepath.Join(dir, programFile), program))
}
