package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Carrier sees the messages of a replay, and stands in for the goroutines that the replay leaves out.
type Carrier interface {
	// Attends reports whether Carry is to be called for the recorded event, which g is about to repeat.
	Attends(g *goroutine.G, recorded *trace.Record) bool
	// Carry is given a copy of a send's message, or room for a receive's.
	// It reports whether it was the other party, so that the channel is left alone.
	Carry(g *goroutine.G, recorded *trace.Record, message reflect.Type, value unsafe.Pointer) bool
}

var carrier Carrier

// SetCarrier must be called while no channel is in use.
func SetCarrier(c Carrier) { carrier = c }

// carried reports whether the carrier has done the case.
//
//go:norace
func (c *Case) carried(g *goroutine.G, recorded *trace.Record) bool {
	if carrier == nil || !carrier.Attends(g, recorded) {
		return false
	}
	value := c.element.allocate() // the case's own may move with the stack
	if c.send {
		c.element.move(value, c.value)
	}
	if !carrier.Carry(g, recorded, c.element.kind(), value) {
		return false
	}
	if !c.send {
		c.element.move(c.value, value)
		c.open = recorded.Flags&trace.Closed == 0
	}
	gate.Log(g, c.at, &c.record.Object, &trace.Record{Kind: c.kind(), Flags: recorded.Flags & trace.Closed, Value: int64(c.index)})
	return true
}
