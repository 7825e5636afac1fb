package syncs

import (
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A sync.Pool does not say whose item it hands out, and may forget any item.
// So what instrumented code puts goes into a second pool, with its Put's order.

var pools object.Table[poolState]

// A poolState holds what instrumented code has put in one pool. The entry's lock guards it.
type poolState struct {
	items *sync.Pool // of *item, while recording
	// In a replay or a search, nothing may be forgotten by chance.
	kept container.Map[item] // in a replay, those that are got again, by the orders of their Puts
	last *poolStack          // in a search
}

type item struct {
	value any
	order uint64
	put   *race.Edge
	below *item // in a poolStack
}

var spareItems = sync.Pool{New: func() any { return new(item) }}

// Put is [sync.Pool.Put].
//
//go:norace
func Put(at site.Text, pool *sync.Pool, value any) {
	if pool == nil || value == nil {
		pool.Put(value)
		return
	}
	g, entry := gate.Touch(&pools, at, unsafe.Pointer(pool), trace.ClassPool)
	var step gate.Step
	step.Begin(g, trace.Put, at, &entry.Object)
	s, edge := &entry.State, race.Release()
	race.Disable()
	it := spareItems.Get().(*item)
	*it = item{value, step.Order(), edge, nil}
	switch {
	case step.Recorded != nil:
		if gate.Installed.Recording != nil && gate.Script().GotAgain(step.Recorded) {
			s.kept.Put(step.Recorded.Order, it)
		}
	case gate.Installed.Serial:
		s.last = s.last.push(it)
	default:
		if s.items == nil {
			s.items = new(sync.Pool)
		}
		s.items.Put(it)
	}
	race.Enable()
	step.Finish()
}

// Get is [sync.Pool.Get].
//
//go:norace
func Get(at site.Text, pool *sync.Pool) any {
	if pool == nil {
		return pool.Get()
	}
	g, entry := gate.Touch(&pools, at, unsafe.Pointer(pool), trace.ClassPool)
	var step gate.Step
	step.Begin(g, trace.Get, at, &entry.Object)
	taken := entry.State.take(step.Recorded)
	step.Cause(taken.order)
	step.Finish()
	if taken.value == nil {
		return pool.Get()
	}
	taken.put.Acquire()
	return taken.value
}

// take returns the zero item if the pool has none.
//
//go:norace
func (s *poolState) take(recorded *trace.Record) (taken item) {
	race.Disable()
	var it *item
	switch {
	case recorded != nil && recorded.Cause.Order != 0:
		it = s.kept.Get(recorded.Cause.Order)
		s.kept.Put(recorded.Cause.Order, nil)
	case s.last != nil:
		it = s.last.pop()
	case s.items != nil:
		it, _ = s.items.Get().(*item)
	}
	if it != nil {
		taken, *it = *it, item{}
		spareItems.Put(it)
	}
	race.Enable()
	return taken
}
