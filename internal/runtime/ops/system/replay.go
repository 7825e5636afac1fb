package system

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// The pipes of a replay that is not hermetic are real. Each read takes as many bytes as it did, so that the program does the same between its reads.
// The bytes themselves may differ, as a child's id or a temporary path does. That must not be a divergence by itself,
// so a read that the recording lacks is done with no event, and one that finds no more bytes is logged all the same.

// patience is how long a replay waits for bytes or reads that the recording leads it to expect, and that may never come.
const patience = 2 * time.Second

//go:norace
func (p *pipe) isReplayed() bool { return p.recorded != nil && gate.Installed.Recording != nil }

// before passes the gate, and returns the event to repeat or nil.
//
//go:norace
func (p *pipe) before(g *goroutine.G, kind trace.Kind, at site.Text) *trace.Record {
	recorded := gate.Before(g, kind, at, p.Object)
	if recorded != nil && (p.recorded == nil || recorded.Object != p.recorded.Number) {
		gate.Installed.Recording.Diverge(g, at, "it uses another pipe than it did")
	}
	return recorded
}

// replayedReads are the recorded reads that one goroutine has yet to repeat.
type replayedReads struct{ left []replay.PipeRead }

// nextRead returns the read that the recording has before g's next event, or as that. It is nil if there is none.
//
//go:norace
func (p *pipe) nextRead(g *goroutine.G) (*replayedReads, *replay.PipeRead) {
	repeated := gate.Installed.Recording.Repeated(g)
	p.Lock()
	defer p.Unlock()
	own := p.progress.Get(g.Number)
	if own == nil {
		own = &replayedReads{p.recorded.ReadsOf(g.Number)}
		p.progress.Put(g.Number, own)
	}
	for len(own.left) > 0 && own.left[0].After < repeated {
		own.left = own.left[1:]
	}
	if len(own.left) == 0 || own.left[0].After > repeated {
		return own, nil
	}
	return own, &own.left[0]
}

//go:norace
func (e *end) replayRead(g *goroutine.G, at site.Text, d Descriptor, buffer []byte) (n int, err error) {
	for e.isReplayed() {
		own, next := e.nextRead(g)
		switch {
		case next == nil && (e.recorded.Exposed || len(own.left) > 0 || e.hasUnread()):
			return e.readBeyond(d, buffer)
		case next == nil: // the recording ended in this wait, or the program has gone another way
			e.before(g, trace.PipeRead, at)
			defer gate.After(g)
			n, err = d.Read(buffer)
			e.logRead(g, at, n, e.flagsOf(err))
			return n, err
		case next.Bytes == 0:
			return e.replayFailedRead(g, at, d, buffer, next)
		}
		own.left = own.left[1:]
		n, err = e.repeatRead(g, at, d, buffer, next)
		if n > 0 || err != nil && !errors.Is(err, io.EOF) {
			return n, err
		}
	}
	return e.readBeyond(d, buffer) // a debugger has ended the replay meanwhile
}

//go:norace
func (p *pipe) hasUnread() bool {
	p.Lock()
	defer p.Unlock()
	return p.written > p.read
}

// readBeyond reads what the recording did not.
//
//go:norace
func (e *end) readBeyond(d Descriptor, buffer []byte) (n int, err error) {
	n, err = d.Read(buffer)
	e.Lock()
	e.read += uint64(n)
	e.Unlock()
	return n, err
}

// repeatRead repeats a read that moved bytes. It returns none, and no error, if all that was written has been read.
// One that made room takes its bytes before its turn, since the events before it may have to wait for that.
//
//go:norace
func (e *end) repeatRead(g *goroutine.G, at site.Text, d Descriptor, buffer []byte, read *replay.PipeRead) (n int, err error) {
	inTurn := read.IsEvent && read.Traits&trace.MadeRoom == 0
	if inTurn {
		e.before(g, trace.PipeRead, at)
	} else {
		e.awaitReads(read.Turn - 1)
	}
	least := min(read.Bytes, len(buffer))
	most := least
	e.Lock()
	if inTurn && e.exposure == 0 { // the writes that it follows have been logged, and no others
		unread := int(min(e.written-e.read, uint64(len(buffer))))
		least = min(least, unread)
		if read.Traits&trace.Drained != 0 {
			least = unread
		}
		most = least
	} else if e.differs || read.Turn == e.recorded.Reads && e.recorded.ReadToEnd {
		most = len(buffer)
	}
	e.Unlock()
	n, err = e.fill(d, buffer[:most], least)
	if read.IsEvent && !inTurn {
		e.before(g, trace.PipeRead, at)
	}
	if read.IsEvent {
		e.logRead(g, at, n, 0)
		defer gate.After(g)
	}
	e.Lock()
	if !read.IsEvent {
		e.read += uint64(n)
	}
	e.reads = max(e.reads, read.Turn)
	e.Unlock()
	return n, err
}

