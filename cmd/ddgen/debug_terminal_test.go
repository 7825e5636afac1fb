//go:build linux || darwin

package main

import (
	"bytes"
	"errors"
	"net/rpc/jsonrpc"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ddgen/ddgen/internal/run/delve"
)

// A screen is ddgen on a pseudo-terminal.
type screen struct {
	t       *testing.T
	command *exec.Cmd
	tty     *os.File
	output  chan []byte
	shown   []byte
	read    int // how much of shown has been expected
}

func openScreen(t *testing.T, environment []string, args ...string) *screen {
	s := &screen{t: t, command: exec.CommandContext(t.Context(), "ddgen", args...), output: make(chan []byte, 1024)}
	s.command.Env = environment
	var err error
	s.tty, err = pty.StartWithSize(s.command, &pty.Winsize{Rows: 50, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.tty.Close()
		_ = s.command.Wait() // the test's context has killed it, if it had not ended
	})
	go func() {
		defer close(s.output)
		for {
			buffer := make([]byte, 4096)
			n, err := s.tty.Read(buffer)
			s.output <- buffer[:n]
			if err != nil {
				return
			}
		}
	}()
	return s
}

// expect waits for text that matches, and returns its last group.
func (s *screen) expect(pattern string) string {
	s.t.Helper()
	wanted, stuck := regexp.MustCompile(pattern), time.After(3*time.Minute)
	for {
		if at := wanted.FindSubmatchIndex(s.shown[s.read:]); at != nil {
			group := s.shown[s.read+at[len(at)-2] : s.read+at[len(at)-1]]
			s.read += at[1]
			return string(group)
		}
		select {
		case more, open := <-s.output:
			s.shown = append(s.shown, bytes.ReplaceAll(more, []byte("\r"), nil)...)
			if open {
				continue
			}
		case <-stuck:
		}
		s.t.Fatalf("no %q after byte %d of:\n%s", pattern, s.read, s.shown)
	}
}

func (s *screen) press(keys string) {
	s.t.Helper()
	if _, err := s.tty.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// answer types a line at the next prompt, and waits for its answer.
func (s *screen) answer(keys, pattern string) string {
	s.t.Helper()
	s.expect(`\((ddgen|ddgen replay|dlv)\) `)
	s.press(keys + "\r")
	s.expect(`\n`) // the editor redraws its prompt until then
	return s.expect(pattern)
}

func (s *screen) expectStatus(want int) {
	s.t.Helper()
	if err := s.command.Wait(); s.command.ProcessState.ExitCode() != want {
		s.t.Fatalf("ddgen ended with %v, want status %d, after:\n%s", err, want, s.shown)
	}
}

// consoleEnvironment has a store and sockets of its own, and keeps Delve's settings out of the user's.
func consoleEnvironment(t *testing.T) []string {
	sockets, err := os.MkdirTemp("", "ddgen") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(sockets) })
	environment := append(os.Environ(), "TERM=xterm", "NO_COLOR=1", "DDGEN_STORE="+t.TempDir(), "DDGEN_SOCKETS="+sockets)
	for name, value := range sharedEnvironment(t) {
		environment = append(environment, name+"="+value)
	}
	return environment
}

