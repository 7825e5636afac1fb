package edge

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// This file has the requests that are no system calls.

// The names of work for which Ask has rules of its own.
const (
	closing   = "close"   // a branch may close what it likes
	listing   = "environ" // a replay may list its own environment
	text      = "text"    // it has made its own, for want of a recorded one
	starting  = "start"   // the texts are a folder, a path, as many arguments as the number says, and the child's environment
	executing = "exec"    // it ends the recording, if it succeeds
)

var manners = map[string]trace.Manner{closing: trace.Output, listing: trace.Optional, text: trace.Optional}

//go:norace
func (*hooks) Ask(name string, number int, texts []string) (answer Answer, answered bool) {
	x := current()
	x.depth++
	if x.depth > 1 {
		return answer, false
	}
	a := asker{class: real}
	if isActive() {
		a = identify(anyRequest)
	}
	inherits := x.inherits
	x.inherits = name == listing && a.traits&starts != 0 || inherits && name != starting
	// A child gets the whole environment, which is no reading of it.
	if a.class == real || a.class == within && (world == nil || name == text) || name == listing && a.traits&starts != 0 {
		x.class = real
		return answer, false
	}
	x.depth = 0 // to adopt a goroutine may take system calls
	if a.class == within {
		return answer, true
	}
	if name == closing {
		setStream(uintptr(number), 0)
	}
	x.begin(a, manners[name])
	if name == starting {
		texts = describeStart(number, texts, inherits)
	}
	x.request = appendWork(x.request, name, number, texts)
	if world == nil {
		if name == executing {
			unclose("it replaced itself by another program")
		}
		x.depth = 1
		return answer, false
	}
	reply := x.ask()
	if reply.Verdict == replay.Unanswered && manners[name] == trace.Optional {
		x.depth = 1
		return answer, false
	}
	x.end()
	return decodeAnswer(reply.Answer), true
}

func appendWork(request []byte, name string, number int, texts []string) []byte {
	request = strconv.AppendInt(append(append(request, name...), '('), int64(number), 10)
	for _, each := range texts {
		request = strconv.AppendQuote(append(request, ", "...), each)
	}
	return append(request, ')')
}

// describeStart puts a hash in the place of a child's environment. It leaves out one that the program has not seen, whose hash would betray a short secret.
func describeStart(arguments int, texts []string, inherits bool) []string {
	command, environment := slices.Clip(texts[:2+arguments]), texts[2+arguments:]
	if inherits {
		return command
	}
	return append(command, "environment "+strconv.FormatUint(wire.MixString(0, strings.Join(environment, "\x00")), 36))
}

//go:norace
func (*hooks) Tell(answer Answer) {
	x := current()
	x.depth--
	if x.depth > 0 || x.class == real {
		return
	}
	for _, number := range answer.Numbers {
		x.answer = binary.AppendVarint(x.answer, int64(number))
	}
	for _, each := range answer.Texts {
		x.answer = wire.AppendBytes(x.answer, each)
	}
	x.end()
}

// decodeAnswer returns the zero Answer for no data, which the patches take for success.
func decodeAnswer(data []byte) (answer Answer) {
	for i := range answer.Numbers {
		number, size := binary.Varint(data)
		answer.Numbers[i], data = int(number), data[max(size, 0):]
	}
	for list := (wire.Scanner{Data: data}); len(list.Data) > 0; {
		answer.Texts = append(answer.Texts, string(list.Bytes()))
	}
	return answer
}

// The sources for which Observe has rules of its own: time.Now, crypto/rand and the names of temporary files.
const (
	clock  = "clock"
	secret = "secret"
	naming = "name"
)

// ignores is not empty if the user has told ddgen to leave some of their own code alone. The tool has the linker set it.
//
//go:linkname ignores ddgen.ignores
var ignores string

// withoutKeys is not empty if the user has kept connections out of the run, and with them the keys of TLS. The tool has the linker set it.
//
//go:linkname withoutKeys ddgen.withoutKeys
var withoutKeys string

// keepsOut reports whether a read of the standard input or of crypto/rand is by such code, which is how users keep those out of a run.
// Their other code has an event for each such read, and so comes here within that.
//
//go:norace
func keepsOut(a asker, source string) bool {
	if ignores == "" || !a.direct {
		return false
	}
	cannotRecord(a, "code that ddgen was told to ignore read "+source)
	return true
}

//go:norace
func (*hooks) Observe(source string, memory []byte) {
	if !isActive() {
		return
	}
	if _, high := stackBounds(); high == 0 { // Go's timers read the clock on no goroutine
		return
	}
	if g := gate.Identified(); g != nil && g.Inside { // as it is for the clock and the random numbers of instrumented code
		return
	}
	start := anyInput
	if source == clock {
		start = anyClock
	}
	a := identify(start)
	if a.class == real || a.class == within {
		return
	}
	x := current()
	if x.depth > 0 || source == secret && a.traits&makesKeys == 0 && keepsOut(a, "crypto/rand") {
		return
	}
	if source == secret && a.traits&makesKeys != 0 && withoutKeys != "" {
		cannotRecord(a, "it made a key, and its build records neither connections nor keys")
		return
	}
	if source == naming && a.inProgram && a.class != shared { // the request that follows would adopt the goroutine too late
		gate.Current(adoptionSite)
	}
	x.begin(a, trace.Optional)
	x.request = strconv.AppendInt(append(append(x.request, source...), ' '), int64(len(memory)), 10)
	if world != nil && len(x.ask().Answer) == len(memory) {
		copy(memory, x.answer)
	} else {
		x.answer = append(emptied(x.answer), memory...)
	}
	x.end()
}

const connectionWrite = "write(connection)"

// Name records the address or the name that the calling goroutine is about to give to package net. A hermetic replay ends if it gave another.
//
//go:norace
func Name(operation, name string) {
	if !isActive() {
		return
	}
	a := identify(anyRequest)
	if a.class != ordinary {
		return
	}
	x := current()
	x.begin(a, trace.Output)
	x.request = appendWork(x.request, operation, 0, []string{name})
	if world != nil {
		x.ask()
	}
	x.end()
}

// Put records that the calling goroutine is about to write data to a connection. A hermetic replay ends if it wrote other data.
//
//go:norace
func Put(data ...[]byte) {
	if !isActive() {
		return
	}
	x := current()
	a := identify(anyRequest)
	if a.class != ordinary {
		return
	}
	x.begin(a, trace.Output)
	x.request = appendData(append(x.request, connectionWrite...), &x.digits, data...)
	if world != nil {
		x.compare(x.ask())
	}
	x.end()
}

// PutShort is [Put] for data that the write's event holds whole, and needs a call only in a hermetic replay.
//
//go:norace
func PutShort(data, recorded []byte) {
	if string(data) == string(recorded) {
		return
	}
	x := current()
	x.begin(identify(anyRequest), trace.Output)
	x.request = appendData(append(x.request, connectionWrite...), new(x.digits), data)
	x.compare(replay.Reply{Request: appendData([]byte(connectionWrite), new(x.digits), recorded)})
}

// Lack ends a hermetic replay whose branch needs something from the system that is not in the recording.
func Lack(what string) { world.Lack(gate.Identified(), identify(anyRequest).call, what) }
