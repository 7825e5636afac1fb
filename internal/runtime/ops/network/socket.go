package network

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/edge"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Socket is a recorded connection, listener or socket for datagrams.
type Socket struct {
	recorder         *Recorder
	entry            *object.Entry[struct{}]
	recordedAs       uint64 // in a replay, its number in the recording
	reading, writing direction
	open             endpoint.Open
	memory           Memory // nil if the system carries its bytes
}

// A direction has one operation under way at a time, as it does in package net, so that its events are in the order of its bytes.
type direction struct {
	mutex    race.Mutex
	users    race.Uint64
	deadline deadline
}

// transfers stands in, in a replay, for the edge that the race detector sees from each write call to each later read call.
var transfers atomic.Uint32

// Read records what read puts in buffer, which must not be empty.
func (s *Socket) Read(buffer []byte, read func() (int, error)) (int, error) {
	n, _, err := s.Receive(buffer, func() (int, []string, error) {
		n, err := read()
		return n, nil, err
	})
	return n, err
}

// Receive is Read for a datagram, which comes with details such as its sender.
//
//go:norace
func (s *Socket) Receive(buffer []byte, read func() (int, []string, error)) (n int, details []string, err error) {
	op := s.recorder.begin(s)
	recorded := op.before(trace.NetRead)
	op.block(trace.NetRead, &s.reading)
	s.reading.mutex.Lock()
	s.open.Reading.Store(1)
	if recorded == nil {
		op.g.Inside = true
		n, details, err = read()
		op.g.Inside = false
	} else {
		err = op.failure(recorded)
		if err == nil {
			n, details, err = op.replayRead(buffer, recorded)
		}
	}
	switch {
	case err == nil:
		s.open.Read.Add(int64(n))
		op.take(&trace.Record{Kind: trace.NetRead, Value: int64(n), Payload: append(buffer[:n:n], Join(details)...)})
	case errors.Is(err, io.EOF):
		op.take(&trace.Record{Kind: trace.NetRead, Flags: trace.Closed})
	default:
		op.fail(err, 0, recorded)
	}
	s.open.Reading.Store(0)
	s.reading.mutex.Unlock()
	gate.After(op.g)
	return n, details, err
}

//go:norace
func (op *operation) replayRead(buffer []byte, recorded *trace.Record) (n int, details []string, err error) {
	n = int(min(uint64(recorded.Value), uint64(len(recorded.Payload))))
	if len(buffer) < n {
		gate.Installed.Recording.Diverge(op.g, op.at, "it reads fewer bytes than it did in the recording")
	}
	transfers.Load()
	race.Copy(buffer, recorded.Payload[:n])
	if recorded.Flags&trace.Closed != 0 {
		return 0, nil, io.EOF
	}
	return n, Split(recorded.Payload[n:]), nil
}

// Write records a write of the parts. attempt, which may be nil,
// writes what it can without waiting. rest is then called if need be, to write from an offset on.
//
//go:norace
func (s *Socket) Write(parts [][]byte, attempt func() (int, error), rest func(int) (int, error)) (n int, err error) {
	op := s.recorder.begin(s)
	head, size := headOf(parts)
	if size > len(head) {
		edge.Put(parts...)
	}
	event := trace.Record{Kind: trace.NetWrite, Value: int64(size), Payload: head}
	if recorded := op.before(trace.NetWrite); s.StandsIn() {
		if recorded != nil && gate.Hermetic() {
			if size == len(head) {
				edge.PutShort(head, recorded.Payload)
			}
		} else if recorded != nil && (recorded.Value != event.Value || !bytes.Equal(recorded.Payload, event.Payload)) {
			warnOnce(op.at, "this writes other bytes than it did in the recording, which its peer's recorded answers may not fit")
		}
		transfers.Add(1)
		unwritten, err := op.replayOutput(&event, recorded)
		s.open.Written.Add(int64(size - unwritten))
		return max(0, size-unwritten), err
	}
	if s.writing.users.Add(1) > 1 {
		op.block(trace.NetWrite, &s.writing)
	}
	s.writing.mutex.Lock()
	s.open.Written.Add(int64(size))
	op.give(&event)
	if attempt != nil {
		op.g.Inside = true
		n, err = attempt()
		op.g.Inside = false
	}
	if n < size || err != nil || attempt == nil {
		op.prolong()
		if err == nil {
			var more int
			op.g.Inside = true
			more, err = rest(n)
			op.g.Inside = false
			n += more
		}
		s.open.Written.Add(int64(n - size))
		op.conclude(size-n, err, nil)
	}
	s.writing.mutex.Unlock()
	s.writing.users.Add(-1)
	gate.After(op.g)
	return n, err
}

