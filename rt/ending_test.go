//go:build unix

package rt_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

const stuck = "rt_test|test|1|ending_test.go|77|1|never|<-never"

// exchange passes count messages from another goroutine to the caller.
func exchange(count int) {
	c := newChannel(0)
	spawn(func() {
		for i := range count {
			rt.Send(here, c, i)
		}
	})
	receiveMany(c, count)
}

func (r *recording) messages() (count int) {
	for _, e := range r.byRef {
		if e.Kind == trace.Recv && r.byRef[e.Cause].Kind == trace.Send {
			count++
		}
	}
	return count
}

func TestTraceIsCompleteHoweverTheProgramEnds(t *testing.T) {
	const messages = 10_000
	for name, ending := range map[string]struct {
		end     func()
		status  int
		crash   string
		blocked int
	}{
		"panic": {func() { spawn(func() { panic("boom") }); select {} }, 2, "panic: boom", 1},
		// Go leaves a fatal error's own message out of the crash file, which has only the stacks.
		"deadlock": {func() { rt.Recv(stuck, newChannel(0)) }, 2, "[select]:", 2},
		"exit":     {func() { os.Exit(3) }, 3, "", 1},
		"kill":     {func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL); select {} }, -1, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "deadlock" && race.Enabled {
				t.Skip("Go does not find deadlocks under the race detector")
			}
			if isChild() {
				park(func() { rt.Recv(stuck, newChannel(0)) })
				exchange(messages)
				ending.end()
			}
			cmd, dir := command(t, os.Args[0], t.Name())
			cmd.Args = append(cmd.Args, "-test.timeout=0") // a timer would hide the deadlock
			output, err := cmd.CombinedOutput()
			if exit := new(exec.ExitError); !errors.As(err, &exit) || exit.ExitCode() != ending.status {
				t.Fatalf("%v, want status %d\n%s", err, ending.status, output)
			}
			if name == "deadlock" && !strings.Contains(string(output), "all goroutines are asleep") {
				t.Errorf("no deadlock is reported:\n%s", output)
			}
			r, blocked := read(t, dir), 0
			for _, block := range r.blocked {
				if len(block.Waits) == 1 && r.Site(block.Waits[0].Site).Line == 77 && r.byRef[trace.Ref{Object: block.Waits[0].Object, Order: 1}].Kind == trace.Make {
					blocked++
				}
			}
			if r.Damage != "" || r.messages() != messages || blocked != ending.blocked {
				t.Errorf("%d messages, %d blocked goroutines and the damage %q", r.messages(), blocked, r.Damage)
			}
			if crash := r.Crash(); !strings.Contains(crash, ending.crash) || (crash == "") != (ending.crash == "") {
				t.Errorf("the crash file holds %q, want %q", crash, ending.crash)
			}
		})
	}
}

func TestProgramOutlivesItsTrace(t *testing.T) {
	for name, obstruct := range map[string]func() error{
		"size limit": func() error {
			return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 200_000, Max: 200_000})
		},
		"closed descriptor": closeTrace,
	} {
		t.Run(name, func(t *testing.T) {
			if isChild() {
				if err := obstruct(); err != nil {
					t.Fatal(err)
				}
				exchange(30_000)
				return
			}
			cmd, dir := command(t, os.Args[0], t.Name())
			output, err := cmd.CombinedOutput()
			if err != nil || strings.Count(string(output), "ddgen: ") != 1 || !strings.Contains(string(output), "recording stops here") {
				t.Fatalf("want success and one warning: %v\n%s", err, output)
			}
			if r := read(t, dir); !strings.Contains(r.Damage, "recording failed") || r.messages() < 1000 {
				t.Errorf("%d messages and the damage %q", r.messages(), r.Damage)
			}
		})
	}
}

// closeTrace closes this process's descriptor for its trace, as a daemon that closes them all would.
func closeTrace() error {
	paths, _ := trace.List(os.Getenv("DDGEN_OUT"))
	var want, got syscall.Stat_t
	if err := syscall.Stat(paths[0], &want); err != nil {
		return err
	}
	for descriptor := range 100 {
		if syscall.Fstat(descriptor, &got) == nil && got.Dev == want.Dev && got.Ino == want.Ino {
			return syscall.Close(descriptor)
		}
	}
	return errors.New("the trace is not open")
}

func TestOnlyTheOwnerCanReadARun(t *testing.T) {
	if isChild() {
		return
	}
	defer syscall.Umask(syscall.Umask(0))
	run := filepath.Join(t.TempDir(), "run")
	cmd, _ := command(t, os.Args[0], t.Name(), "DDGEN_OUT="+run, "DDGEN_KEEP_PROGRAM=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	files, _ := filepath.Glob(filepath.Join(run, "*"))
	if len(files) < 2 {
		t.Errorf("the run holds only %q", files)
	}
	for _, path := range append(files, run) {
		if info, err := os.Stat(path); err != nil {
			t.Error(err)
		} else if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}
