package main

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/testenv/agenttest"
)

const clusterProgram = "./testdata/cluster"

// inParallel runs tests that share a program.
func inParallel(t *testing.T, pkg string, tests map[string]func(b *testbed, program string)) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("a process has no control point here")
	}
	t.Parallel()
	program := buildWithNet(t, pkg)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTestbed(t), program)
		})
	}
}

// threeMachines starts a NATS server and the agents a, b and c.
func threeMachines(b *testbed) (console *testbed, server agenttest.NATS, machines []*testbed, agents []*dialogue) {
	server = agenttest.Start(b, "-js", "-sd", b.TempDir())
	console = b.with("DDGEN_NATS=" + server.URL)
	for _, name := range []string{"a", "b", "c"} {
		machine, agent := console.machine(name)
		machines, agents = append(machines, machine), append(agents, agent)
	}
	return console, server, machines, agents
}

func TestCluster(t *testing.T) {
	inParallel(t, clusterProgram, map[string]func(*testbed, string){
		"halt": testHalt, "faults": testFaultsDuringAHalt, "console": testLossOfTheConsole, "deadline": testDeadlineDuringAHalt, "usage": testAttachUsage,
		"deadlock": func(b *testbed, program string) { testDeadlock(b, program, b, b, b) },
		"deadlock on agents": func(b *testbed, program string) {
			console, _, machines, _ := threeMachines(b)
			testDeadlock(console, program, machines...)
		},
	})
}

// everyNodeHasBegun is a predicate that spans the ring.
const everyNodeHasBegun = "break when count(ring, .passed > 0) == 3"

var inFlightPattern = regexp.MustCompile(`(?m)^cluster\S* +cluster.* (\d+) bytes?(?: "(t+)")?$`)

// expectTokens holds what the ends have counted against what the system has. Each node has at most two of the twelve in hand.
func expectTokens(b *testbed, table string) {
	b.Helper()
	rows, tokens := inFlightPattern.FindAllStringSubmatch(table, -1), 0
	for _, row := range rows {
		tokens += len(row[2])
		if row[1] != strconv.Itoa(len(row[2])) {
			b.Fatalf("%s bytes were written and not read, and %q wait:\n%s", row[1], row[2], table)
		}
	}
	if len(rows) != 6 || tokens < 6 || tokens > 12 {
		b.Fatalf("%d tokens are in flight in %d directions:\n%s", tokens, len(rows), table)
	}
}

// begin halts a ring once each node has passed on a token.
func begin(b *testbed) *dialogue {
	console := b.start("ddgen", "debug", "attach")
	b.expect(console.ask(), "the group of cluster, cluster~2, cluster~3 is halted")
	if answer := console.ask(everyNodeHasBegun); !strings.Contains(answer, "holds now") {
		b.expect(console.ask("continue"), "^breakpoint 1: when")
	}
	console.ask("delete 1")
	return console
}

func testHalt(b *testbed, program string) {
	nodes := startRing(program, "ring", b, b, b)
	console := begin(b)
	b.expect(console.ask("break in cluster~2 net-write"), "is set")
	for range 10 {
		b.expect(console.ask("continue"), `\Abreakpoint 2: cluster~2/main.1 is about to`)
		state := console.ask("connections", "goroutines all")
		expectTokens(b, state)
		if again := console.ask("connections", "goroutines all"); again != state {
			b.Fatalf("the halted processes have moved from\n%sto\n%s", state, again)
		}
		expectTokens(b, console.ask("step", "connections"))
	}
	b.expect(console.ask("delete 2", "break recv cluster~3/tokens", "continue"), "^breakpoint 3: cluster~3/main.1 .* from tokens")
	b.expect(console.ask("break recv cluster~4/tokens", "break in ring net-read"), "no process cluster~4 is attached", "no process ring is attached")
	b.expect(console.ask("deadlocks"), "no deadlock")
	b.expect(b.run(statusFailed, "debug", "attach"), "another console is in control")
	console.tell("quit")
	for _, node := range nodes {
		node.runs()
	}
}

