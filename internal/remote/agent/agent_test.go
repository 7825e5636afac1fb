package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ddgen/ddgen/internal/testenv/agenttest"
)

// A machine has one process, whose end of each connection the test gets.
type machine struct {
	traces      []string
	connections chan net.Conn
	others      atomic.Pointer[[]Process] // that are only listed
}

func (m *machine) Processes() ([]Process, error) {
	processes := []Process{{ID: "kv-1", Program: "kv", PID: 1}}
	if others := m.others.Load(); others != nil {
		processes = append(processes, *others...)
	}
	return processes, nil
}

func (m *machine) Traces() ([]string, error) { return m.traces, nil }

func (m *machine) Dial(string) (io.ReadWriteCloser, error) {
	ours, theirs := net.Pipe()
	m.connections <- ours
	return theirs, nil
}

func join(t *testing.T, settings Settings) *Cluster {
	t.Helper()
	cluster, err := Join(settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

type running struct {
	machine
	cluster *Cluster
	stop    func() error // as by a signal
}

// kill drops the agent's connection without a word, as its death does.
func (r *running) kill() { r.cluster.nats.Close() }

func startAgent(t *testing.T, settings Settings, name string, traces ...string) *running {
	t.Helper()
	r := &running{machine: machine{traces: traces, connections: make(chan net.Conn, 1)}, cluster: join(t, settings)}
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- r.cluster.Serve(ctx, Agent{Name: name, Machine: &r.machine, Log: func(string) {}, Ready: func() { close(ready) }})
	}()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	r.stop = sync.OnceValue(func() error { cancel(); return <-ended })
	t.Cleanup(func() { _ = r.stop() })
	return r
}

func dial(t *testing.T, console *Cluster, agent *running, name string) (io.ReadWriteCloser, net.Conn) {
	t.Helper()
	connection, err := console.Dial(t.Context(), Process{Agent: name, ID: "kv-1"})
	if err != nil {
		t.Fatal(err)
	}
	return connection, <-agent.connections
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// awaitAbsence returns once the server has noticed that an agent is gone.
func awaitAbsence(t *testing.T, console *Cluster, name string) {
	t.Helper()
	for {
		ctx, cancel := context.WithTimeout(t.Context(), heartbeat/10)
		_, err := console.ask(ctx, name)
		cancel()
		if errors.Is(err, nats.ErrNoResponders) {
			return
		}
	}
}

func TestSurveyNamesWhoIsMissing(t *testing.T) {
	t.Parallel()
	settings := Settings{Servers: agenttest.Server(t)}
	startAgent(t, settings, "alive")
	startAgent(t, settings, "dead").kill()
	if err := startAgent(t, settings, "retired").stop(); err != nil {
		t.Fatal(err)
	}
	startAgent(t, Settings{Servers: settings.Servers, Cluster: "other"}, "stranger")
	settings.Expected = []string{"never"}
	console := join(t, settings)
	awaitAbsence(t, console, "dead")

	got, err := console.Survey(t.Context())
	want := &Survey{
		Agents:    []string{"alive"},
		Processes: []Process{{Agent: "alive", ID: "kv-1", Program: "kv", PID: 1}},
		Missing:   []Absence{{"dead", "it is not connected to NATS"}, {"never", "it is not connected to NATS"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	wantError(t, join(t, settings).Serve(t.Context(), Agent{Name: "alive"}), "already has an agent named alive")
	_, err = join(t, Settings{Servers: settings.Servers, Cluster: "empty"}).Survey(t.Context())
	wantError(t, err, `no agent has joined cluster "empty"`)
}

func TestWithoutJetStream(t *testing.T) {
	t.Parallel()
	settings := Settings{Servers: agenttest.Start(t).URL}
	startAgent(t, settings, "a")
	survey, err := join(t, settings).Survey(t.Context())
	if err != nil || len(survey.Processes) != 1 || !strings.Contains(survey.Doubt, "--agents") {
		t.Errorf("got %+v, %v; want one process and a doubt", survey, err)
	}
	_, err = join(t, settings).Collect(t.Context(), t.TempDir(), false)
	wantError(t, err, "nats-server -js")
}

func TestLinkCarriesEveryByte(t *testing.T) {
	t.Parallel()
	settings := Settings{Servers: agenttest.Server(t)}
	agent := startAgent(t, settings, "a")
	connection, process := dial(t, join(t, settings), agent, "a")
	sent := make([]byte, 3<<20)
	rand.Read(sent)
	go func() {
		_, _ = io.CopyN(process, process, int64(len(sent)))
		process.Close()
	}()
	go func() { _, _ = connection.Write(sent) }()
	if got, err := io.ReadAll(connection); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes came back, %v", len(got), len(sent), err)
	}
}

// A relay between the ends drops a piece, and later an acknowledgement.
func TestLinkSurvivesLostMessages(t *testing.T) {
	t.Parallel()
	c := join(t, Settings{Servers: agenttest.Start(t).URL})
	sender, err := c.newLink("lossy", toConsole, toAgent)
	if err != nil {
		t.Fatal(err)
	}
	receiver, err := c.newLink("sound", toAgent, toConsole)
	if err != nil {
		t.Fatal(err)
	}
	var count atomic.Int32
	if _, err := c.nats.Subscribe(sender.peer, func(m *nats.Msg) {
		switch count.Add(1) {
		case 1:
		case 3:
			_ = c.nats.Publish(receiver.subscription.Subject, m.Data)
		default:
			_ = c.nats.PublishMsg(&nats.Msg{Subject: receiver.subscription.Subject, Reply: m.Reply, Data: m.Data})
		}
	}); err != nil {
		t.Fatal(err)
	}
	for _, word := range []string{"one ", "two ", "three"} {
		if _, err := io.WriteString(sender, word); err != nil {
			t.Fatal(err)
		}
	}
	sender.Close()
	if got, err := io.ReadAll(receiver); err != nil || string(got) != "one two three" {
		t.Errorf("got %q, %v", got, err)
	}
}

// However a link breaks, the console learns why and the process is let go.
func TestBrokenLink(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fault func(server agenttest.NATS, agent *running, console *Cluster)
		want  string
	}{
		"agent dies":   {func(_ agenttest.NATS, a *running, _ *Cluster) { a.kill() }, "agent a: it is no longer connected to NATS"},
		"agent stops":  {func(_ agenttest.NATS, a *running, _ *Cluster) { _ = a.stop() }, "agent a: it is no longer connected to NATS"},
		"console dies": {func(_ agenttest.NATS, _ *running, c *Cluster) { c.nats.Close() }, "agent a: the connection to NATS was lost"},
		"server dies":  {func(s agenttest.NATS, _ *running, _ *Cluster) { s.Stop() }, "agent a: the connection to NATS was lost"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := agenttest.Start(t)
			settings := Settings{Servers: server.URL}
			agent, console := startAgent(t, settings, "a"), join(t, settings)
			connection, process := dial(t, console, agent, "a")
			test.fault(server, agent, console)
			_, err := io.ReadAll(connection)
			wantError(t, err, test.want)
			if _, err := io.ReadAll(process); err != nil {
				t.Errorf("the process saw %v, not the connection's end", err)
			}
		})
	}
}

func TestAgentServesNothingElse(t *testing.T) {
	t.Parallel()
	settings := Settings{Servers: agenttest.Start(t).URL}
	agent, console := startAgent(t, settings, "a"), join(t, settings)
	_, err := console.Dial(t.Context(), Process{Agent: "a", ID: "../kv-1"})
	wantError(t, err, `no process "../kv-1" listens there`)
	if _, err := console.open(t.Context(), "a", "run", linkRequest{}); err == nil {
		t.Error("the agent took a request that it does not have")
	}
	for request, want := range map[string]string{
		`{`:                                   "does not understand",
		`{"protocol":1,"link":">"}`:           "does not understand",
		`{"protocol":2,"link":"x"}`:           "speaks protocol 1, not 2",
		`{"protocol":1,"link":"x","path":""}`: `no process ""`,
	} {
		answer, err := console.nats.Request(console.subject("agent", "a", "dial"), []byte(request), silenceLimit)
		if err != nil || !strings.Contains(string(answer.Data), want) {
			t.Errorf("%s: got %v, %v; want %q", request, answer, err, want)
		}
	}
	if len(agent.connections) > 0 {
		t.Error("the agent dialled a process")
	}
}
