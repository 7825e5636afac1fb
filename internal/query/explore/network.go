package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// ParseFaults returns what the values of --faults ask for.
func ParseFaults(values []string) (netfault.Set, error) {
	var faults netfault.Set
	for _, value := range values {
		if value != "net" {
			return 0, fmt.Errorf("--faults: there are no faults %q; the only kind is net", display.Clip(value, 40))
		}
		faults = netfault.Failures
	}
	return faults, nil
}

// disturb draws what may happen to a schedule's connections. Each schedule has only some of the kinds,
// since a fault that ends a connection would keep most others from being tried (Groce et al., 2012).
func (s *explorer) disturb(c *schedule.Config, target *Target) {
	if target.transfers == 0 || c.RealSockets {
		return
	}
	kinds, count := netfault.Jitter, pick(s.random, 0.0, 0, 0, 2, float64(target.transfers)/4)
	if s.Faults != 0 && s.random.IntN(4) > 0 {
		kinds, count = s.Faults, pick(s.random, 1.5, 3, 6)
		if s.random.IntN(2) == 0 { // the fault is often all that it takes
			c.Plan, c.Fine, c.MaxDelay = search.Plan{Seed: c.Seed}, false, 0
		}
	}
	if count == 0 {
		return
	}
	c.LongestFault = 0
	c.Faults, c.FaultRate = netfault.Set(1<<kinds.Pick(s.random.Uint64()))|kinds&netfault.Set(s.random.Uint32()&s.random.Uint32()), count/float64(target.transfers)
	if s.random.IntN(3) > 0 { // a service that is busy by its timers takes many steps to sit out a long one
		c.LongestFault = max(time.Second, 2*target.reached)
	}
}

// trySockets follows a target's first schedule. If that has not passed, and something may have tried
// to reach a listener from outside the program's memory, it tells whether real sockets make the difference.
func (s *explorer) trySockets(ctx context.Context, t *trial) error {
	if t.config.RealSockets || !t.summary.unanswered && (len(t.journal.Peers) == 0 || t.summary.listeners == 0) || s.passes(t) {
		return nil
	}
	real := &trial{target: t.target, config: t.config}
	real.config.RealSockets, real.config.Patient = true, true
	real.timeout = min(s.Timeout, freeRun)
	err := s.run(ctx, real)
	if real.done && s.passes(real) && len(real.findings) == 0 {
		t.discard()
		*t = *real
	}
	return err
}

// listensAt reports whether a process has listened at the port or the path of an address.
func listensAt(process *history.Process, address string) bool {
	port := func(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
	return slices.ContainsFunc(process.Sockets(), func(s *history.Socket) bool {
		return s.Object.Class() == trace.ClassListener && port(s.Local) == port(address)
	})
}

// fault returns the event that a decision's fault struck, and in the user's code the call that dialed its connection, or nil.
func (v *openTrial) fault(d schedule.Decision) (struck history.Ref, dialed *trace.Site) {
	for e, err := range v.run.Walk(history.Options{}).Events() {
		if err != nil {
			break
		}
		if e.Goroutine.Number() != d.Ran.Goroutine || e.Seq != d.Ran.Seq || e.Goroutine.Process != v.run.Processes[0] {
			continue
		}
		if socket := e.Object.Socket(); socket != nil && socket.Dialed {
			dialed = e.Object.Site()
		} else if socket != nil && socket.Peer != nil {
			dialed = socket.Peer.Object.Site()
		}
		return e.Ref, dialed
	}
	return struck, nil
}

// describeFault puts a decision's fault into words.
func (v *openTrial) describeFault(d schedule.Decision) string {
	struck, _ := v.fault(d)
	if !struck.Exists() { // a read that the end of the process overtook
		return d.Fault.String()
	}
	return fmt.Sprintf("%s %s %s, and %s", v.names.Goroutine(struck.Goroutine), verbs[struck.Kind], v.where(struck.Site), display.Fault(struck.Fault()))
}

// partingAtFault is [difference] for a fault that v has and the other run lacks.
func (v *openTrial) partingAtFault(d schedule.Decision, fails bool) parting {
	struck, dialed := v.fault(d)
	if !fails || !struck.Exists() {
		return parting{sentence: v.describeFault(d)}
	}
	p := parting{
		sentence:  fmt.Sprintf("%s %s %s with no fault", v.names.Goroutine(struck.Goroutine), verbs[struck.Kind], v.where(struck.Site)),
		sites:     []*trace.Site{struck.Site, dialed},
		witnesses: []findings.Witness{{Goroutine: struck.Goroutine, Site: struck.Site, Fact: verbs[struck.Kind] + ", and " + display.Fault(struck.Fault())}},
	}
	if dialed != nil && history.Position(dialed) != history.Position(struck.Site) {
		p.witnesses = append(p.witnesses, findings.Witness{Site: dialed, Fact: "made that connection"})
	}
	if struck.Site.Background { // its line only started a server
		slices.Reverse(p.sites)
	}
	return p
}

// isFailure reports whether a decision is a fault that only --faults brings.
func isFailure(d schedule.Decision) bool { return netfault.Failures.Has(d.Fault.Kind()) }
