package network

import (
	"errors"
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/edge"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// An operation is one call into package net.
type operation struct {
	*Recorder
	g      *goroutine.G
	at     site.Text
	socket *Socket // nil if it has none, or none yet
}

//go:norace
func (r *Recorder) begin(s *Socket) operation {
	op := operation{Recorder: r, at: caller(), socket: s}
	if s == nil {
		op.g = gate.Current(op.at)
	} else {
		op.g = gate.CurrentOn(op.at, s.recordedAs)
	}
	return op
}

//go:norace
func (op *operation) object() *object.Object {
	if op.socket == nil {
		return nil
	}
	return &op.socket.entry.Object
}

// before passes the gate, and returns the event to reproduce or nil.
//
//go:norace
func (op *operation) before(kind trace.Kind) *trace.Record {
	recorded := gate.Before(op.g, kind, op.at, op.object())
	switch {
	case recorded == nil && op.socket.StandsIn() && (kind == trace.NetRead || kind == trace.NetAccept):
		op.block(kind, nil)
		select {} // the recording holds no more, and nobody else will send any
	case recorded != nil && op.socket != nil && recorded.Kind != trace.NetAccept && recorded.Object != op.socket.recordedAs:
		gate.Installed.Recording.Diverge(op.g, op.at, "it uses another connection than it did")
	case op.socket != nil && op.socket.memory != nil:
		gate.Installed.Network.InMemory(op.g)
	}
	return recorded
}

var errOffline = errors.New("ddgen: this dial began in the replay, and so has no peer")

// failure returns the error with which the operation must end without being tried, or nil.
//
//go:norace
func (op *operation) failure(recorded *trace.Record) error {
	switch {
	case recorded == nil && gate.Hermetic():
		edge.Lack("the network")
		return errOffline
	case recorded == nil && op.socket.StandsIn():
		return errOffline
	case recorded != nil && recorded.Kind == trace.NetError:
		return op.Decode(recorded.Payload)
	}
	return nil
}

var sockets object.Table[struct{}]

// declare makes the operation's socket a new one.
//
//go:norace
func (op *operation) declare(class trace.Class, recorded *trace.Record) {
	s := &Socket{recorder: op.Recorder}
	if recorded != nil {
		s.recordedAs = recorded.Object
	}
	s.entry = sockets.Obtain(unsafe.Pointer(s), op.g, object.Declaration{Class: class, Site: op.at, Made: true}, struct{}{})
	op.socket = s
}

// block notes that the goroutine may wait, for as long as the direction's deadline allows.
//
//go:norace
func (op *operation) block(kind trace.Kind, d *direction) {
	var left int64
	if d != nil && d.deadline.passes.Load() != 0 {
		left = max(1, int64(d.deadline.passes.Load())-monotonic.Now())
	}
	op.g.BlockFor(trace.Want{Kind: kind, Site: goroutine.Site(op.at), Object: op.object().Number}, left)
}

//go:norace
func (op *operation) log(r *trace.Record) {
	if op.socket != nil && op.socket.open.Bypassed.Load() != 0 {
		r.Flags |= trace.Unsure
	}
	if replay.IsNetworkInput(r.Kind) && op.g.Bubble == 0 {
		goroutine.NextEra()
	}
	gate.Log(op.g, op.at, op.object(), r)
}

// given is the latest stamp of all that this process has given to the network.
//
// Whatever it takes from there is stamped later. So Lamport order within a process never puts a read before a write that
// may have led to it by way of other processes, and the traces of a run can be merged as they are, without any clock in common.
var given struct {
	race.SpinLock
	clock clock.Lamport
	color uint64
}

// give logs an event that a peer may depend on, before it is done.
//
//go:norace
func (op *operation) give(r *trace.Record) {
	op.log(r)
	given.Lock()
	given.clock, given.color = max(given.clock, op.g.Clock), max(given.color, op.g.Color)
	given.Unlock()
}

// take logs an event that may depend on a peer's, after it is done.
//
//go:norace
func (op *operation) take(r *trace.Record) {
	given.Lock()
	op.g.Follow(object.Stamp{Clock: given.clock, Color: given.color})
	given.Unlock()
	op.log(r)
}

//go:norace
func (op *operation) fail(err error, unwritten int, recorded *trace.Record) {
	event := trace.Record{Kind: trace.NetError, Value: int64(unwritten), Payload: op.Encode(err)}
	if recorded != nil {
		event.Flags = recorded.Flags & trace.Expired
	} else if timeout, ok := err.(interface{ Timeout() bool }); ok && timeout.Timeout() {
		event.Flags = trace.Expired
	}
	op.log(&event)
}
