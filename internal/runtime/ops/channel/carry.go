package channel

import (
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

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