// headOf returns as much of the parts as a trace keeps, and their whole size.
func headOf(parts [][]byte) (head []byte, size int) {
	if len(parts) == 1 {
		return parts[0][:min(len(parts[0]), trace.WrittenKept)], len(parts[0])
	}
	for _, part := range parts {
		head, size = append(head, part[:min(len(part), trace.WrittenKept-len(head))]...), size+len(part)
	}
	return head, size
}

// Close records the closing of the socket, or with [trace.ShutWrite] or [trace.ShutRead] of one direction.
// A replay that is not hermetic calls shut too, which frees the descriptor that stands for the socket.
//
//go:norace
func (s *Socket) Close(how int, shut func() error) (err error) {
	op := s.recorder.begin(s)
	event := trace.Record{Kind: trace.NetClose, Value: int64(how)}
	recorded := op.before(trace.NetClose)
	if how == 0 {
		s.Forget()
	}
	if s.StandsIn() {
		_, err = op.replayOutput(&event, recorded)
		if !gate.Hermetic() {
			_ = shut() // it was never connected
		}
		return err
	}
	op.give(&event)
	op.g.Inside = true
	err = shut()
	op.g.Inside = false
	if err != nil {
		op.prolong()
		op.conclude(0, err, nil)
	}
	gate.After(op.g)
	return err
}

// Forget must come before the socket's descriptor is closed. [Socket.Close] sees to that, and a finalizer must.
func (s *Socket) Forget() { s.open.Remove() }

// Own gives the socket its descriptor, and what does the work for that, if anything does.
//
//go:norace
func (s *Socket) Own(descriptor int, memory Memory) {
	s.memory = memory
	if !gate.Hermetic() { // where it is only a number
		s.open.SetDescriptor(descriptor)
	}
}

// replayOutput logs a write or a close that is not done, and returns what it came to in the recording.
//
//go:norace
func (op *operation) replayOutput(event, recorded *trace.Record) (unwritten int, err error) {
	op.give(event)
	if recorded != nil && gate.Script().Unfinished(op.g.Number, recorded.Seq+1) {
		recorded = op.prolong()
		if recorded != nil {
			unwritten, err = int(recorded.Value), op.failure(recorded)
		}
		op.conclude(unwritten, err, recorded)
	}
	gate.After(op.g)
	return unwritten, err
}

// prolong begins the second event of an operation that did not succeed at once.
//
//go:norace
func (op *operation) prolong() *trace.Record {
	gate.After(op.g)
	op.g = gate.Current(op.at)
	recorded := op.before(trace.NetWritten)
	op.block(trace.NetWritten, &op.socket.writing)
	return recorded
}

//go:norace
func (op *operation) conclude(unwritten int, err error, recorded *trace.Record) {
	if err != nil {
		op.fail(err, unwritten, recorded)
	} else {
		op.log(&trace.Record{Kind: trace.NetWritten, Value: int64(unwritten)})
	}
}

// Probe notes that the program has got at the descriptor, through which bytes may pass unseen.
//
//go:norace
func (s *Socket) Probe() {
	s.NeedsSystem()
	s.open.Bypassed.Store(1)
}

// Bypass is [Socket.Probe] for a use that only a hermetic replay can stand in for.
//
//go:norace
func (s *Socket) Bypass() {
	s.Probe()
	if s.StandsIn() && !gate.Hermetic() {
		warnOnce(caller(), "this uses a socket's descriptor directly, which is not recorded; in a replay it is not connected")
	}
}
