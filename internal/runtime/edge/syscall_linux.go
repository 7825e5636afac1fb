//go:build amd64 || arm64

package edge

import (
	"encoding/binary"
	"strconv"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// The answer to a system call is its errno, and after a success its result and then all that it wrote, in the order of [systemCall.visitResults].
// The result of a call that puts out data is 0 if all went, since that may be of another length in a replay, and else one more than the count.

//go:norace
func checkUnseenCalls() {
	if unseenCall {
		unclose("it made a system call where ddgen cannot follow, as in a fork or a signal handler of its own")
	}
}

func rowOf(c *Call) *systemCall {
	if c.Trap >= uintptr(len(systemCalls)) {
		return nil
	}
	row := systemCalls[c.Trap]
	if row != nil && row.choose != nil {
		return row.choose(c)
	}
	return row
}

//go:norace
func (*hooks) Enter(c *Call) (answered bool) {
	if !isActive() {
		return false
	}
	row := rowOf(c)
	row.keepNumbers(c)
	if row != nil && row.effects&private != 0 {
		watchMappings(c)
		return false
	}
	a := identify(anyRequest)
	if a.class == real {
		return false
	}
	x := current()
	manner := row.mannerOf(c)
	switch {
	case x.depth > 0, a.class == within && (world == nil || isStdin(c)), a.class == optional && manner&trace.Print != 0 && c.Args[0] <= 2:
		return false
	case a.class == within: // it is for a socket that only stands in
		return true
	case isStdin(c) && keepsOut(a, "the standard input"):
		return false
	case row == nil:
		cannotRecord(a, "it made the system call "+describeUnknown(c)+", which ddgen does not know")
		return false
	}
	checkUnseenCalls()
	x.begin(a, manner)
	x.request, x.row, x.room = row.appendRequest(x.request, c), row, row.roomOf(c)
	if world != nil {
		x.replayCall(c)
		return true
	}
	x.file, c.WantsResult = lockAltered(row, c), true
	return false
}

// keepNumbers sees to it that a number which only looks like an address on the stack does not move with that.
//
//go:norace
func (row *systemCall) keepNumbers(c *Call) {
	for i := 0; row != nil && i < len(row.arguments); i++ {
		if row.arguments[i].kind == numberKind && c.OnStack[i] != nil {
			c.OnStack[i] = nil
		}
	}
}

// isStdin reports whether a call reads the standard input. A branch does that for real, where package outside records it.
func isStdin(c *Call) bool { return c.Trap == syscall.SYS_READ && c.Args[0] == 0 }

// sendsSignal is false for a call that only asks whether a process is there.
func sendsSignal(c *Call) bool {
	return (c.Trap == syscall.SYS_KILL || c.Trap == sysPidfdSendSignal) && c.Args[1] != 0 || c.Trap == syscall.SYS_TGKILL && c.Args[2] != 0
}

func describeUnknown(c *Call) string {
	switch c.Trap {
	case syscall.SYS_IOCTL:
		return "ioctl 0x" + strconv.FormatUint(uint64(uint32(c.Args[1])), 16)
	case syscall.SYS_FCNTL:
		return "fcntl " + strconv.Itoa(int(c.Args[1]))
	case syscall.SYS_PRCTL:
		return "prctl " + strconv.Itoa(int(c.Args[0]))
	}
	return "number " + strconv.Itoa(int(c.Trap))
}

//go:norace
func (row *systemCall) mannerOf(c *Call) (manner trace.Manner) {
	switch {
	case row == nil:
	case (c.Trap == syscall.SYS_WRITE || c.Trap == syscall.SYS_WRITEV) && streamOf(c.Args[0]) != 0:
		return trace.Output | trace.Print
	case row.effects&puts != 0:
		return trace.Output
	case row.effects&waits != 0:
		return trace.Waited
	}
	return 0
}

//go:norace
func (*hooks) Leave(c *Call) {
	x := current()
	row := x.row
	// Package poll waits and tries again if the process was given a descriptor that does not block. A replay is given others.
	if c.Errno == uintptr(syscall.EAGAIN) && c.Args[0] <= 2 && (c.Trap == syscall.SYS_READ || c.Trap == syscall.SYS_WRITE) && x.traits&polls != 0 {
		x.file.unlock()
		return
	}
	if gate.Installed.SignalSent != nil && c.Errno == 0 && sendsSignal(c) {
		gate.Installed.SignalSent()
	}
	x.answer = wire.AppendNumbers(x.answer, uint64(c.Errno))
	if c.Errno == 0 {
		result := c.Result
		if size, puts := row.dataSize(c); puts {
			x.addData(c, result)
			result = (result + 1) % (size + 1)
		}
		if row == fileMapping {
			result = 0
		}
		x.answer = binary.AppendVarint(x.answer, int64(result))
		row.visitResults(c, x.room, func(memory []byte) { x.answer = append(x.answer, memory...) })
		x.noteAlteration(c)
		row.followStreams(c)
	}
	x.file.unlock()
	x.end()
	if row == fileMapping && c.Errno == 0 {
		x.recordMapping(c)
	}
}

const (
	everything = ^uintptr(0) // as a limit
	failed     = ^uintptr(0) // as a result
)

// dataSize returns how many bytes a call is to put out, and whether it is one that does.
//
//go:norace
func (row *systemCall) dataSize(c *Call) (size uintptr, puts bool) {
	puts = row.visitData(c, everything, func(memory []byte) { size += uintptr(len(memory)) })
	return size, puts
}

// withData calls use with the first count bytes that the call puts out, in one piece.
//
//go:norace
func (x *exchange) withData(c *Call, count uintptr, use visit) {
	if x.row.argumentOf(dataKind) >= 0 {
		x.row.visitData(c, count, use)
		return
	}
	var joined []byte
	x.row.visitData(c, count, func(memory []byte) { joined = append(joined, memory...) })
	use(joined)
}

//go:norace
func (x *exchange) addData(c *Call, count uintptr) {
	x.withData(c, count, func(data []byte) { x.request = appendData(x.request, &x.digits, data) })
}

// followStreams notes whether the descriptor that a call has returned leads to the standard output or error.
//
//go:norace
func (row *systemCall) followStreams(c *Call) {
	switch name := row.argumentOf(pathKind); {
	case row.effects&duplicates != 0:
		setStream(c.Result, streamOf(c.Args[0]))
	case row.effects&opens != 0 && name >= 0:
		setStream(c.Result, streamsByPath[pathAt(pointer(c, name))])
	case row.effects&opens != 0:
		setStream(c.Result, 0)
	case c.Trap == syscall.SYS_CLOSE:
		setStream(c.Args[0], 0)
	}
}

// replayCall gives a call its recorded result.
//
//go:norace
func (x *exchange) replayCall(c *Call) {
	row, reply := x.row, x.ask()
	size, puts := row.dataSize(c)
	answer := wire.Scanner{Data: reply.Answer}
	if reply.Verdict == replay.Answered {
		c.Errno = uintptr(answer.Number())
	} else if x.manner&trace.Output == 0 && x.class == optional && x.inProgram {
		x.lack()
	} else if x.manner&trace.Output == 0 {
		c.Errno = uintptr(syscall.ENOSYS)
	}
	if reply.Verdict == replay.Answered && c.Errno == 0 {
		result, n := binary.Varint(answer.Data)
		answer.Take(uint64(n))
		c.Result = uintptr(result)
	}
	if puts && c.Errno == 0 {
		c.Result = min(c.Result-1, size)
		x.addData(c, c.Result)
	}
	switch {
	case reply.Verdict != replay.Answered || !x.compare(reply):
		x.pretend(c, size, puts)
	case x.class == ordinary && strayed.Load() != 0 && row.dependsOnFiles(c):
		x.lack()
	case c.Errno != 0:
	default:
		row.visitResults(c, x.room, func(memory []byte) { copy(memory, answer.Take(uint64(len(memory)))) })
		x.replayAlteration(c, &answer)
		if answer.Failed || len(answer.Data) > 0 {
			x.differ(reply, "it has less room for the answer than it had")
		}
		row.followStreams(c)
	}
	if x.manner&trace.Print != 0 && c.Errno == 0 && reply.Verdict != replay.Late {
		x.withData(c, c.Result, func(data []byte) { printTo(streamOf(c.Args[0]), data) })
	}
	x.end()
	if c.Errno != 0 {
		c.Result = failed
	} else if row == fileMapping {
		x.replayMapping(c)
	}
}

// dependsOnFiles reports whether a call could go otherwise than it did, once the program has changed other files than it did.
//
//go:norace
func (row *systemCall) dependsOnFiles(c *Call) bool {
	creates := c.Trap == syscall.SYS_OPENAT && c.Args[2]&(syscall.O_CREAT|syscall.O_EXCL) == syscall.O_CREAT && c.Errno == 0
	return row.effects&reads != 0 && !isStdin(c) || row.argumentOf(pathKind) >= 0 && !creates && (row.effects&puts == 0 || c.Errno != 0)
}

// pretend answers a call that the recording lacks, and need not have. All that it puts out has gone.
//
//go:norace
func (x *exchange) pretend(c *Call, size uintptr, puts bool) {
	if puts && c.Result != size {
		x.request = x.row.appendRequest(emptied(x.request), c)
		x.addData(c, size)
	}
	c.Result, x.answer = size, wire.AppendNumbers(emptied(x.answer), uint64(c.Errno))
	if c.Errno != 0 {
		return
	}
	x.answer = binary.AppendVarint(x.answer, 0)
	changesFiles := x.class == ordinary && x.manner&(trace.Print|trace.Logged) == 0 && c.Trap != syscall.SYS_SETSOCKOPT && c.Trap != syscall.SYS_CLOSE
	if changesFiles && gate.Installed.Recording == nil {
		strayed.Store(1)
		if hasMappings() { // which the program reads with no call
			x.lack()
		}
	}
}

// printTo writes to the replay's own standard output or error. Whether that succeeds is nothing to the program.
func printTo(stream uint64, data []byte) {
	for len(data) > 0 {
		n, err := syscall.Write(int(stream), data)
		switch err {
		case nil:
			data = data[n:]
		case syscall.EAGAIN, syscall.EINTR:
			time.Sleep(time.Millisecond)
		default:
			return
		}
	}
}
