package syncs

import (
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// waitGroups holds the sum of the deltas that were seen.
var waitGroups object.Table[int]

// Add is [sync.WaitGroup.Add].
//
//go:norace
func Add(at site.Text, group *sync.WaitGroup, delta int) {
	if group == nil {
		group.Add(delta)
	}
	g, entry := gate.Touch(&waitGroups, at, unsafe.Pointer(group), trace.ClassWaitGroup)
	kind := trace.Add
	if delta < 0 {
		kind = trace.Done
	}
	var step gate.Step
	step.Begin(g, kind, at, &entry.Object)
	defer step.End()
	step.Event.Value = int64(delta)
	entry.State += delta
	group.Add(delta)
	step.Done()
}

// Wait is [sync.WaitGroup.Wait].
//
//go:norace
func Wait(at site.Text, group *sync.WaitGroup) {
	if group == nil {
		group.Wait()
	}
	g, entry := gate.Touch(&waitGroups, at, unsafe.Pointer(group), trace.ClassWaitGroup)
	event := trace.Record{Kind: trace.Wait, Site: goroutine.Site(at)}
	// If an Add came between the wait's end and its event, waiting now would be for longer than it was.
	recorded := gate.Before(g, trace.Wait, at, &entry.Object)
	reused, waits := recorded != nil && recorded.Flags&trace.Panicked != 0, gate.Installed.Serial && positive(entry)
	if !reused && (recorded == nil || recorded.Flags&trace.Foreign == 0 || !positive(entry)) {
		g.BlockOn(trace.Wait, event.Site, &entry.Object)
		group.Wait()
	}
	// A waiter that has been woken panics if the group is in use again by the time that it runs.
	// Under a scheduler the real one runs at once, so its turn is waited for here.
	if waits && !positive(entry) {
		gate.After(g)
		reused = positive(entry)
	}
	entry.Lock()
	if entry.State != 0 {
		event.Flags = trace.Foreign
	}
	if reused {
		event.Flags |= trace.Panicked
	}
	g.Log(&entry.Object, &event)
	entry.Unlock()
	gate.After(g)
	if reused {
		panic("sync: WaitGroup is reused before previous Wait has returned")
	}
}

//go:norace
func positive(entry *object.Entry[int]) bool {
	entry.Lock()
	defer entry.Unlock()
	return entry.State > 0
}

// Go is [sync.WaitGroup.Go]. The group's events are at one site, and the goroutine's start at the other.
func Go(at, start site.Text, group *sync.WaitGroup, f func()) {
	Add(at, group, 1)
	go gate.Spawn(start).Run(func() {
		defer func() {
			// As in package sync, a panic must end the program before any waiter goes on.
			if value := recover(); value != nil {
				panic(value)
			}
			Add(at, group, -1)
		}()
		f()
	})
}
