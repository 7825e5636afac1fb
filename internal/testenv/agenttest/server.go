// Package agenttest starts NATS servers for tests.
package agenttest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// A NATS is a real nats-server on a loopback port.
type NATS struct {
	URL  string
	Stop func() // kills the server; the test's end does that too
}

// Server starts a server with JetStream, and returns its URL.
func Server(t testing.TB) string { return Start(t, "-js", "-sd", t.TempDir()).URL }

// Start starts a server with the given arguments. Where none is installed
// it skips the test, unless DDGEN_TEST_ALL is set, as it is in CI.
func Start(t testing.TB, args ...string) NATS {
	t.Helper()
	program, err := exec.LookPath("nats-server")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/nats-server")
	}
	if err != nil && os.Getenv("DDGEN_TEST_ALL") == "" {
		t.Skip("nats-server is not installed")
	}
	command := exec.Command(program, append([]string{"-a", "127.0.0.1", "-p", "-1"}, args...)...)
	log, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatalf("cannot start nats-server: %v", err)
	}
	server := NATS{Stop: sync.OnceFunc(func() {
		_ = command.Process.Kill() // it may have ended already
		_ = command.Wait()         // being killed is an error
	})}
	t.Cleanup(server.Stop)
	var seen []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		seen = append(seen, lines.Text())
		if _, address, ok := strings.Cut(lines.Text(), "Listening for client connections on "); ok {
			server.URL = "nats://" + address
		} else if strings.HasSuffix(lines.Text(), "Server is ready") && server.URL != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }() // until the server ends
			return server
		}
	}
	t.Fatalf("nats-server did not start:\n%s", strings.Join(seen, "\n"))
	return server
}