func testFaultsDuringAHalt(b *testbed, program string) {
	b, server, machines, agents := threeMachines(b)
	nodes := startRing(program, "ring", machines...)
	console := begin(b)
	b.expect(console.ask("processes"), `^cluster +pid \d+ on a .* ring\ncluster~2 +pid \d+ on b .*\ncluster~3 +pid \d+ on c .*\n\z`)
	expectTokens(b, console.ask("connections"))

	agents[1].kill()
	nodes[1].runs()
	lostAgent := `^missing: cluster~2 \(pid \d+ on b\): agent b: it is no longer connected to NATS$`
	answer := console.ask("goroutines all")
	b.expect(answer, "cluster/main ", "cluster~3/main ", lostAgent)
	if strings.Contains(answer, "cluster~2/") {
		b.Fatalf("a lost process is listed:\n%s", answer)
	}
	b.expect(console.ask("connections"), `^cluster +\(other\) .* unknown$`, lostAgent)

	nodes[2].kill()
	b.expect(console.ask("step"), "cluster/main ", lostAgent, `^missing: cluster~3 \(pid \d+ on c\): it has ended or hung up$`)

	server.Stop()
	nodes[0].runs()
	b.expect(console.ask("goroutines"), `^missing: cluster \(pid \d+ on a\): agent a: the connection to NATS was lost$`)
}

func testLossOfTheConsole(b *testbed, program string) {
	remote, _, machines, agents := threeMachines(b)
	nodes := startRing(program, "ring", machines...)
	begin(remote).kill()
	for _, node := range nodes {
		node.runs()
	}

	agents[0].kill()
	console := remote.start("ddgen", "debug", "attach", "b/cluster")
	b.expect(console.ask(), "ddgen: cluster is halted", "^missing: agent a: it is not connected to NATS$")

	local := machines[2].with("DDGEN_NATS=").start("ddgen", "debug", "attach")
	b.expect(local.ask(), "ddgen: cluster is halted")
	local.kill()
	nodes[2].runs()
}

func testDeadlock(b *testbed, program string, machines ...*testbed) {
	startRing(program, "ask", machines...)
	console := b.start("ddgen", "debug", "attach")
	report := []string{
		"^deadlock: 6 goroutines in 3 processes wait for each other$", `cluster~3/ask\.func1 `, "wants mu, held by",
		"reads from tcp:cluster~2, with nothing in flight",
	}
	b.expect(console.ask("continue"), report...)
	b.expect(console.ask("deadlocks"), report...)
}

// The node's peer is this test, which is not instrumented and says nothing.
func testDeadlineDuringAHalt(b *testbed, program string) {
	const limit = 200 * time.Millisecond // as in the program
	peer, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer peer.Close()
	node := b.with("DDGEN_LISTEN=1").start(program, "patient")
	_, address := node.until("127.0.0.1:")
	silent, err := net.Dial("tcp", address)
	if err != nil {
		b.Fatal(err)
	}
	defer silent.Close()
	console := b.start("ddgen", "debug", "attach")
	console.ask("break net-read")
	node.tell(peer.Addr().String())
	b.expect(console.ask("continue", "delete 1", "step"), "^breakpoint 1: ")
	time.Sleep(2 * limit) // which the program must not notice
	console.tell("continue")
	_, read := node.until("read:")
	_, dial := node.until("dial:")
	b.expect(read+"\n"+dial, "^read: true true$", "^dial: true$")
}

func testAttachUsage(b *testbed, program string) {
	b.expect(b.run(statusFailed, "debug", "attach"), "no process listens for a console; .* DDGEN_LISTEN=1")
	b.expect(b.run(statusFailed, "debug", "attach", "--cluster", "blue"), "--cluster does not apply: no NATS server is named")
	b.expect(b.run(statusFailed, "debug", "--agents", "a", "exec", program), "--agents does not apply: it is for attach")
	nodes := startRing(program, "ring", b, b)
	b.expect(b.run(statusFailed, "debug", "attach", "kv"), `no process "kv" listens .* there are cluster \(pid \d+\), cluster \(pid \d+\)`)
	console := b.start("ddgen", "debug", "attach", strconv.Itoa(nodes[1].command.Process.Pid))
	b.expect(console.ask("connections"), "ddgen: cluster is halted", `^\(other\) +cluster .* at least \d+ byte`)
	nodes[0].runs()
}

