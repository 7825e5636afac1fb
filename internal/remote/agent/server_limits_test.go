package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/agenttest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func serverWithMaxPayload(t *testing.T, size int) Settings {
	config := writeFile(t, "nats.conf", fmt.Appendf(nil, "max_payload: %d\n", size))
	return Settings{Servers: agenttest.Start(t, "-js", "-sd", t.TempDir(), "-c", config).URL}
}

// Each kind of message here is larger than the server allows.
func TestSmallMaxPayload(t *testing.T) {
	t.Parallel()
	settings := serverWithMaxPayload(t, leastPayload)
	run, program := t.TempDir(), make([]byte, 1<<20)
	rand.Read(program)
	if err := os.WriteFile(filepath.Join(run, "kv-1.program"), program, 0o600); err != nil {
		t.Fatal(err)
	}
	first := historytest.Start(t, run, "kv", "started=1", "program=kv-1.program").Path
	last := historytest.Start(t, run, "kv", "started=1", "pid=1000299").Path
	agent, console := startAgent(t, settings, "a", first, last), join(t, settings)
	var others []Process
	for i := range 300 {
		others = append(others, Process{Agent: "a", ID: fmt.Sprint("other-", i), Program: "other", PID: 1_000_000 + i})
	}
	agent.others.Store(&others)

	survey := must(console.Survey(t.Context()))
	if len(survey.Processes) != 1+len(others) || len(survey.Missing) > 0 {
		t.Errorf("the survey has %d processes, and lacks %v", len(survey.Processes), survey.Missing)
	}
	dir := t.TempDir()
	got := must(console.Collect(t.Context(), dir, true))
	if arrived, _ := os.ReadFile(filepath.Join(dir, "kv-1.program")); len(got.Traces) != 2 || !bytes.Equal(arrived, program) {
		t.Errorf("got %+v, with %d bytes of the program", got, len(arrived))
	}
	if got := must(console.CollectOf(t.Context(), t.TempDir(), survey.Processes)); len(got.Traces) != 2 || len(got.Missing) > 0 {
		t.Errorf("by process: got %+v", got)
	}
	_, err := console.Dial(t.Context(), Process{Agent: "a", ID: strings.Repeat("\u0080", leastPayload/4)})
	wantError(t, err, "no process")
	connection, process := dial(t, console, agent, "a")
	go func() {
		_, _ = process.Write(program[:10*leastPayload])
		process.Close()
	}()
	if got, err := io.ReadAll(connection); err != nil || !bytes.Equal(got, program[:10*leastPayload]) {
		t.Errorf("%d bytes came through a link, %v", len(got), err)
	}
}

func TestMaxPayloadTooSmallForJetStream(t *testing.T) {
	t.Parallel()
	_, err := join(t, serverWithMaxPayload(t, 200)).Collect(t.Context(), t.TempDir(), true)
	wantError(t, err, "max_payload of 200 bytes is too small; raise it to 1024")
}

// A relay passes connections on to a server. Those that it has dropped stay open, and carry nothing.
type relay struct {
	url   string
	drops atomic.Int32
}

func startRelay(t *testing.T, server string) *relay {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	r := &relay{url: "nats://" + listener.Addr().String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { near.Close() })
			if far, err := net.Dial("tcp", strings.TrimPrefix(server, "nats://")); err == nil {
				context.AfterFunc(t.Context(), func() { far.Close() })
				go r.pass(near, far, r.drops.Load())
				go r.pass(far, near, r.drops.Load())
			}
		}
	}()
	return r
}

func (r *relay) pass(from, to net.Conn, drops int32) {
	buffer := make([]byte, 4096)
	for {
		count, err := from.Read(buffer)
		if err != nil || r.drops.Load() != drops {
			return
		}
		_, _ = to.Write(buffer[:count]) // the other direction sees the failure
	}
}

func TestAgentComesBackAfterASilentDrop(t *testing.T) {
	t.Parallel()
	direct := Settings{Servers: agenttest.Start(t).URL}
	relay, console := startRelay(t, direct.Servers), join(t, direct)
	startAgent(t, Settings{Servers: relay.url}, "a")
	relay.drops.Add(1)
	ctx, cancel := context.WithTimeout(t.Context(), 12*silenceLimit) // the client's own pings would take longer
	defer cancel()
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, heartbeat/2)
		_, err := console.ask(attempt, "a")
		cancel()
		if err == nil {
			if count := console.nats.Stats().Reconnects; count > 0 {
				t.Errorf("a sound connection was made again %d times", count)
			}
			return
		}
	}
	t.Error("the agent has not connected again")
}
