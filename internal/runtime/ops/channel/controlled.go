package channel

import (
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file does an operation under a [gate.Controller], which may choose its case.

// runObserved is runControlled, and shows the operation to any [gate.SelectObserver].
//
//go:norace
func (op *operation) runObserved() int {
	if gate.Installed.SelectObserver == nil {
		return op.runControlled()
	}
	chosen := None
	defer op.complete(&chosen)
	gate.Installed.SelectObserver.Offering(op.g, op)
	chosen = op.runControlled()
	return chosen
}

//go:norace
func (op *operation) complete(chosen *int) {
	var done gate.Case
	if *chosen != None {
		done = op.cases[*chosen]
	}
	gate.Installed.SelectObserver.Completed(op.g, done)
}

// NumCase and Case implement [gate.Select].
func (op *operation) NumCase() int         { return len(op.cases) }
func (op *operation) Case(i int) gate.Case { return op.cases[i] }

// runControlled offers the cases at the gate, and does the one that is recorded or preferred.
//
//go:norace
func (op *operation) runControlled() int {
	options := make([]gate.Option, len(op.cases), len(op.cases)+1)
	for i, c := range op.cases {
		options[i] = gate.Option{Kind: c.kind(), Site: c.at}
		if c.record != nil {
			options[i].Object = &c.record.Object
		}
	}
	if !op.blocks {
		options = append(options, gate.Option{Kind: trace.Default, Site: op.at})
	}
	decision := gate.Choose(op.g, op.at, options...)
	defer gate.After(op.g)
	op.seed = decision.Seed
	if decision.Record == nil {
		return op.runPreferring(decision, options)
	}
	if decision.Index == len(op.cases) {
		_, locks := op.arrange(nil, nil)
		for _, r := range locks {
			r.Lock()
		}
		return op.takeDefault(locks)
	}
	forced := op.cases[decision.Index]
	if forced.relayed(op.g, decision.Record) {
		return decision.Index
	}
	if source := forced.record.State.source; source != nil && source.Reproduce(op.g, decision.Record, forced.value) {
		forced.open = true
		forced.record.Lock()
		forced.receivedNatively(op.g, false)
		forced.record.Unlock()
		return decision.Index
	}
	for _, c := range op.cases {
		if c != forced {
			c.record = nil
		}
	}
	op.blocks, op.park = true, nil
	return op.run()
}

// runPreferring does the case that the controller prefers, and goes back to the gate if that is not ready.
//
//go:norace
func (op *operation) runPreferring(decision gate.Decision, options []gate.Option) int {
	for ; decision.Preferred; decision = gate.Choose(op.g, op.at, options...) {
		c := op.cases[decision.Index]
		c.record.Lock()
		result := c.try(op.g)
		if result == sendOnClosed {
			c.panicOnClosed(op.g, []*record{c.record})
		}
		c.record.Unlock()
		if result == completed {
			return decision.Index
		}
	}
	return op.run()
}

// relayed reports whether a [gate.Relay] has done the case.
//
//go:norace
func (c *Case) relayed(g *goroutine.G, recorded *trace.Record) bool {
	relay := gate.Installed.Relay
	if relay == nil || !relay.Relays(g, recorded) {
		return false
	}
	value := c.element.allocate() // the case's own may move with the stack
	if c.send {
		c.element.move(value, c.value)
	}
	if !relay.Relay(g, recorded, c.element.kind(), value) {
		return false
	}
	if !c.send {
		c.element.move(c.value, value)
		c.open = recorded.Flags&trace.Closed == 0
	}
	gate.Log(g, c.at, &c.record.Object, &trace.Record{Kind: c.kind(), Flags: recorded.Flags & trace.Closed, Value: int64(c.index)})
	return true
}
