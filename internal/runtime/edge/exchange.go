package edge

import (
	"bytes"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// An exchange is a goroutine's request, from when it is made until it has its answer.
// Each goroutine has one, which it uses again and again.
type exchange struct {
	id uint64       // Go's, of the goroutine
	g  *goroutine.G // nil if it has no records, and then nothing is noted but facts

	asker
	request, answer, payload []byte
	manner                   trace.Manner
	era                      uint64 // in which it began
	began                    int64

	depth  int                   // of the work under way that is recorded as a whole. Nothing within that is looked at
	chains container.Map[uint64] // see [exchange.onceKey]
	checks checks
	digits int // of an address with which the latest data that it put out ended; see [appendData]
	// inherits says that it has listed the environment for a child that it is about to start.
	inherits bool

	// These are of the system call under way.
	row  *systemCall
	room [2]uintptr
	file *mappedFile // that it may change
}

// current returns the calling goroutine's exchange.
//
//go:norace
func current() *exchange {
	g, id := goroutine.Current()
	x := (*exchange)(g.Edge)
	switch {
	case x == nil:
		x = &exchange{id: id}
		g.Edge = unsafe.Pointer(x)
	case x.id != id:
		*x = exchange{id: id, request: x.request, answer: x.answer, payload: x.payload}
	}
	return x
}

// emptied returns a buffer for use anew. The race detector orders neither a goroutine after its predecessor, nor one cleanup after another.
func emptied(buffer []byte) []byte {
	if race.Enabled {
		return nil
	}
	return buffer[:0]
}

// adoptionSite is that of the first event of a goroutine that uninstrumented code started, if its first act is a request.
const adoptionSite site.Text = "syscall|Syscall|L0|syscall.go|0|0|syscall|"

// slow is the time from which a request that can wait is taken to have done so.
const slow = 200_000

// begin starts a request, whose text the caller then appends. A manner with [trace.Waited] says that it can wait.
//
//go:norace
func (x *exchange) begin(a asker, manner trace.Manner) {
	x.g = gate.Identified()
	if x.g == nil && (a.class == ordinary || a.class == optional && a.inProgram) {
		if manner&(trace.Print|trace.Optional) == 0 {
			x.g = gate.Current(adoptionSite)
		} else { // an edit may add those, so they make no event
			a.class = optional
		}
	}
	if a.class == optional {
		manner |= trace.Optional
	}
	if a.traits&logs != 0 && manner&trace.Output != 0 {
		manner |= trace.Logged
	}
	x.asker, x.manner, x.request, x.answer, x.era = a, manner, emptied(x.request), emptied(x.answer), goroutine.Era()
	if manner&trace.Waited != 0 {
		x.began = goroutine.Now()
	}
}

// end notes the request with its answer, if exchanges are noted. In a replay it must follow each [exchange.ask].
//
//go:norace
func (x *exchange) end() {
	waited := x.manner&trace.Waited != 0 && (x.checks.polled || goroutine.Now()-x.began > slow)
	if x.class == ordinary && x.manner&trace.Optional == 0 {
		x.checks = checks{}
	}
	switch {
	case noting.Load() == 0:
	case x.class == shared && world == nil: // a replay has copied them all
		goroutine.NoteFact(trace.Fact{Key: x.onceKey(), Value: string(x.answer)})
	case x.class != shared && x.g != nil:
		x.note(waited && x.manner&trace.Optional == 0 && x.g.Bubble == 0)
	}
	if world != nil && x.class != shared && x.g != nil {
		world.Told(x.g)
	}
	const largest = 256 << 10 // a goroutine's state is never freed
	if cap(x.answer) > largest {
		x.answer = nil
	}
}

// note writes an Exchange. One that has waited begins an era. Any other is of the era in which
// it began, so that a replay has made a write before it ends a wait that the write may have ended.
//
//go:norace
func (x *exchange) note(waited bool) {
	note := trace.Record{Kind: trace.Exchange}
	if x.call.Site != "" {
		note.Site = goroutine.SiteIn(x.call.Site, x.call.File)
	}
	manner := x.manner &^ trace.Waited
	if waited {
		goroutine.NextEra()
		manner, x.era = manner|trace.Waited, goroutine.Era()
	}
	x.payload = wire.AppendBytes(emptied(x.payload), x.request)
	if len(x.answer) < leastPiece {
		x.payload = append(x.payload, x.answer...)
	} else {
		manner, x.payload = manner|trace.InPieces, x.appendPieces(x.payload)
	}
	note.Value, note.Payload = int64(manner), x.payload
	x.g.NoteIn(x.era, &note)
}

// ask returns what the recording says to the request. It does not return if the program needs an answer that the recording lacks.
//
//go:norace
func (x *exchange) ask() replay.Reply {
	var reply replay.Reply
	switch {
	case x.class == shared:
		reply = x.askFacts()
	case x.g == nil:
		reply.Verdict = replay.Unanswered
	default:
		reply = world.Ask(x.g, x.call, x.request, x.manner)
	}
	if reply.Verdict == replay.Unrecorded {
		x.lack()
	}
	if reply.Skipped {
		strayed.Store(1)
	}
	x.checks.polled = reply.Manner&trace.Waited != 0
	x.answer = append(emptied(x.answer), reply.Answer...)
	return reply
}

// strayed is 1 once a branch has put out other data than its recording, so that files may no longer be as they were read.
var strayed race.Uint64

// lack ends the process, because the recording has no answer to the request.
//
//go:norace
func (x *exchange) lack() { world.Lack(x.g, x.call, trace.DescribeRequest(x.request)) }

// compare ends the process if the request, to which its data has been added, is not the one that got the reply. A branch goes on.
//
//go:norace
func (x *exchange) compare(reply replay.Reply) (same bool) {
	if reply.Verdict != replay.Answered || x.class != ordinary || bytes.Equal(x.request, reply.Request) {
		return true
	}
	x.differ(reply, "")
	return false
}

// differ ends the process because the request does not fit its reply, unless this is a branch and the request only puts something out.
//
//go:norace
func (x *exchange) differ(reply replay.Reply, why string) {
	switch branched := gate.Installed.Recording == nil; {
	case branched && x.manner&trace.Output != 0:
	case branched, x.g == nil:
		x.lack()
	default:
		world.Differ(x.g, x.call, x.request, reply, why)
	}
}
