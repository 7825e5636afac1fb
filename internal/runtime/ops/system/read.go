package system

import (
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// Read passes the gate only once it has its bytes, since until then nobody knows whether it will be an event.
//
//go:norace
func (e *end) Read(text string, d Descriptor, buffer []byte) (n int, err error) {
	if len(buffer) == 0 || e.writes() {
		return d.Read(buffer)
	}
	at := site.Text(text)
	g := e.current(at)
	if e.isReplayed() && gate.Hermetic() {
		return e.readHermetically(g, at, d, buffer)
	} else if e.isReplayed() {
		return e.replayRead(g, at, d, buffer)
	}
	gate.Yield(g, at)
	await(g, at, trace.Record{Kind: trace.AwaitRead, Object: e.Number, Value: e.timeout()})
	e.turn.Lock()
	e.virtual.watch(g, d)
	n, err = d.Read(buffer)
	e.virtual.watch(g, nil)
	e.Lock()
	unseen := n > 0 && e.exposure != 0
	if unseen {
		e.take(n)
		awaited(g, trace.AwaitRead, trace.Record{Object: e.Number, Order: e.reads, Value: int64(n)}, false)
	}
	e.Unlock()
	if unseen {
		e.turn.Unlock()
		gate.Yield(g, at)
		return n, err
	}
	gate.Before(g, trace.PipeRead, at, e.Object)
	e.logRead(g, at, n, e.flagsOf(err))
	e.turn.Unlock()
	gate.After(g)
	return n, err
}

// take counts a read of n bytes, and returns the order of the write of the last, if that is known. The pipe must be locked.
//
//go:norace
func (p *pipe) take(n int) (order uint64) {
	p.read += uint64(n)
	p.reads++
	for p.unread.Len() > 0 {
		first := *p.unread.At(0)
		if first.end <= p.read {
			p.unread.Drop()
		}
		if first.end >= p.read {
			return first.order
		}
	}
	return 0
}

//go:norace
func (p *pipe) logRead(g *goroutine.G, at site.Text, n int, flags trace.Flags) {
	event := trace.Record{Kind: trace.PipeRead, Site: goroutine.Site(at), Value: int64(n), Flags: flags, Time: goroutine.Now()}
	if flags&trace.Expired != 0 && g.Bubble == 0 {
		goroutine.NextEra()
	}
	p.Lock()
	defer p.Unlock()
	if n > 0 {
		event.Payload = traitsOf(uint64(n), p.written-p.read)
		event.Cause = p.ref(p.take(n))
	} else if flags&trace.Closed != 0 {
		event.Cause = p.ref(p.closedAt)
	}
	g.Log(p.Object, &event)
}

// traitsOf returns the payload of a read that took n of the unread bytes.
func traitsOf(n, unread uint64) []byte {
	var traits byte
	if n == unread {
		traits |= trace.Drained
	}
	if unread > leastCapacity {
		traits |= trace.MadeRoom
	}
	if traits == 0 {
		return nil
	}
	return []byte{traits}
}