func TestKeyValueExample(t *testing.T) {
	inParallel(t, "../../examples/kv", map[string]func(*testbed, string){"bug": testKeyValueBug, "collected": testCollectedRun})
}

// startKeyValue starts the leader and then each follower, whose names are therefore kv, kv~2 and kv~3.
func startKeyValue(program, rounds string, machines ...*testbed) []*dialogue {
	nodes := []*dialogue{machines[0].start(program, "lead")}
	_, address := nodes[0].until("127.0.0.1:")
	for i, name := range []string{"a", "b"} {
		nodes = append(nodes, machines[i+1].start(program, "-rounds", rounds, "follow", address, name))
		nodes[i+1].until("follows")
	}
	return nodes
}

// The console's part is that of docs/cluster.md.
func testKeyValueBug(b *testbed, program string) {
	listening := b.with("DDGEN_LISTEN=1")
	startKeyValue(program, "3000", listening, listening, listening)
	console := b.start("ddgen", "debug", "attach")
	answer := console.ask("break recv updates if msg.Version < version", "continue", "print version")
	versions := regexp.MustCompile(`(?s)breakpoint 1: kv~[23]/main .*?update\{Version: (\d+),.*\n(\d+)\n\z`).FindStringSubmatch(answer)
	if versions == nil {
		b.Fatalf("no follower has halted:\n%s", answer)
	}
	comes, _ := strconv.Atoi(versions[1]) // both are digits
	if has, _ := strconv.Atoi(versions[2]); comes >= has {
		b.Fatalf("version %d is not late:\n%s", comes, answer)
	}
	const lagging = `break when goroutines("kv~2/main")[0].version != goroutines("kv~3/main")[0].version`
	if !strings.Contains(console.ask("delete 1", lagging), "holds now") {
		b.expect(console.ask("continue"), "^breakpoint 2: when")
	}
}

func testCollectedRun(b *testbed, program string) {
	b, _, machines, _ := threeMachines(b)
	for _, node := range startKeyValue(program, "2", machines...) {
		node.until(" has map[")
		if err := node.command.Wait(); err != nil {
			b.Fatal(err)
		}
	}
	run, model := filepath.Join(b.TempDir(), "run"), filepath.Join(b.TempDir(), "kv.model")
	b.expect(b.run(0, "collect", "--out", run), "collected 3 traces")
	b.expect(b.run(0, "show", run), `^  kv~2 +kv +127.0.0.1:\d+ +148 +296 +0$`, `^  kv~3 +kv `)
	b.expect(b.run(0, "events", "--kind", "net-read", run), `^kv~3/.* net-read tcp:kv .* after net-write by send \(kv/`)
	b.expect(b.run(0, "groups", run), "net-write tcp:kv~")
	b.expect(b.run(0, "find", "--trust", `goroutines("kv/main")[0].version == 8 && goroutines("kv~2/main")[0].version < 8`, run), "^possibly: +yes")
	b.expect(b.run(1, "find", "--trust", `goroutines("kv/main")[0].version < goroutines("kv~2/main")[0].version`, run), "^possibly: +no")
	if err := os.WriteFile(model, []byte(b.run(0, "match", "--suggest", run)), 0o600); err != nil {
		b.Fatal(err)
	}
	b.expect(b.run(0, "match", model, run), "matches", "net-accept tcp:kv~")
	for _, format := range []string{"perfetto", "shiviz", "otlp", "svg", "dot"} {
		b.expect(b.run(0, "export", "--format", format, run), "kv~3")
	}
	b.expect(b.run(0, "replay", "--trust", "--process", "kv~2", run), `^a has map\[x:[ab]\d\]$`)
}
