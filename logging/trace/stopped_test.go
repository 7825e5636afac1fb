package trace_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

// writeUntilStopped has two goroutines hand each other messages until long after the
// limit. The padding of the first record decides which of them runs out of room.
func writeUntilStopped(t *testing.T, padding int) string {
	path := filepath.Join(t.TempDir(), "stopped.trace")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	warnings := 0
	output, err := recorder.Create(file, nil, func(error) { warnings++ })
	if err != nil {
		t.Fatal(err)
	}
	var epoch race.Uint64
	output.Limit(job.Limits{Stop: smallLimit}, &epoch)
	var streams [2]recorder.Stream
	streams[0].Write(output, &trace.Record{Kind: trace.Variables, Goroutine: 1, Payload: make([]byte, padding)})
	for order := uint64(1); order < smallLimit; order++ {
		i := order / 2 % 2
		r := trace.Record{Kind: trace.Send, Flags: trace.Direct}
		if order%2 == 0 {
			r = trace.Record{Kind: trace.Recv, Cause: trace.Ref{Object: 1, Order: order - 1}}
		}
		r.Goroutine, r.Seq, r.Lamport, r.Epoch, r.Object, r.Order = i+1, (order-1)/2, clock.Lamport(order), epoch.Load(), 1, order
		streams[i].Write(output, &r)
	}
	if warnings != 1 {
		t.Errorf("there were %d warnings", warnings)
	}
	return path
}

func TestStoppedTraceEndsAtAWholeMessage(t *testing.T) {
	for padding := 200; padding < 400; padding += 7 {
		path := writeUntilStopped(t, padding)
		file, err := trace.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if !file.Stopped || !trace.IsStopped(path) || !file.Replayable() || file.Whole() || file.Size != smallLimit {
			t.Errorf("a trace of %d bytes has stopped %t, is replayable %t and has the damage %q", file.Size, file.Stopped, file.Replayable(), file.Damage)
		}
		var events uint64
		for r, err := range file.Causal() {
			if err != nil {
				t.Fatal(err)
			}
			if r.Kind.IsEvent() {
				events++
			}
			if r.Order != events {
				t.Fatalf("with a padding of %d, event %d is kept and event %d is not", padding, r.Order, events)
			}
		}
		if events%2 != 0 || events < smallLimit/10 {
			t.Errorf("with a padding of %d, the trace has %d halves of messages", padding, events)
		}
		file.Close()
	}
}
