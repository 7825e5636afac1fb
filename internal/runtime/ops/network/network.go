// Package network records what a program does on TCP, UDP and Unix sockets, and in a replay stands in for its peers.
//
// Package net is patched to hand each operation to this package, as a function that
// does it. A replay calls none of those that would reach a peer. The bytes on the wire stay as they are.
//
// What others may depend on, a dial, a write or a close, is logged before it is done. What depends on
// others is logged afterwards. So the traces never hold an effect without its cause, however the processes end.
//
// The patch calls the methods of [Recorder], [Socket] and [Callbacks], and nothing else does.
package network

import (
	"os"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/edge"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Recorder opens sockets. Its functions turn the errors of package net, which this package must not import, into payloads and back.
type Recorder struct {
	Encode func(error) []byte
	Decode func([]byte) error
}

// An Opener gets a socket from the system.
type Opener = func() (endpoint.Endpoint, error)

// machine is the [endpoint.Endpoint.Machine] of this process. On Linux each boot and each network namespace is one.
var machine = func() string {
	identity, _ := os.Readlink("/proc/self/ns/net")
	if boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		identity += string(boot)
	} else {
		host, _ := os.Hostname() // with no name, the bytes still have to agree
		identity += host
	}
	return strconv.FormatUint(wire.MixString(0, identity), 36)
}()

// Alone reports whether no real socket may be opened. A branch may open some, unless it is hermetic.
func (*Recorder) Alone() bool { return isAlone() }

//go:norace
func isAlone() bool { return gate.Installed.Recording != nil || gate.Hermetic() }

// StandsIn reports whether the socket is a replay's, which has no peer even in a branch. s may be nil.
func (s *Socket) StandsIn() bool { return s != nil && s.recordedAs != 0 }

// Hermetic reports whether the recording answers every system call, so that a socket needs only its recorded descriptor's number.
func (*Recorder) Hermetic() bool { return gate.Hermetic() }

// Unseen does work that a recording did within an operation, and so has no exchanges for.
//
//go:norace
func (*Recorder) Unseen(work func()) {
	g := gate.Identified()
	if g != nil && !g.Inside {
		g.Inside = true
		defer leave(g)
	}
	work()
}

//go:norace
func leave(g *goroutine.G) { g.Inside = false }

func init() { edge.RecordsConnections() }

// Listen records the making of a listener, or of a socket for datagrams.
func (r *Recorder) Listen(listen Opener) (*Socket, endpoint.Endpoint, error) {
	return r.begin(nil).open(trace.NetListen, nil, listen)
}

// Inherit records the making of a connection from a file.
func (r *Recorder) Inherit(inherit Opener) (*Socket, endpoint.Endpoint, error) {
	return r.begin(nil).open(trace.NetConnect, nil, inherit)
}

// Dial records the making of a connection, with the resolving of its address.
//
//go:norace
func (r *Recorder) Dial(network, address string, dial Opener) (*Socket, endpoint.Endpoint, error) {
	op := r.begin(nil)
	recorded := op.before(trace.NetDial)
	if recorded != nil && gate.Hermetic() && string(recorded.Payload) != network+" "+address {
		gate.Installed.Recording.Diverge(op.g, op.at, "it dials "+network+" "+address+", and dialed "+string(recorded.Payload))
	}
	op.declare(classOf(network, trace.ClassConnection), recorded)
	op.give(&trace.Record{Kind: trace.NetDial, Payload: []byte(network + " " + address)})
	gate.After(op.g)
	op.g = gate.Current(op.at)
	return op.open(trace.NetConnect, op.socket, dial)
}

// Accept records the wait of a listener for a connection.
func (s *Socket) Accept(accept Opener) (*Socket, endpoint.Endpoint, error) {
	return s.recorder.begin(s).open(trace.NetAccept, s, accept)
}

// open logs an event that yields a socket. awaited is the listener, the connection that is being dialed, or nil.
//
//go:norace
func (op operation) open(kind trace.Kind, awaited *Socket, open Opener) (_ *Socket, end endpoint.Endpoint, err error) {
	recorded := op.before(kind)
	if awaited != nil {
		op.block(kind, &awaited.reading)
	}
	if kind == trace.NetAccept { // connections are then stamped in the order of the listener's queue
		awaited.reading.mutex.Lock()
	}
	clock := monotonic.Now()
	err = op.failure(recorded)
	if err == nil && recorded != nil {
		end, _ = endpoint.Decode(recorded.Payload)
	} else if err == nil {
		op.g.Inside = true
		end, err = open()
		op.g.Inside = false
		if kind == trace.NetAccept {
			clock = monotonic.Now()
		}
		end.Machine = machine
		if end.Clock == 0 {
			end.Clock = clock
		}
	}
	if kind == trace.NetAccept {
		awaited.reading.mutex.Unlock()
	}
	defer gate.After(op.g)
	switch {
	case err != nil:
		op.fail(err, 0, recorded)
		return nil, end, err
	case kind == trace.NetListen:
		op.declare(classOf(end.Network, trace.ClassListener), recorded)
	case kind == trace.NetAccept || awaited == nil:
		op.declare(classOf(end.Network, trace.ClassConnection), recorded)
	}
	if op.object().Class != trace.ClassDatagram {
		op.socket.open.Add(endpoint.State{
			Endpoint: end, Object: op.object().Number, Listens: kind == trace.NetListen, Dialed: kind == trace.NetConnect && awaited != nil,
		})
	}
	op.take(&trace.Record{Kind: kind, Payload: end.Encode()})
	return op.socket, end, nil
}

// classOf returns the class of a socket that would have the given one if it carried a stream.
func classOf(network string, stream trace.Class) trace.Class {
	if network == "unix" || strings.HasPrefix(network, "tcp") || network == "unixpacket" && stream == trace.ClassListener {
		return stream
	}
	return trace.ClassDatagram
}

// connecting makes the Unix dials of this process one at a time.
var connecting race.Mutex

// InTurn calls connect, which must not wait, and returns the [endpoint.Endpoint.Clock] of that dial.
// The dialing end of a Unix connection has no address, so only the order tells such connections apart.
func (*Recorder) InTurn(connect func()) int64 {
	connecting.Lock()
	defer connecting.Unlock()
	clock := monotonic.Now()
	connect()
	return clock
}

// Lookup records the answers of a resolver.
//
//go:norace
func (r *Recorder) Lookup(name string, lookup func() ([]string, error)) (answers []string, err error) {
	op := r.begin(nil)
	edge.Name("look up", name)
	recorded := op.before(trace.NetLookup)
	err = op.failure(recorded)
	if err == nil && recorded != nil {
		answers = Split(recorded.Payload)
	} else if err == nil {
		op.g.Inside = true
		answers, err = lookup()
		op.g.Inside = false
	}
	if err != nil {
		op.fail(err, 0, recorded)
	} else {
		op.log(&trace.Record{Kind: trace.NetLookup, Payload: Join(answers)})
	}
	gate.After(op.g)
	return answers, err
}

// Unrecorded tells the user of a replay that the program uses a part of the network that only package edge records.
func (*Recorder) Unrecorded(what string) {
	if !gate.Hermetic() {
		warnOnce(caller(), what+" is not recorded: this replay sends nothing there, and nothing comes")
	}
}
