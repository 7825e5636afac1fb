package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A testbed starts processes that find each other, and no others.
type testbed struct {
	testing.TB
	environment []string
}

func newTestbed(t testing.TB) *testbed {
	dir := t.TempDir()
	return &testbed{t, append(os.Environ(),
		"DDGEN_NATS=", "DDGEN_STORE="+filepath.Join(dir, "store"), "DDGEN_OUT="+filepath.Join(dir, "run"), "DDGEN_SOCKETS="+filepath.Join(dir, "s"))}
}

// with returns a testbed that has further variables.
func (b *testbed) with(variables ...string) *testbed {
	return &testbed{b.TB, slices.Concat(b.environment, variables)}
}

// machine returns a testbed whose processes only an agent can reach, and starts that agent.
func (b *testbed) machine(name string) (*testbed, *dialogue) {
	dir := b.TempDir()
	machine := b.with("DDGEN_OUT="+filepath.Join(dir, "run"), "DDGEN_SOCKETS="+filepath.Join(dir, "s"))
	agent := machine.start("ddgen", "agent", "--name", name, filepath.Join(dir, "run"))
	agent.until("has joined")
	return machine, agent
}

// buildWithNet returns the path of a program that records its connections. pkg is its folder, in any module.
func buildWithNet(t testing.TB, pkg string) string {
	path := filepath.Join(t.TempDir(), filepath.Base(pkg))
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	// The scripts use that cache too.
	newTestbed(t).with("DDGEN_CACHE="+filepath.Join(cache, "ddgen-test"), "GOFLAGS=-buildvcs=false -ldflags=-w").run(0, "build", "-C", pkg, "--net", "-o", path, ".")
	return path
}

// run returns the output of a ddgen command.
func (b *testbed) run(status int, args ...string) string {
	b.Helper()
	command := exec.CommandContext(b.Context(), "ddgen", args...)
	command.Env = b.environment
	output, err := command.CombinedOutput()
	if command.ProcessState == nil || command.ProcessState.ExitCode() != status {
		b.Fatalf("ddgen %q: %v, want status %d\n%s", args, err, status, output)
	}
	return string(output)
}

// expect fails unless text matches each pattern, in which ^ and $ match at lines.
func (b *testbed) expect(text string, patterns ...string) {
	b.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			b.Fatalf("no match for %s in:\n%s", pattern, text)
		}
	}
}

// A dialogue is a running process, with its input and both its outputs.
type dialogue struct {
	testing.TB
	command *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Scanner
}

func (b *testbed) start(program string, args ...string) *dialogue {
	b.Helper()
	d := &dialogue{TB: b.TB, command: exec.Command(program, args...)}
	input, inputErr := d.command.StdinPipe()
	output, outputErr := d.command.StdoutPipe()
	d.command.Env, d.command.Stderr = b.environment, d.command.Stdout
	if err := errors.Join(inputErr, outputErr, d.command.Start()); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(d.kill)
	// A process that hangs then fails its own test, which clears up after itself.
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = d.command.Process.Kill() })
	b.Cleanup(func() { watchdog.Stop() })
	d.input, d.output = input, bufio.NewScanner(output)
	return d
}

func (d *dialogue) kill() {
	_ = d.command.Process.Kill() // it may have ended already
	_ = d.command.Wait()         // being killed is an error
}

func (d *dialogue) tell(line string) {
	d.Helper()
	if _, err := fmt.Fprintln(d.input, line); err != nil {
		d.Fatal(err)
	}
}

// until returns the output before the next line that has text in it, and that line.
func (d *dialogue) until(text string) (before, line string) {
	d.Helper()
	for d.output.Scan() {
		if strings.Contains(d.output.Text(), text) {
			return before, d.output.Text()
		}
		before += d.output.Text() + "\n"
	}
	d.Fatalf("%s ended without saying %q:\n%s", d.command, text, before)
	return "", ""
}

// ask gives a console some commands, and returns all that it has said by their end.
func (d *dialogue) ask(commands ...string) string {
	d.Helper()
	d.tell(strings.Join(append(commands, "help processes"), "\n"))
	answer, _ := d.until("processes [TEXT | all]:")
	return answer
}

// runs returns once a node of testdata/cluster is not halted.
func (d *dialogue) runs() {
	d.Helper()
	d.tell("echo")
	d.until("echo")
}

// startRing starts a node of testdata/cluster on each machine, and connects each to the next.
func startRing(program, mode string, machines ...*testbed) []*dialogue {
	nodes, addresses := make([]*dialogue, len(machines)), make([]string, len(machines))
	for i, machine := range machines {
		nodes[i] = machine.with("DDGEN_LISTEN=1").start(program, mode)
		_, addresses[i] = nodes[i].until("127.0.0.1:")
	}
	for i, node := range nodes {
		node.tell(addresses[(i+1)%len(nodes)])
	}
	for _, node := range nodes {
		node.until("ready")
	}
	return nodes
}
