package channel

import (
	"math/rand/v2"
	"slices"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// None is the result of a select that took its default, and of a [Park] that took the debugger alternative.
const None = -1

// A Park is the native select over the armed cases and the debugger alternative.
// It returns the index of the case that it took.
type Park func(Debugger) int

// Select does one of the cases and returns its index. If none is ready, it
// waits in park, or returns None if park is nil.
//
//go:norace
func Select(at site.Text, cases []*Case, park Park) int {
	return perform(at, cases, park, park != nil)
}

// An operation is a select under way.
type operation struct {
	g      *goroutine.G
	at     site.Text
	cases  []*Case
	blocks bool
	park   Park   // nil if there is only one case to wait for
	seed   uint64 // of its random numbers, if not 0
}

// perform does one of the cases, or returns None if it need not block and none is ready.
//
//go:norace
func perform(at site.Text, cases []*Case, park Park, blocks bool) int {
	var local operation
	local.g, local.at, local.cases, local.blocks, local.park = gate.Current(at), at, cases, blocks, park
	// Nothing of it reaches the heap, but the calls through Element would make it seem so.
	op := memory.Hidden(&local)
	for i, c := range op.cases {
		c.site, c.index = goroutine.Site(c.at), int32(i)
		if c.channel != nil {
			c.record = recordOf(op.g, c.at, c.channel)
		}
	}
	var chosen int
	if blocks && len(cases) < 2 {
		chosen = op.runSingle()
	} else if gate.Controlled() {
		chosen = op.runObserved()
	} else {
		chosen = op.run()
	}
	if chosen != None && cases[chosen].ok != nil {
		*cases[chosen].ok = cases[chosen].open
	}
	return chosen
}

// few is how many cases a select can have and not allocate.
const few = 16

// arrange puts the cases that have a channel in a uniformly random order, and
// their records in the order in which every goroutine locks them.
//
//go:norace
func (op *operation) arrange(order []int32, locks []*record) ([]int32, []*record) {
	random := op.seed
	if random == 0 && len(op.cases) > 1 {
		random = rand.Uint64()
	}
	for _, c := range op.cases {
		if c.record != nil {
			order, locks = append(order, c.index), append(locks, c.record)
			random = wire.Mix(random, 0xD1B54A32D192ED03)
			last, other := len(order)-1, random>>32*uint64(len(order))>>32
			order[last], order[other] = order[other], order[last]
		}
	}
	sortRecords(locks)
	return order, slices.Compact(locks)
}

//go:norace
func sortRecords(list []*record) {
	if len(list) > few {
		slices.SortFunc(list, compareRecords)
		return
	}
	for i := 1; i < len(list); i++ {
		for j := i; j > 0 && list[j].Number < list[j-1].Number; j-- {
			list[j], list[j-1] = list[j-1], list[j]
		}
	}
}

//go:norace
func compareRecords(a, b *record) int { return int(int64(a.Number - b.Number)) }

// run is Go's own algorithm for a select: lock all the records, try each case, and otherwise queue on all and park.
// The records stay locked from the first try until the waiters are queued, so no instrumented peer can be missed.
//
//go:norace
func (op *operation) run() int {
	order, locks := op.arrange(make([]int32, 0, few), make([]*record, 0, few))
	for {
		for _, r := range locks {
			r.Lock()
		}
		for _, i := range order {
			switch c := op.cases[i]; c.try(op.g) {
			case completed:
				unlock(locks)
				c.wakeServed()
				return int(i)
			case sendOnClosed:
				c.panicOnClosed(op.g, locks)
			}
		}
		if !op.blocks {
			return op.takeDefault(locks)
		}
		if p := op.prepare(goroutine.Site(op.at), len(order), locks); p != nil {
			if chosen := p.finish(op, p.park(op, false)); chosen != None {
				return chosen
			}
		}
	}
}

//go:norace
func (c *Case) panicOnClosed(g *goroutine.G, locks []*record) {
	c.logSendOnClosed(g)
	unlock(locks)
	native(c.channel) <- struct{}{} // for Go's own panic
}

//go:norace
func unlock(locks []*record) {
	for _, r := range locks {
		r.Unlock()
	}
}

// takeDefault logs the default while the channels are as it found them, and then releases their locks.
//
//go:norace
func (op *operation) takeDefault(locks []*record) int {
	objects := make([]*object.Object, 0, few)
	for _, r := range locks {
		objects = append(objects, &r.Object)
	}
	op.g.LogObservation(objects, &trace.Record{Kind: trace.Default, Site: goroutine.Site(op.at)})
	unlock(locks)
	return None
}

//go:norace
func (c *Case) logSendOnClosed(g *goroutine.G) {
	event := trace.Record{Kind: trace.Send, Flags: trace.Panicked, Site: c.site, Value: int64(c.index)}
	blameClose(c.record, &event)
	g.Log(&c.record.Object, &event)
}
