package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
)

// RunsTests reports whether a test line runs what it builds.
func (p *Plan) RunsTests() bool { return !p.enabled("c") && !p.enabled("n") }

// PrintsJSON reports whether a test line has -json.
func (p *Plan) PrintsJSON() bool { return p.enabled("json") }

// Test carries out a test line, with every test binary recording into run, an absolute folder.
// The go command caches no result of a binary that it starts through -exec.
func (p *Plan) Test(ctx context.Context, run string, failOnLeak bool) error {
	defer p.progress.finish()
	// Once a test runs, a signal is for it to answer. Until then it ends the build.
	building, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		if !marked(p.scratch.Path, testRanMark) {
			abandon()
		}
	})()
	command, err := p.testCommand(building, execJob{Run: run, FailOnLeak: failOnLeak})
	if err != nil {
		return err
	}
	err = p.supervise(command)
	if building.Err() != nil {
		return context.Cause(ctx)
	}
	return p.judgeTests(ctx, err)
}

// supervise runs a go command on the user's streams.
func (p *Plan) supervise(command *exec.Cmd) error {
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, p.options.Stdout, p.options.Stderr
	exit, err := launch.Supervise(command)
	if err == nil && exit.Status != 0 {
		return &gotool.Failure{Status: exit.Status}
	}
	return err
}

// TestPrograms builds and vets the binaries of a test line without running them, sorted by package.
// Each has the folder, environment and -test.* arguments that go test would start it with.
func (p *Plan) TestPrograms(ctx context.Context) ([]launch.Program, error) {
	if !p.RunsTests() {
		return nil, errors.New("-c and -n run no tests")
	}
	dir, err := os.MkdirTemp(p.scratch.Path, "tests-")
	if err != nil {
		return nil, err
	}
	var flags []string
	if p.flag("o") == "" { // go test strips what Delve needs from a binary, unless it is asked to keep that
		flags = []string{"-o=" + os.DevNull}
	}
	command, err := p.testCommand(ctx, execJob{Collect: dir}, flags...)
	if err != nil {
		return nil, err
	}
	p.showStep("compiling the rewritten code")
	defer p.progress.finish()
	var verdicts bytes.Buffer // they say "ok" of tests that have not run
	command.Stdout, command.Stderr = &verdicts, p.progress
	if err := gotool.Run(ctx, command); err != nil {
		for line := range strings.Lines(verdicts.String()) {
			if !strings.HasPrefix(line, "ok ") {
				_, _ = io.WriteString(p.progress, line)
			}
		}
		return nil, p.judgeTests(ctx, err)
	}
	if err := p.judgeTests(ctx, nil); err != nil {
		return nil, err
	}
	return p.collected(dir)
}

func (p *Plan) collected(dir string) ([]launch.Program, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	programs, named := make([]launch.Program, len(entries)), p.named()
	for i, entry := range entries {
		if err := readJSON(filepath.Join(dir, entry.Name(), programFile), &programs[i]); err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(named, func(pkg *gotool.Package) bool { return pkg.Dir == programs[i].Dir }); at >= 0 {
			programs[i].Package = named[at].ImportPath
		}
	}
	slices.SortFunc(programs, func(a, b launch.Program) int { return cmp.Compare(a.Package, b.Package) })
	return programs, nil
}

func (p *Plan) testCommand(ctx context.Context, job execJob, flags ...string) (*exec.Cmd, error) {
	hook, err := p.testHook(job, p.wiring.Changed)
	if err != nil {
		return nil, err
	}
	return p.instrumented(ctx, cmdline.Test, slices.Concat([]string{hook}, flags, p.line.Words(overridden...))...)
}

// testHook returns the -exec flag for a job, which it completes with the user's own -exec
// and with the user's values of the variables that are changed for the go command.
func (p *Plan) testHook(job execJob, changed []string) (flag string, err error) {
	job.Exec, err = p.execCommand()
	if err != nil {
		return "", err
	}
	for _, name := range append(slices.Clip(changed), gotool.WorkVariable) {
		if value, set := os.LookupEnv(name); set {
			job.Setenv = append(job.Setenv, name+"="+value)
		} else {
			job.Unsetenv = append(job.Unsetenv, name)
		}
	}
	return p.execHook(job)
}

// judgeTests decides whose fault the result of go test is. A test that merely fails costs no further build.
func (p *Plan) judgeTests(ctx context.Context, err error) error {
	if broken := p.firstBroken(); err == nil && broken != nil && !p.enabled("n") {
		return fmt.Errorf("%s ran unrecorded, because go list rejects it: %s", broken.Path(), broken.Error.Err)
	}
	if marked(p.scratch.Path, toolFailedMark) || !marked(p.scratch.Path, testRanMark) {
		return p.blame(ctx, err)
	}
	return err
}

// Unrecorded returns why a test line should go to the go command as it is, or "" if it should not.
func Unrecorded(line *cmdline.Line) string {
	if compileOnly, _ := line.Flag("c", nil); compileOnly == "true" {
		return ""
	}
	if pattern, _ := line.Flag("list", nil); pattern != "" {
		return "-list runs no tests"
	}
	if pattern, _ := line.Flag("fuzz", nil); pattern != "" {
		return "fuzzing would fill the disk with traces; 'ddgen test -run' records an input that it has found"
	}
	return ""
}

// PlainTest runs a test line with nothing rewritten. The hook is there only so that the test binary dies with ddgen.
func PlainTest(ctx context.Context, line *cmdline.Line, options Options) (err error) {
	p := &Plan{line: line, options: options, progress: newProgress(options.Stderr)}
	defer p.Close()
	if err := p.findGo(ctx); err != nil {
		return err
	}
	p.scratch, err = scratch.New("test")
	if err != nil {
		return err
	}
	hook, err := p.testHook(execJob{Plain: true}, nil)
	if err != nil {
		return err
	}
	return p.supervise(p.source.Go.Command(context.WithoutCancel(ctx), append([]string{"test", hook}, line.Words("exec")...)...))
}
