package restore

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A Replayer is what a goroutine on a route needs of the replay. Each method is called on g's own goroutine.
type Replayer interface {
	// BeginJump waits until nothing that is earlier than the end of the jump remains to be done by others.
	BeginJump(g *goroutine.G, j *checkpoint.Jump)
	// EndJump passes over the events that the jump leaves out.
	EndJump(g *goroutine.G, j *checkpoint.Jump)
	// Step returns what is special about the event that g is about to repeat.
	Step(g *goroutine.G) checkpoint.Step
	// Reject ends the process, because g is not in the recorded state. loop is empty if none is to blame.
	Reject(g *goroutine.G, loop site.Text, why string)
}

// A follower takes the goroutines along a route.
type follower struct {
	*Tracker
	replayer Replayer
	ahead    *checkpoint.Route // of each part, the jumps and checks that are still to come
}

// Follow returns the tracker for a route, of a recording whose goroutines have numbers below a count.
func Follow(route *checkpoint.Route, goroutines uint64, replayer Replayer) *Tracker {
	f := follower{newTracker(goroutines), replayer, &checkpoint.Route{Parts: slices.Clone(route.Parts)}}
	f.channels.byNumber, f.channels.standIns, f.channels.capacities = map[uint64]unsafe.Pointer{}, map[unsafe.Pointer]uint64{}, route.Capacities
	f.Hooks = gate.Hooks{EnterLoop: f.enterLoop, Relay: f}
	return f.Tracker
}

// Relays implements [gate.Relay].
func (f follower) Relays(g *goroutine.G, _ *trace.Record) bool {
	return f.replayer.Step(g).Action != checkpoint.Perform
}

// Relay implements [gate.Relay].
func (f follower) Relay(g *goroutine.G, _ *trace.Record, message reflect.Type, value unsafe.Pointer) bool {
	step := f.replayer.Step(g)
	var err error
	f.barrier.Lock()
	defer f.barrier.Unlock()
	switch step.Action {
	case checkpoint.DeliverFlat:
		_, err = f.channels.decodeFlat(step.Value, message, value)
	case checkpoint.DeliverDeep:
		err = f.codec.Deliver(step.Value, message, value)
	case checkpoint.DeliverClosed:
	default:
		if len(step.Value) > 0 && !bytes.Equal(f.encodeMessage(g, message, value).Data, step.Value) {
			f.replayer.Reject(g, "", "it sends another message than it did")
		}
	}
	if err != nil {
		f.replayer.Reject(g, "", "it cannot be given its message: "+err.Error())
	}
	return step.Action != checkpoint.Compare
}
