package syncs

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/promotion"
	"github.com/ddgen/ddgen/logging/trace"
)

// conds holds each condition's sleepers, in the order in which Go wakes them.
var conds object.Table[container.Queue[*sleeper]]

type sleeper struct {
	wokenBy uint64 // the order of the Signal or Broadcast
	gone    bool
}

// Cond.Wait releases and takes its lock out of sight, so CondWait does its
// steps one by one, on the condition's own list of tickets. A ticket is taken and its sleeper
// queued under the entry's lock, as Notify signals under it, so the queue is in the order of the tickets.

//go:linkname takeTicket sync.runtime_notifyListAdd
func takeTicket(list unsafe.Pointer) uint32

//go:linkname awaitTicket sync.runtime_notifyListWait
func awaitTicket(list unsafe.Pointer, ticket uint32)

var (
	ticketsField, _ = reflect.TypeFor[sync.Cond]().FieldByName("notify")
	selfField, _    = reflect.TypeFor[sync.Cond]().FieldByName("checker")
)

// copied is package sync's own test: a condition notes its address at first use.
func copied(c *sync.Cond) bool {
	race.Disable()
	defer race.Enable()
	self := (*atomic.Uintptr)(unsafe.Add(unsafe.Pointer(c), selfField.Offset))
	self.CompareAndSwap(0, uintptr(unsafe.Pointer(self)))
	return self.Load() != uintptr(unsafe.Pointer(self))
}

// CondWait is [sync.Cond.Wait].
//
//go:norace
func CondWait(at site.Text, c *sync.Cond) {
	if c == nil || copied(c) {
		c.Wait() // panics
	}
	g, entry := gate.Touch(&conds, at, unsafe.Pointer(c), trace.ClassCond)
	tickets, me := unsafe.Add(unsafe.Pointer(c), ticketsField.Offset), new(sleeper)
	var begin, wake gate.Step
	begin.Begin(g, trace.CondWait, at, &entry.Object)
	ticket := takeTicket(tickets)
	entry.State.Push(me)
	begin.Finish()

	Behind(c.L, promotion.Unlock).Unlock(at)

	gate.Before(g, trace.CondWake, at, &entry.Object)
	g.BlockOn(trace.CondWake, goroutine.Site(at), &entry.Object)
	awaitTicket(tickets, ticket)
	wake.Resume(g, trace.CondWake, at, &entry.Object)
	wake.Cause(me.wokenBy)
	if me.wokenBy == 0 {
		wake.Event.Flags |= trace.Foreign
		me.gone = true
		dropGone(&entry.State)
	}
	wake.Finish()

	Behind(c.L, promotion.Lock).Lock(at)
}

//go:norace
func dropGone(sleepers *container.Queue[*sleeper]) {
	for sleepers.Len() > 0 && (*sleepers.At(0)).gone {
		sleepers.Pop()
	}
}

// Notify is [sync.Cond.Signal] or [sync.Cond.Broadcast], as kind says.
//
//go:norace
func Notify(at site.Text, c *sync.Cond, kind trace.Kind) {
	if c == nil {
		c.Signal()
	}
	g, entry := gate.Touch(&conds, at, unsafe.Pointer(c), trace.ClassCond)
	var step gate.Step
	step.Begin(g, kind, at, &entry.Object)
	defer step.End()
	if kind == trace.Signal {
		c.Signal()
	} else {
		c.Broadcast()
	}
	step.Done()
	for more := true; more && entry.State.Len() > 0; more = kind == trace.Broadcast {
		entry.State.Pop().wokenBy = step.Order()
		dropGone(&entry.State)
	}
}
