package restore

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/logging/trace"
)

// A loop may call a function or a value that came in a message, and that is in none of its states.

// A receivedCallee has come to a goroutine, or to one that descends from it.
type receivedCallee struct {
	heapcodec.Callee
	// through is the Seq of the latest go statement that led to such a descendant. It is the greatest number if the goroutine got it itself.
	through uint64
}

// noteCallees gives the callees of a message to its receiver, and to the goroutines whose loops may have started that.
func (x *indexer) noteCallees(m *member, event *trace.Record) {
	callees := x.carried[event.Cause]
	if event.Kind != trace.Recv || callees == nil {
		return
	}
	delete(x.carried, event.Cause)
	for _, callee := range callees {
		news := m.receive(callee, math.MaxUint64)
		for b := m.kin; b != nil && news; b = b.within {
			news = b.parent.receive(callee, b.seq)
		}
	}
}

// receive reports whether the goroutine's ancestors have yet to learn of the callee.
func (d *diary) receive(callee heapcodec.Callee, through uint64) bool {
	i := slices.IndexFunc(d.received, func(r receivedCallee) bool { return r.Callee == callee })
	if i < 0 {
		d.received = append(d.received, receivedCallee{callee, through})
		return true
	}
	d.received[i].through = max(d.received[i].through, through)
	return false
}

// calleesSince returns what has come to the goroutine, or to those that descend from its events at or after seq.
func (d *diary) calleesSince(seq uint64) (callees []heapcodec.Callee) {
	for _, r := range d.received {
		if r.through >= seq {
			callees = append(callees, r.Callee)
		}
	}
	return callees
}
