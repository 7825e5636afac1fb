package system

import (
	"errors"
	"io"
	"os"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// A pipe is both ends of an os.Pipe, and one object.
//
// A write or a close is logged before it is done and a read afterwards, so the trace never has an effect without its cause.
// Once bytes may pass unseen, their number and how reads split them are no longer the program's doing, and may differ
// in a replay. From then on a read or a write has notes in place of an event.
type pipe struct {
	*object.Object // its lock guards the fields after the ends
	broken         error
	recorded       *replay.Pipe // in a replay
	reader, writer end

	exposure      int64  // 0, or the Value of the latest Exposed
	written, read uint64 // bytes. A write counts in full from its beginning
	reads         uint64 // that moved bytes
	writing       int    // writes that have begun and not ended
	unread        container.Queue[write]
	lastWrite     uint64 // the order of the latest PipeWrite
	closedAt      uint64 // the order of the first PipeClose of the writer
	progress      container.Map[replayedReads]
	differs       bool // a replay has found other bytes than the recording did
}

// A write is one whose last byte has yet to be read.
type write struct{ order, end uint64 }

// An end implements [File].
type end struct {
	*pipe
	// turn admits one read or write at a time, as the descriptor does, so that the records are in the order of the bytes.
	turn     race.Mutex
	deadline race.Uint64 // on the monotonic clock, or 0
	exposed  race.Uint64 // 1 if its descriptor has been handed out, which makes that deaf to deadlines
	virtual  virtualDeadline
}

var pipes object.Table[struct{}]

//go:norace
func (*hooks) Pipe(text string, broken error) (r, w File) {
	at, p := site.Text(text), &pipe{broken: broken}
	p.reader.pipe, p.writer.pipe = p, p
	g := gate.Current(at)
	if recorded := gate.Before(g, trace.PipeOpen, at, nil); recorded != nil {
		p.recorded = gate.Script().Pipe(recorded.Object)
	}
	p.Object = &pipes.Obtain(unsafe.Pointer(p), g, object.Declaration{Class: trace.ClassPipe, Site: at, Made: true}, struct{}{}).Object
	// Package testing opens one for each example. Its time tells a replay that the last test did not end the process.
	gate.Log(g, at, p.Object, &trace.Record{Kind: trace.PipeOpen, Time: goroutine.Now()})
	gate.After(g)
	return &p.reader, &p.writer
}

//go:norace
func (e *end) writes() bool { return e == &e.writer }

// current returns the goroutine that is about to use the pipe.
//
//go:norace
func (p *pipe) current(at site.Text) *goroutine.G {
	if p.recorded == nil {
		return gate.Current(at)
	}
	return gate.CurrentOn(at, p.recorded.Number)
}

//go:norace
func (p *pipe) ref(order uint64) trace.Ref {
	if order == 0 {
		return trace.Ref{}
	}
	return trace.Ref{Object: p.Number, Order: order}
}

//go:norace
func (e *end) Close(text string, shut func() error) error {
	at := site.Text(text)
	g := e.current(at)
	recorded := e.before(g, trace.PipeClose, at)
	event := trace.Record{Kind: trace.PipeClose, Site: goroutine.Site(at), Value: trace.ShutRead}
	e.Lock()
	if e.writes() {
		event.Value, event.Cause = trace.ShutWrite, e.ref(e.lastWrite)
	}
	g.Log(e.Object, &event)
	if e.writes() && e.closedAt == 0 {
		e.closedAt = e.Order
	}
	e.Unlock()
	if recorded != nil && !gate.Hermetic() {
		e.awaitOverlapping()
	}
	defer gate.After(g)
	return shut()
}

//go:norace
func (e *end) Expose(text string) {
	if e.exposed.CompareAndSwap(0, 1) {
		e.expose(e.current(site.Text(text)), trace.ToAnybody)
	}
}

// expose notes that bytes may pass unseen. g may be nil.
//
//go:norace
func (p *pipe) expose(g *goroutine.G, exposure int64) {
	p.Lock()
	defer p.Unlock()
	if exposure > p.exposure && g != nil {
		g.Note(&trace.Record{Kind: trace.Exposed, Object: p.Number, Value: exposure})
	}
	p.exposure = max(p.exposure, exposure)
}

// Deadline notes the deadline, so that a wait which has one is not taken for a deadlock.
// A replay's clock is the recording's, so there the recording says what times out, wherever it knows.
//
//go:norace
func (e *end) Deadline(at string, t time.Time, read, write bool) time.Time {
	if e.writes() && !write || !e.writes() && !read {
		return t
	}
	const century = 100 * 365 * 24 * time.Hour
	var passes uint64
	if !t.IsZero() {
		passes = uint64(monotonic.Now() + int64(min(max(time.Until(t), 0), century)))
	}
	e.deadline.Store(passes)
	if e.isReplayed() && (!e.writes() || !e.recorded.Exposed) {
		return time.Time{}
	} else if g := gate.Identified(); gate.Installed.Serial && g != nil && g.Bubble == 0 {
		return e.virtual.set(site.Text(at), t, e.writes())
	}
	return t
}

// timeout returns the nanoseconds until the deadline, or 0 if there is none.
//
//go:norace
func (e *end) timeout() int64 {
	if passes := e.deadline.Load(); passes != 0 {
		return max(1, int64(passes)-monotonic.Now())
	}
	return 0
}

// flagsOf returns the flags that stand for the error of a read or a write.
//
//go:norace
func (p *pipe) flagsOf(err error) trace.Flags {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, p.broken):
		return trace.Closed
	case errors.Is(err, os.ErrDeadlineExceeded):
		return trace.Expired
	}
	return 0
}

// errorOf is the inverse of flagsOf.
//
//go:norace
func (e *end) errorOf(flags trace.Flags) error {
	switch {
	case flags&trace.Expired != 0:
		return os.ErrDeadlineExceeded
	case flags&trace.Closed == 0:
		return os.ErrClosed
	case e.writes():
		return e.broken
	}
	return io.EOF
}
