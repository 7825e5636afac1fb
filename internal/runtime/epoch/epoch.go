// Package epoch counts a program's messages into epochs, begins its goroutines'
// intervals, and logs the messages that the policy picks. docs/logging.md explains these.
//
// Only what the user's code sends is counted, and only what it also receives is logged.
package epoch

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/flatcodec"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/logging/trace"
)

var (
	keepsValues = true

	every uint64      // messages to an epoch, or 0 if they are not counted
	batch uint64 = 64 // a power of two: how many of its messages a goroutine counts at once
	// sent has a cache line to itself, since what lies beside it is read at every event.
	sent struct {
		_ [64]byte
		race.Uint64
		_ [56]byte
	}
)

// Start takes on the settings. It must be called before the first event.
func Start(settings job.Settings) {
	every, keepsValues = settings.CheckpointEvery, settings.KeepValues
	if every != 0 {
		batch = 1 << min(bits.Len64(every>>9), 6)
	}
}

// Disable keeps the process in epoch 0, and so its trace whole, as a replay needs. It must be called before the first event.
func Disable() {
	every = 0
	goroutine.LimitSize(job.DefaultLimits)
}

// KeepsValues reports whether the trace may hold the values of messages and variables.
//
//go:norace
func KeepsValues() bool { return keepsValues }

// Checkpoint begins g's next interval at the head of a loop. state is what can
// restore g there, or nil if only a replay can read that. It must be called on g's own goroutine.
//
//go:norace
func Checkpoint(g *goroutine.G, at site.Text, state []byte) {
	g.Interval = goroutine.Policy.Checkpoint(g.Interval, goroutine.Epoch())
	g.Note(&trace.Record{Kind: trace.Checkpoint, Site: goroutine.Site(at), Value: int64(g.Interval.Epoch()), Payload: state})
}

// Sent counts a message that g has sent at a site, and returns the interval that goes with it.
// Most are counted in batches, so that senders do not contend. An epoch may therefore begin late, by less than a batch for each goroutine.
//
//go:norace
func Sent(g *goroutine.G, at uint32) logging.Interval {
	if goroutine.Origin(at).Library {
		return logging.Unlogged
	}
	g.Sent++
	if g.Sent <= batch || g.Sent&(batch-1) == 0 {
		count(g)
	}
	return g.Interval
}

// count begins an epoch each time that the total passes a multiple of every. Each total
// is seen by one caller only, and a batch is no larger than every, so no multiple counts twice or is skipped.
//
//go:norace
func count(g *goroutine.G) {
	messages := batch
	if g.Sent <= batch {
		messages = 1
	}
	if every != 0 && sent.Add(int64(messages))%every < messages {
		goroutine.NextEpoch()
	}
}

// Picks applies the policy to a message that g is about to receive at a site, and reports whether to [Log] it.
//
//go:norace
func Picks(g *goroutine.G, at uint32, sender logging.Interval) bool {
	if g.Interval == sender && goroutine.Policy.ByEpoch() {
		return false
	}
	return ask(g, at, sender)
}

// ask is kept out of line so that Picks stays small.
//
//go:norace
//go:noinline
func ask(g *goroutine.G, at uint32, sender logging.Interval) bool {
	return !goroutine.Origin(at).Library && goroutine.Policy.Receive(&g.Interval, sender)
}

// Log notes the message at p, just before g's receive of it at a site is logged.
// number gives a channel's object, or 0 if it has none.
//
//go:norace
func Log(g *goroutine.G, at uint32, message reflect.Type, p unsafe.Pointer, number func(unsafe.Pointer) uint64) {
	note := trace.Record{Kind: trace.Message, Site: at}
	if keepsValues {
		t := flatcodec.Of(message)
		if data, ok := t.Append(g.Spare(), p, number); ok {
			note.Value, note.Payload = int64(goroutine.Shape(t.Shape())), data
			g.KeepSpare(data)
		}
	}
	g.Note(&note)
}
