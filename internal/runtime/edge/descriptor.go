package edge

import (
	"strconv"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
)

// Whether a read finds its file closed, or its deadline passed, is a race that package poll decides with no system call.
// So each such check goes through Check. Only failures are noted, each with the count of the checks that came before it.

// checks counts those of a goroutine since its latest event or ordinary exchange.
type checks struct {
	seq, count uint64
	polled     bool // one was of a descriptor that can make its user wait
}

// recordsConnections is 1 if package net is patched.
var recordsConnections race.Uint64

// RecordsConnections says that package network records the work of package net.
func RecordsConnections() { recordsConnections.Store(1) }

const withoutConnections = "it used the network, and its build does not record connections"

//go:norace
func (*hooks) Open() (checked, standIn bool) {
	if !isActive() || current().depth > 0 {
		return false, false
	}
	a := identify(anyRequest)
	if a.class != real && a.traits&ofNet != 0 && recordsConnections.Load() == 0 {
		cannotRecord(a, withoutConnections)
	}
	return a.class == ordinary || a.class == within, a.class != real && world != nil
}

//go:norace
func (*hooks) Check(failure int, polled bool) int {
	g := gate.Identified()
	if g == nil || g.Inside || !isActive() {
		return failure
	}
	x := current()
	if x.depth > 0 {
		return failure
	}
	if x.checks.seq != g.Seq {
		x.checks = checks{seq: g.Seq}
	}
	x.checks.count++
	x.checks.polled = x.checks.polled || polled
	if failure == 0 && world == nil {
		return 0
	}
	request := append(strconv.AppendUint(append(emptied(x.request), "failed check("...), x.checks.count, 10), ')')
	if world != nil && !world.Expects(g, request) {
		x.request = request
		return 0
	}
	a := identify(anyRequest)
	a.class = ordinary // Expects looks for no other
	x.begin(a, trace.Output|trace.Waited)
	x.request = request
	if world == nil {
		x.answer = append(x.answer, byte(failure))
	} else if reply := x.ask(); len(reply.Answer) == 1 {
		failure = int(reply.Answer[0])
	}
	x.end()
	return failure
}

// cannotRecord makes the trace unclosed. A hermetic replay, which must not do such a thing, ends.
//
//go:norace
func cannotRecord(a asker, why string) {
	if world != nil {
		world.Lack(gate.Identified(), a.call, "what cannot be recorded: "+why)
	}
	if at, ok := a.call.Site.Decode(); ok {
		why += ", at " + at.File + ":" + strconv.Itoa(at.Line)
	}
	unclose(why)
}

// streams has, for each of the first descriptors, 1 if it is the standard output, 2 if it is the standard error, and else 0.
var streams [1024]race.Uint64

func init() {
	streams[1].Store(1)
	streams[2].Store(2)
}

//go:norace
func streamOf(descriptor uintptr) uint64 {
	if descriptor < uintptr(len(streams)) {
		return streams[descriptor].Load()
	}
	return 0
}

// setStream leaves descriptors 1 and 2 alone. Whatever a program makes of them, what it writes there are its prints.
//
//go:norace
func setStream(descriptor uintptr, stream uint64) {
	if 2 < descriptor && descriptor < uintptr(len(streams)) {
		streams[descriptor].Store(stream)
	}
}

var streamsByPath = map[string]uint64{
	"/dev/stdout": 1, "/dev/fd/1": 1, "/proc/self/fd/1": 1, "/dev/stderr": 2, "/dev/fd/2": 2, "/proc/self/fd/2": 2, "/dev/tty": 2,
}
