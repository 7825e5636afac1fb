package history

import (
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Fault is what a search did to a connection, at one event.
type Fault struct {
	netfault.Fault
	// Companion is the address of the listener that a partition set apart together with the event's goroutine, or "".
	Companion string
}

func (p *Process) scanFault(g *Goroutine, r *trace.Record) {
	fault, struck := Fault{netfault.Fault(r.Value), string(r.Payload)}, eventKey{g, r.Seq - 1}
	if fault.Kind() == netfault.ShortRead {
		struck.seq++
	}
	if p.network.faults == nil {
		p.network.faults = map[eventKey]Fault{}
	}
	p.network.faults[struck] = fault
}

// Fault returns what struck the event. Its Kind is 0 if nothing did.
func (r Ref) Fault() Fault {
	if !r.Kind.IsNetwork() {
		return Fault{}
	}
	return r.Goroutine.Process.network.faults[eventKey{r.Goroutine, r.Seq}]
}

// Faults returns all that struck the process, in no order.
func (p *Process) Faults() []Fault { return slices.Collect(maps.Values(p.network.faults)) }
