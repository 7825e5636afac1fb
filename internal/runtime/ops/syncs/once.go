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

// onces holds the order of each one's OnceDone.
var onces object.Table[uint64]

// A call is one call of Once.Do.
type call struct {
	g     *goroutine.G
	entry *object.Entry[uint64]
	at    site.Text
	f     func()
	ran   bool
}

// Do is [sync.Once.Do].
//
//go:norace
func Do(at site.Text, once *sync.Once, f func()) {
	if once == nil {
		once.Do(f)
	}
	g, entry := gate.Touch(&onces, at, unsafe.Pointer(once), trace.ClassOnce)
	gate.Before(g, trace.Once, at, &entry.Object)
	entry.Lock()
	if entry.State == 0 {
		g.BlockOn(trace.Once, goroutine.Site(at), &entry.Object)
	}
	entry.Unlock()
	c := call{g: g, entry: entry, at: at, f: f}
	once.Do(c.run)
	if c.ran {
		return
	}
	var step gate.Step
	step.Resume(g, trace.Once, at, &entry.Object)
	step.Cause(entry.State)
	if entry.State == 0 {
		step.Event.Flags |= trace.Foreign
	}
	step.Finish()
}

//go:norace
func (c *call) run() {
	c.ran = true
	gate.Log(c.g, c.at, &c.entry.Object, &trace.Record{Kind: trace.Once, Value: 1})
	gate.After(c.g)
	defer c.done()
	f := c.f
	c.f = nil // what it has captured may die while it runs
	f()
}

//go:norace
func (c *call) done() {
	var step gate.Step
	step.Begin(c.g, trace.OnceDone, c.at, &c.entry.Object)
	c.entry.State = step.Order()
	step.Finish()
}

// FirstCall returns a function to call before each call of what sync.OnceFunc or
// its kin returned. It has one caller make the first call, and the others wait for that.
func FirstCall(at site.Text, memoized func()) func() {
	var once sync.Once
	return func() { Do(at, &once, memoized) }
}
