package system

import (
	"os"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// capacity is the most that a pipe holds on any system, unless the program changes that through its descriptor.
var capacity = 16 * uint64(os.Getpagesize())

// leastCapacity is what any pipe holds without making a write wait.
const leastCapacity = 4096

// Write has no event if f is the standard output or error, since a replay may print more or less than its recording.
//
//go:norace
func (e *end) Write(text string, f *os.File, d Descriptor, buffer []byte) (n int, err error) {
	at := site.Text(text)
	switch {
	case len(buffer) == 0 || !e.writes():
		return d.Write(buffer)
	case f == os.Stdout || f == os.Stderr:
		g := gate.Identified()
		e.expose(g, trace.ToPrints)
		return e.writeUnseen(g, at, d, buffer)
	}
	g := e.current(at)
	if e.isReplayed() && gate.Hermetic() {
		return e.writeHermetically(g, at, d, buffer)
	} else if e.isReplayed() {
		return e.replayWrite(g, at, d, buffer)
	}
	e.Lock()
	unseen := e.exposure != 0
	e.Unlock()
	if unseen {
		return e.writeUnseen(g, at, d, buffer)
	}
	gate.Before(g, trace.PipeWrite, at, e.Object)
	defer gate.After(g)
	return e.writeSeen(g, at, d, buffer, len(buffer))
}

// writeSeen logs a write of size bytes that has passed the gate, and writes buffer.
//
//go:norace
func (e *end) writeSeen(g *goroutine.G, at site.Text, d Descriptor, buffer []byte, size int) (n int, err error) {
	if ahead, queued := e.begin(0); queued { // it cannot begin until that one has ended
		e.awaitRoom(g, at, ahead)
	}
	e.turn.Lock()
	defer e.turn.Unlock()
	event := trace.Record{Kind: trace.PipeWrite, Site: goroutine.Site(at), Value: int64(size)}
	e.Lock()
	event.Cause = e.ref(e.lastWrite)
	g.Log(e.Object, &event)
	e.lastWrite, e.written = e.Order, e.written+uint64(len(buffer))
	e.unread.Push(write{e.Order, e.written})
	written := e.written
	e.Unlock()
	waits := e.awaitRoom(g, at, written)
	e.virtual.watch(g, d)
	n, err = d.Write(buffer)
	e.virtual.watch(g, nil)
	e.finish(g, len(buffer), n, err, waits)
	return n, err
}

// writeUnseen writes with notes only, or if g is nil with none.
//
//go:norace
func (e *end) writeUnseen(g *goroutine.G, at site.Text, d Descriptor, buffer []byte) (n int, err error) {
	written, _ := e.begin(len(buffer))
	waits := g != nil && e.awaitRoom(g, at, written)
	e.virtual.watch(g, d)
	n, err = d.Write(buffer)
	e.virtual.watch(g, nil)
	e.finish(nil, len(buffer), n, err, false)
	if waits {
		awaited(g, trace.AwaitWrite, trace.Record{Object: e.Number, Value: int64(n)}, false)
	}
	return n, err
}

// begin counts a write, and size bytes of it. It returns all that has been written by then, and whether another write is under way.
//
//go:norace
func (p *pipe) begin(size int) (written uint64, queued bool) {
	p.Lock()
	defer p.Unlock()
	p.writing++
	p.written += uint64(size)
	return p.written, p.writing > 1
}

// awaitRoom notes a wait, and reports true, if the pipe cannot hold all bytes up to that offset now.
//
//go:norace
func (e *end) awaitRoom(g *goroutine.G, at site.Text, offset uint64) bool {
	e.Lock()
	full := offset > e.read+capacity
	e.Unlock()
	if full {
		await(g, at, trace.Record{Kind: trace.AwaitWrite, Object: e.Number, Order: offset - capacity, Value: e.timeout()})
	}
	return full
}

// finish counts the end of a write of size bytes. Unless g is nil, it notes how the write went if it waited or failed.
//
//go:norace
func (p *pipe) finish(g *goroutine.G, size, n int, err error, waited bool) {
	p.Lock()
	p.writing--
	p.written -= uint64(size - n)
	if last := p.unread.Len() - 1; g != nil && n < size && last >= 0 {
		p.unread.At(last).end = p.written
	}
	p.Unlock()
	if g != nil && (waited || err != nil) {
		awaited(g, trace.AwaitWrite, trace.Record{Object: p.Number, Value: int64(n), Flags: p.flagsOf(err)}, err != nil)
	}
}
