package history_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func tcp(machine, local, remote string, clock int64) endpoint.Endpoint {
	return endpoint.Endpoint{Network: "tcp", Machine: machine, Local: local, Remote: remote, Clock: clock}
}

// crossings lists each event of a run that follows events of other processes, or is marked.
func crossings(t *testing.T, dir string) string {
	var lines []string
	for e, err := range historytest.Open(t, dir).Walk(history.Options{}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		line := e.ID()
		for _, cause := range e.After {
			if cause.Goroutine.Process != e.Goroutine.Process {
				line += " " + cause.ID()
			}
		}
		for mark, set := range map[string]bool{" foreign": e.Has(trace.Foreign), " lost": e.Lost, " unsure": e.Has(trace.Unsure) && line != e.ID()} {
			if set {
				line += mark
			}
		}
		if line != e.ID() {
			lines = append(lines, strings.ReplaceAll(line, "/main", ""))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestJoin(t *testing.T) {
	const client, server = "10.0.0.1:4000", "10.0.0.2:80"
	type goroutine = *historytest.Goroutine
	for name, test := range map[string]struct {
		play func(a, b goroutine)
		want string
	}{
		"a read follows each write of its bytes": {func(a, b goroutine) {
			out, in := a.Dial(tcp("A", client, server, 900)), b.Accept(tcp("B", server, client, 5))
			a.Transmit(out, "ab")
			a.Transmit(out, "cde")
			a.Do(trace.NetClose, out)
			b.Take(in, "a")
			b.Take(in, "bc")
			b.Take(in, "de")
			b.Take(in, "")
		}, "b@1 a@1; b@2 a@3; b@3 a@3 a@4; b@4 a@4; b@5 a@5"},
		"a write that fell short": {func(a, b goroutine) {
			out, in := a.Dial(tcp("A", client, server, 1)), b.Accept(tcp("B", server, client, 1))
			a.Transmit(out, "abcdef")
			a.Log(trace.Record{Kind: trace.NetError, Value: 4}, out)
			a.Transmit(out, "xy")
			b.Take(in, "ab")
			b.Take(in, "xy")
		}, "b@1 a@1; b@2 a@3; b@3 a@5"},
		"a first write that failed": {func(a, b goroutine) {
			out, in := a.Dial(tcp("A", client, server, 1)), b.Accept(tcp("B", server, client, 1))
			a.Transmit(out, "ab")
			a.Log(trace.Record{Kind: trace.NetError, Value: 2}, out)
			a.Transmit(out, "xy")
			b.Take(in, "xy")
		}, "b@1 a@1; b@2 a@5"},
		"more was read than the peer's trace holds": {func(a, b goroutine) {
			a.Dial(tcp("A", client, server, 1))
			b.Take(b.Accept(tcp("B", server, client, 1)), "ab")
		}, "b@1 a@1; b@2 lost"},
		"the loopback interfaces of two machines": {func(a, b goroutine) {
			a.Dial(tcp("A", "127.0.0.1:4000", "127.0.0.1:80", 1))
			b.Accept(tcp("B", "127.0.0.1:80", "127.0.0.1:4000", 2))
		}, "b@1 foreign"},
		"the same addresses with other bytes": {func(a, b goroutine) {
			a.Transmit(a.Dial(tcp("A", client, server, 1)), "one")
			b.Take(b.Accept(tcp("B", server, client, 1)), "two")
		}, "a@3 foreign; b@1 foreign; b@2 foreign"},
		"a port that is used again": {func(a, b goroutine) {
			for clock := range int64(2) {
				a.Dial(tcp("A", client, server, 100+clock))
				b.Accept(tcp("B", server, client, 1+clock))
			}
		}, "b@1 a@1; b@2 a@3"},
		"a port that an unrecorded program had first": {func(a, b goroutine) {
			b.Accept(tcp("A", server, client, 1))
			a.Dial(tcp("A", client, server, 2))
			b.Accept(tcp("A", server, client, 3))
		}, "b@1 foreign; b@2 a@1 unsure"},
		"a translated address": {func(a, b goroutine) {
			a.Transmit(a.Dial(tcp("A", client, "192.0.2.1:8080", 1)), "hello")
			b.Take(b.Accept(tcp("B", server, "172.17.0.1:5555", 1)), "hello")
		}, "b@1 a@1 unsure; b@2 a@3 unsure"},
		"Unix dials in the order of their clock": {func(a, b goroutine) {
			for _, clock := range []int64{2, 1, 3} {
				a.Dial(endpoint.Endpoint{Network: "unix", Machine: "A", Local: "@", Remote: "s", Clock: clock})
			}
			for _, clock := range []int64{4, 5} {
				b.Accept(endpoint.Endpoint{Network: "unix", Machine: "A", Local: "s", Remote: "@", Clock: clock, PeerPID: 1})
			}
		}, "b@1 a@3; b@2 a@1"},
		"traces that contradict each other": {func(a, b goroutine) {
			out, in := a.Dial(tcp("A", client, server, 1)), b.Accept(tcp("B", server, client, 1))
			a.Take(out, "y")
			a.Transmit(out, "x")
			b.Take(in, "x")
			b.Transmit(in, "y")
		}, "a@3 lost; b@1 a@1; b@2 a@4"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			// By the wall clocks, a began long after b had ended.
			test.play(historytest.Start(t, dir, "a", "started=2000000000000000000").Main, historytest.Start(t, dir, "b", "started=1").Main)
			if got := crossings(t, dir); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

// Every read must come after exactly the writes whose bytes it took, with a higher Lamport time and with them in its vector.
func TestMergeOfRandomTraffic(t *testing.T) {
	type pipe struct {
		from, to  *historytest.Goroutine
		out, in   *historytest.Object
		unread    []int // for each byte, the number of its write
		writes    int
		readsFrom [][]int
	}
	for seed := range uint64(20) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		var nodes []*historytest.Goroutine
		for i := range 4 {
			nodes = append(nodes, historytest.Start(t, dir, fmt.Sprint("p", i)).Main)
		}
		pipes := map[string]*pipe{}
		var names []string
		for i := range 12 {
			from, to := i%4, (i+1+i/4)%4
			local, remote := fmt.Sprintf("10.0.0.%d:%d", from, 1000+i), fmt.Sprintf("10.0.0.%d:80", to)
			p := &pipe{from: nodes[from], to: nodes[to]}
			p.out, p.in = p.from.Dial(tcp(local, local, remote, 1)), p.to.Accept(tcp(remote, remote, local, 1))
			pipes[local], names = p, append(names, local)
		}
		for range 600 {
			p, size := pipes[names[random.IntN(len(names))]], 1+random.IntN(5)
			size = min(size, len(p.unread))
			if size == 0 || random.IntN(2) == 0 {
				size = 1 + random.IntN(5)
				p.from.Transmit(p.out, strings.Repeat("x", size))
				p.unread, p.writes = append(p.unread, slices.Repeat([]int{p.writes}, size)...), p.writes+1
			} else {
				p.to.Take(p.in, strings.Repeat("x", size))
				p.readsFrom, p.unread = append(p.readsFrom, slices.Compact(slices.Clone(p.unread[:size]))), p.unread[size:]
			}
		}
		type write struct {
			number  int
			lamport uint64
		}
		written, counts := map[string]write{}, map[string]int{}
		for e, err := range historytest.Open(t, dir).Walk(history.Options{Vectors: true}).Events() {
			if err != nil {
				t.Fatal(err)
			}
			if e.Kind == trace.NetWrite {
				written[e.ID()] = write{counts[e.Object.Socket().Local], uint64(e.Lamport)}
				counts[e.Object.Socket().Local]++
			}
			if e.Kind != trace.NetRead {
				continue
			}
			var got []int
			for _, cause := range e.After {
				got = append(got, written[cause.ID()].number)
				if written[cause.ID()].lamport >= uint64(e.Lamport) || !cause.HappensBefore(e.Ref) {
					t.Fatalf("seed %d: the clocks of %s are not after those of %s", seed, e.ID(), cause.ID())
				}
			}
			p := pipes[e.Object.Socket().Remote]
			if e.Lost || !slices.Equal(got, p.readsFrom[0]) {
				t.Fatalf("seed %d: %s follows the writes %v, want %v", seed, e.ID(), got, p.readsFrom[0])
			}
			p.readsFrom = p.readsFrom[1:]
		}
		for name, p := range pipes {
			if len(p.readsFrom) > 0 {
				t.Fatalf("seed %d: %d reads from %s were not walked", seed, len(p.readsFrom), name)
			}
		}
	}
}
