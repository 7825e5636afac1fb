package main

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/testenv/agenttest"
)

// BenchmarkHalt measures how long a ring of running processes takes from the request
// for a halt until all are at rest: on one machine, and with an agent for each process.
func BenchmarkHalt(b *testing.B) {
	program := buildWithNet(b, clusterProgram)
	for _, size := range []int{3, 10, 50} {
		b.Run(fmt.Sprint("local/", size), func(b *testing.B) {
			sockets := b.TempDir() + "/s"
			b.Setenv("DDGEN_SOCKETS", sockets)
			b.Setenv("DDGEN_NATS", "")
			startRing(program, "ring", slices.Repeat([]*testbed{newTestbed(b).with("DDGEN_SOCKETS=" + sockets)}, size)...)
			group, err := cluster.Connect(b.Context(), agent.Settings{}, nil)
			measureHalts(b, group, err, size)
		})
		b.Run(fmt.Sprint("agents/", size), func(b *testing.B) {
			url := agenttest.Server(b)
			console, machines := newTestbed(b).with("DDGEN_NATS="+url), make([]*testbed, size)
			for i := range machines {
				machines[i], _ = console.machine("m" + strconv.Itoa(i))
			}
			startRing(program, "ring", machines...)
			group, err := cluster.Connect(b.Context(), agent.Settings{Servers: url}, nil)
			measureHalts(b, group, err, size)
		})
	}
}

func measureHalts(b *testing.B, group *cluster.Group, err error, size int) {
	if err != nil {
		b.Fatal(err)
	}
	defer group.Close()
	var times []time.Duration
	for b.Loop() {
		group.Begin(protocol.Request{Op: protocol.Continue})
		time.Sleep(100 * time.Millisecond) // so that all of them run
		began := time.Now()
		if _, err := group.Begin(protocol.Request{Op: protocol.Halt})(); err != nil {
			b.Fatal(err)
		}
		times = append(times, time.Since(began))
	}
	if len(group.Names()) != size || len(group.Missing()) > 0 {
		b.Fatalf("missing: %v", group.Missing())
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op") // which would count the running too
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms-median")
	b.ReportMetric(times[len(times)*9/10].Seconds()*1000, "ms-p90")
}