func TestConsoleOnATerminal(t *testing.T) {
	t.Parallel()
	environment, program := consoleEnvironment(t), filepath.Join(t.TempDir(), "squares")
	ddgen := func(t *testing.T, args ...string) {
		command := exec.Command("ddgen", args...)
		command.Env = environment
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("ddgen %v: %v\n%s", args, err, output)
		}
	}
	ddgen(t, "build", "-gcflags=-N -l", "-ldflags=", "-o", program, "./testdata/squares")
	recorded := filepath.Join(t.TempDir(), "run")
	record := exec.Command(program)
	record.Env = append(slices.Clip(environment), "DDGEN_OUT="+recorded)
	if err := record.Run(); err != nil {
		t.Fatal(err)
	}
	// The history goes beside the caches, and Delve's beside its settings.
	private := append(slices.Clip(environment), "DDGEN_CACHE="+t.TempDir(), "XDG_CONFIG_HOME="+t.TempDir())
	needDelve := func(t *testing.T) {
		if _, err := delve.Find(); err != nil && os.Getenv("DDGEN_TEST_ALL") == "" {
			t.Skip(err)
		}
	}

	t.Run("editing", func(t *testing.T) {
		s := openScreen(t, private, "debug", "exec", program, "for ever")
		s.answer("break recv resu\t", `breakpoint 1 is set`)
		s.answer("c", `main\.go:\d+`)
		s.answer("rint 6*7\x01p", `42`) // Ctrl-A goes to the start of the line
		s.answer("\x1b[A\x7f8", `48`)   // the up arrow brings it back
		s.answer("prnt", `prnt is no command.*print`)
		s.answer("delete 1", ``)
		s.answer("continue", `going round`)
		s.press("\x03")
		s.expect(`halted`)
		s.expect(`\(ddgen\) `)
		s.press("nonsense")
		s.expect(`nonsense`) // the editor prints its prompt before it takes Ctrl-C over from the terminal
		s.press("\x03")      // which then drops the line
		s.expect(`\^C`)
		s.answer("goroutines", `main\.1 +square`)
		s.expect(`\(ddgen\) `)
		s.press("\x04")
		s.expect(`recorded in`)
		s.expectStatus(0)

		s = openScreen(t, private, "debug", recorded, "--trust")
		s.answer("\x126*\x05", `48`) // Ctrl-R searches the commands of the console before
		s.expect(`\(ddgen replay\) `)
		if err := s.command.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		s.expectStatus(128 + int(syscall.SIGTERM))
	})

	t.Run("delve", func(t *testing.T) {
		needDelve(t)
		s := openScreen(t, private, "debug", recorded, "--trust")
		s.answer("break recv jobs", `is set`)
		s.answer("continue", `main\.go`)
		s.answer("continue", `main\.go`)
		s.answer("delve", `main\.1 is Delve's goroutine \d+, and testdata/squares/main\.go:11 its frame`)
		s.expect(`=>.* 11:.*range jobs`)
		s.answer("print total", `\b1\n`)
		s.answer("break main.go:13", `Breakpoint \d set`)
		s.answer("continue", `handover.*main\.go:11`)
		s.answer("continue", `main\.go:13`)
		s.answer("print total", `\b5\n`)
		s.answer("exit", `\[Y/n\] `)
		s.press("n\r")
		s.expect(`after \d+ of \d+ events`)
		s.answer("print total", `\b1\n`) // the recording is at its cut again
		s.answer("quit", ``)
		s.expectStatus(0)
	})

	t.Run("delve for an editor", func(t *testing.T) {
		needDelve(t)
		s := openScreen(t, private, "debug", "exec", program)
		s.answer("break send results", `is set`)
		s.answer("continue", `main\.go`)
		before := s.answer("goroutine", `after (\d+) events`)
		s.answer("delve listen", `Delve listens`)
		s.press("\x03")
		if after := s.answer("goroutine", `after (\d+) events`); after != before {
			t.Errorf("the goroutine had %s events, and %s after Delve only looked", before, after)
		}

		socket := s.answer("delve listen", `Delve listens at unix:(\S+);`)
		if info, err := os.Stat(filepath.Dir(socket)); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("others can reach Delve's socket: %v, %v", info, err)
		}
		editor, err := jsonrpc.Dial("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		defer editor.Close()
		type position struct {
			File string
			Line int
		}
		type command struct{ Name string }
		var reply struct {
			State struct{ CurrentThread position }
		}
		source, _ := filepath.Abs("testdata/squares/main.go")
		want := position{source, 31}
		err = errors.Join(
			editor.Call("RPCServer.CreateBreakpoint", struct{ Breakpoint position }{want}, new(struct{})),
			editor.Call("RPCServer.Command", command{"continue"}, new(struct{})), // to the end of the operation
			editor.Call("RPCServer.Command", command{"continue"}, &reply))
		if got := reply.State.CurrentThread; err != nil || got != want {
			t.Fatalf("Delve stopped at %v, want %v; error: %v", got, want, err)
		}
		_ = editor.Call("RPCServer.Detach", struct{ Kill bool }{}, new(struct{})) // the server may end before it answers
		s.answer("quit", ``)
		s.expectStatus(0)
		if _, err := os.Stat(filepath.Dir(socket)); err == nil {
			t.Error("the folder of Delve's socket is left")
		}
	})

	t.Run("no delve", func(t *testing.T) {
		ddgen, _ := exec.LookPath("ddgen")
		s := openScreen(t, append(slices.Clip(private), "PATH="+filepath.Dir(ddgen), "GOPATH="+t.TempDir(), "GOBIN="), "debug", "exec", program)
		s.answer("delve listen 0.0.0.0:4000", `on 127.0.0.1 only`)
		s.answer("delve", `go install github.com/go-delve/delve/cmd/dlv@latest`)
		s.answer("quit", ``)
		s.expectStatus(0)
	})
}