// fill reads at least that many bytes, unless the pipe has ended, or falls silent after the first.
//
//go:norace
func (e *end) fill(d Descriptor, buffer []byte, least int) (n int, err error) {
	if least == 0 {
		return 0, nil
	}
	n, err = d.Read(buffer)
	e.Lock()
	differs := e.differs
	e.Unlock()
	if err != nil || n >= least || differs || e.exposed.Load() != 0 {
		return n, err
	}
	for n < least && err == nil && d.SetReadDeadline(time.Now().Add(patience)) == nil {
		var more int
		more, err = d.Read(buffer[n:])
		n += more
	}
	_ = d.SetReadDeadline(time.Time{}) // if the file has been closed, the next read says so
	if errors.Is(err, os.ErrDeadlineExceeded) {
		e.Lock()
		e.differs = true
		e.Unlock()
	}
	return n, nil
}

// replayFailedRead repeats a read that moved no bytes. An end of file must really come, since there may be more before it now.
//
//go:norace
func (e *end) replayFailedRead(g *goroutine.G, at site.Text, d Descriptor, buffer []byte, read *replay.PipeRead) (int, error) {
	if read.Flags&trace.Closed != 0 && (e.recorded.Exposed || read.Caused) { // or else a finalizer closed the other end
		e.awaitReads(e.recorded.Reads)
		if n, _ := e.readBeyond(d, buffer); n > 0 {
			return n, nil
		}
	}
	if e.before(g, trace.PipeRead, at) == nil { // a debugger has ended the replay
		defer gate.After(g)
		n, err := d.Read(buffer)
		e.logRead(g, at, n, e.flagsOf(err))
		return n, err
	}
	e.logRead(g, at, 0, read.Flags)
	gate.After(g)
	return 0, e.errorOf(read.Flags)
}

// replayWrite gives a write its recorded result, which a race with a close or a deadline may have decided.
//
//go:norace
func (e *end) replayWrite(g *goroutine.G, at site.Text, d Descriptor, buffer []byte) (int, error) {
	write := e.recorded.Write(g.Number, gate.Installed.Recording.Repeated(g))
	if !write.IsEvent && e.recorded.Exposed {
		return e.writeUnseen(g, at, d, buffer)
	}
	recorded := e.before(g, trace.PipeWrite, at)
	defer gate.After(g)
	if recorded != nil && write.Failed {
		n := min(write.Bytes, len(buffer))
		_, _ = e.writeSeen(g, at, d, buffer[:n], len(buffer)) // what it comes to now does not count
		return n, e.errorOf(write.Flags)
	}
	n, err := e.writeSeen(g, at, d, buffer, len(buffer))
	if recorded != nil && !e.recorded.Exposed {
		return len(buffer), nil
	}
	return n, err
}

// awaitOverlapping comes before an end is really closed. It lets the reads or writes end that got through in the recording.
//
//go:norace
func (e *end) awaitOverlapping() {
	if !e.writes() {
		e.awaitReads(e.recorded.Reads)
		return
	}
	for waited := time.Duration(0); waited < patience && !e.recorded.Exposed && !e.has(0, 0); waited += pause {
		time.Sleep(pause)
	}
}

// awaitReads waits until that many reads have moved bytes.
//
//go:norace
func (p *pipe) awaitReads(count uint64) {
	for waited := time.Duration(0); waited < patience && !p.has(count, anyWrites); waited += pause {
		time.Sleep(pause)
	}
}

const (
	pause     = time.Millisecond
	anyWrites = 1 << 30
)

// has reports whether the pipe has had at least so many reads, and has at most so many writes under way.
//
//go:norace
func (p *pipe) has(reads uint64, writes int) bool {
	p.Lock()
	defer p.Unlock()
	return p.reads >= reads && p.writing <= writes
}
