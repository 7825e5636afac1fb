package system

import (
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// In a hermetic replay the descriptor gives each read and write its recorded result, at once and in any order.
// All that is left to do here is to have the events that the recording has.

//go:norace
func (e *end) readHermetically(g *goroutine.G, at site.Text, d Descriptor, buffer []byte) (n int, err error) {
	own, next := e.nextRead(g)
	n, err = d.Read(buffer)
	if next != nil {
		own.left = own.left[1:]
	}
	if next != nil && !next.IsEvent {
		e.Lock()
		e.take(n)
		awaited(g, trace.AwaitRead, trace.Record{Object: e.Number, Order: next.Turn, Value: int64(n)}, false)
		e.Unlock()
		return n, err
	}
	e.before(g, trace.PipeRead, at)
	e.logRead(g, at, n, e.flagsOf(err))
	gate.After(g)
	return n, err
}

//go:norace
func (e *end) writeHermetically(g *goroutine.G, at site.Text, d Descriptor, buffer []byte) (int, error) {
	if !e.recorded.Write(g.Number, gate.Installed.Recording.Repeated(g)).IsEvent && e.recorded.Exposed {
		return e.writeUnseen(g, at, d, buffer)
	}
	e.before(g, trace.PipeWrite, at)
	defer gate.After(g)
	return e.writeSeen(g, at, d, buffer, len(buffer))
}
