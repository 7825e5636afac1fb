package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/agenttest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func TestCollectNamesADeadAgent(t *testing.T) {
	t.Parallel()
	environment := append(os.Environ(), "DDGEN_NATS="+agenttest.Server(t), "DDGEN_STORE="+t.TempDir(), "DDGEN_CACHE="+t.TempDir())
	ddgen := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "ddgen", args...)
		command.Env = append(slices.Clip(environment), "DDGEN_SOCKETS="+filepath.Join(t.TempDir(), "sockets"))
		return command
	}
	expect := func(status int, want string, args ...string) {
		t.Helper()
		command := ddgen(args...)
		output, err := command.CombinedOutput()
		if exit := new(*exec.ExitError); err != nil && !errors.As(err, exit) {
			t.Fatal(err)
		}
		if got := command.ProcessState.ExitCode(); got != status || !strings.Contains(string(output), want) {
			t.Fatalf("ddgen %v: status %d, want %d and %q in:\n%s", args, got, status, want, output)
		}
	}
	out := filepath.Join(t.TempDir(), "run")
	historytest.Sample(t, filepath.Dir(out), "earlier")
	expect(125, "no agent has joined", "collect", "--out", filepath.Dir(out), "--replace")
	expect(0, "earlier", "show", filepath.Dir(out))

	agents := map[string]*exec.Cmd{}
	for _, name := range []string{"east", "west"} {
		run := t.TempDir()
		historytest.Sample(t, run, "server-"+name)
		agent := ddgen("agent", "--name", name, run)
		log, err := agent.StderrPipe()
		if err := errors.Join(err, agent.Start()); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = agent.Wait() }) // the test's context kills it
		if line, _ := bufio.NewReader(log).ReadString('\n'); !strings.Contains(line, "has joined") {
			t.Fatalf("the agent says %q", line)
		}
		agents[name] = agent
	}
	expect(0, "collected 2 traces", "collect", "--out", out)
	expect(0, "server-west", "show")

	if err := agents["west"].Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = agents["west"].Wait() // it was killed
	expect(125, "already holds a run", "collect", "--out", out)
	expect(1, "missing: agent west:", "collect", "--out", out, "--replace")
	expect(0, "not collected from agent west:", "events", out)
}
