//go:build amd64 || arm64

package edge

import (
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// A program reads a mapped file with no system call. So the trace holds the file's contents as of each mapping, and says of each
// later write whether it went to such a file, and where. A replay maps a file in memory, and makes the same writes to that.
// That holds only while nothing else changes the file: not the program through the mapping, and no other process.

const (
	maxMapped  = 256 << 20 // bytes of one mapping's contents
	mappedStep = 1 << 20   // that one exchange holds
)

// A mappedFile is one that the process has mapped.
type mappedFile struct {
	number uint64 // from 1

	// In a recording, mutex is held across each call that changes the file, and guards the rest.
	mutex race.Mutex
	path  string
	stat  syscall.Stat_t // as the process last left it

	standIn int // in a replay, the descriptor of the file in memory
}

// A mapping is a range of memory that shows a file.
type mapping struct {
	start, end uintptr
	file       *mappedFile
	shared     bool
}

var mapped struct {
	race.Mutex
	files    []*mappedFile // by number less one. Some may be nil in a replay
	mappings []mapping
	any      race.Uint64 // 1 once there has been one
}

//go:norace
func hasMappings() bool { return mapped.any.Load() != 0 }

// findMapped returns the file with that identity if it is mapped now, or nil.
//
//go:norace
func findMapped(stat *syscall.Stat_t) *mappedFile {
	mapped.Lock()
	defer mapped.Unlock()
	for _, m := range mapped.mappings {
		if m.file.stat.Dev == stat.Dev && m.file.stat.Ino == stat.Ino {
			return m.file
		}
	}
	return nil
}

// check makes the trace unclosed if the file is not as the process left it. Its mutex is held.
//
//go:norace
func (f *mappedFile) check(now *syscall.Stat_t) {
	if now.Ino == f.stat.Ino && (now.Size != f.stat.Size || now.Mtim != f.stat.Mtim) {
		unclose("the file " + f.path + " changed while it was mapped, and not by a write of this process")
	}
}

//go:norace
func (f *mappedFile) checkByPath() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var now syscall.Stat_t
	if syscall.Stat(f.path, &now) == nil {
		f.check(&now)
	}
}

//go:norace
func (f *mappedFile) unlock() {
	if f != nil {
		f.mutex.Unlock()
	}
}

//go:norace
func checkMappedFiles() {
	mapped.Lock()
	mappings := mapped.mappings
	mapped.Unlock()
	for _, m := range mappings {
		m.file.checkByPath()
	}
}

// watchMappings comes before each private call, some of which change mappings.
//
//go:norace
func watchMappings(c *Call) {
	if !hasMappings() || world != nil || c.Trap != syscall.SYS_MUNMAP && c.Trap != syscall.SYS_MPROTECT && c.Trap != syscall.SYS_MREMAP {
		return
	}
	start, end := c.Args[0], c.Args[0]+c.Args[1]
	var kept, touched []mapping
	mapped.Lock()
	for _, m := range mapped.mappings {
		if m.start < end && start < m.end {
			touched = race.Append(touched, m)
		}
		if c.Trap != syscall.SYS_MUNMAP || m.start < start || end < m.end {
			kept = race.Append(kept, m)
		}
	}
	mapped.mappings = kept
	mapped.Unlock()
	for _, m := range touched {
		m.file.checkByPath()
		if c.Trap == syscall.SYS_MREMAP {
			unclose("it moved its mapping of " + m.file.path)
		} else if c.Trap == syscall.SYS_MPROTECT && m.shared && c.Args[2]&syscall.PROT_WRITE != 0 {
			unclose("it mapped " + m.file.path + " for writing")
		}
	}
}

// lockAltered returns the mapped file that a call is about to change, locked, or nil.
//
//go:norace
func lockAltered(row *systemCall, c *Call) *mappedFile {
	if row.effects&alters == 0 || !hasMappings() {
		return nil
	}
	descriptor := int(c.Args[row.argumentOf(targetKind)])
	var now syscall.Stat_t
	if syscall.Fstat(descriptor, &now) != nil {
		return nil
	}
	f := findMapped(&now)
	if f != nil {
		f.mutex.Lock()
		if syscall.Fstat(descriptor, &now) == nil {
			f.check(&now)
		}
	}
	return f
}

// noteAlteration adds to the answer of a call that has changed a mapped file: that file's number, its size, and where the data went.
//
//go:norace
func (x *exchange) noteAlteration(c *Call) {
	f := x.file
	if f == nil {
		return
	}
	descriptor := int(c.Args[x.row.argumentOf(targetKind)])
	_ = syscall.Fstat(descriptor, &f.stat) // it has just been written to
	var offset int64
	switch c.Trap {
	case syscall.SYS_PWRITE64, syscall.SYS_PWRITEV:
		offset = int64(c.Args[3])
	case syscall.SYS_WRITE, syscall.SYS_WRITEV:
		end, _ := syscall.Seek(descriptor, 0, 1)
		offset = end - int64(c.Result)
	default:
		if c.Trap != syscall.SYS_FTRUNCATE && (c.Trap != syscall.SYS_FALLOCATE || c.Args[1] > 1) { // those modes only add zeros
			unclose("it changed " + f.path + " by " + x.row.name + " while that was mapped")
		}
	}
	x.answer = wire.AppendNumbers(x.answer, f.number, uint64(f.stat.Size), uint64(offset))
}

//go:norace
func (x *exchange) replayAlteration(c *Call, answer *wire.Scanner) {
	if x.row.effects&alters == 0 || len(answer.Data) == 0 {
		return
	}
	f, size, offset := x.standInFor(answer.Number()), answer.Number(), answer.Number()
	x.mustStandIn(syscall.Ftruncate(f.standIn, int64(size)))
	x.withData(c, c.Result, func(data []byte) { x.fill(f, data, int64(offset)) })
}

// recordMapping follows the exchange of a call that has mapped a file, with others that hold its contents.
//
//go:norace
func (x *exchange) recordMapping(c *Call) {
	descriptor, length, offset := int(c.Args[4]), int64(c.Args[1]), int64(c.Args[5])
	path, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(descriptor)) // without it, a change by others may go unnoticed
	shared := c.Args[3]&syscall.MAP_SHARED != 0
	var stat syscall.Stat_t
	switch err := syscall.Fstat(descriptor, &stat); {
	case err != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFREG:
		cannotRecord(x.asker, "it mapped "+path+", which is no plain file")
	case shared && c.Args[2]&syscall.PROT_WRITE != 0:
		cannotRecord(x.asker, "it mapped "+path+" for writing")
	case min(length, stat.Size-offset) > maxMapped:
		cannotRecord(x.asker, "it mapped more than "+strconv.Itoa(maxMapped>>20)+" MiB of "+path)
	default:
		f := addMapping(mapping{c.Result, c.Result + c.Args[1], findMapped(&stat), shared}, path, &stat)
		f.mutex.Lock()
		defer f.mutex.Unlock()
		size := f.stat.Size
		x.beginContents(-1)
		x.answer = wire.AppendNumbers(x.answer, f.number, uint64(size))
		x.end()
		for at, end := offset, min(offset+length, size); at < end; at += mappedStep {
			x.beginContents(at)
			x.answer = make([]byte, min(mappedStep, end-at))
			if n, _ := syscall.Pread(descriptor, x.answer, at); n != len(x.answer) {
				unclose("the file " + path + " could not be read as it was mapped")
			}
			x.end()
		}
	}
}

// addMapping gives m a new file unless it has one, and returns that.
//
//go:norace
func addMapping(m mapping, path string, stat *syscall.Stat_t) *mappedFile {
	mapped.Lock()
	defer mapped.Unlock()
	if m.file == nil {
		m.file = &mappedFile{number: uint64(len(mapped.files)) + 1, path: path, stat: *stat}
		mapped.files = race.Append(mapped.files, m.file)
	}
	mapped.mappings = race.Append(mapped.mappings, m)
	mapped.any.Store(1)
	return m.file
}

// beginContents begins the exchange for a mapped file's contents from an offset on, or with -1 for its number and size.
//
//go:norace
func (x *exchange) beginContents(offset int64) {
	x.begin(x.asker, x.manner&trace.Optional)
	x.request = append(strconv.AppendInt(append(x.request, "mapped file("...), offset, 10), ')')
}

//go:norace
func (x *exchange) replayMapping(c *Call) {
	length, offset := int64(c.Args[1]), int64(c.Args[5])
	answer := wire.Scanner{Data: x.askContents(-1)}
	f, size := x.standInFor(answer.Number()), int64(answer.Number())
	x.mustStandIn(syscall.Ftruncate(f.standIn, size))
	for at, end := offset, min(offset+length, size); at < end; at += mappedStep {
		x.fill(f, x.askContents(at), at)
	}
	var errno syscall.Errno
	c.Result, _, errno = syscall.Syscall6(syscall.SYS_MMAP, c.Args[0], c.Args[1], c.Args[2], c.Args[3], uintptr(f.standIn), c.Args[5])
	if errno != 0 {
		x.mustStandIn(errno)
	}
}

//go:norace
func (x *exchange) askContents(offset int64) []byte {
	x.beginContents(offset)
	reply := x.ask()
	if reply.Verdict != replay.Answered {
		x.lack()
	}
	x.end()
	return reply.Answer
}

// standInFor returns a replay's file with that number.
//
//go:norace
func (x *exchange) standInFor(number uint64) *mappedFile {
	mapped.Lock()
	defer mapped.Unlock()
	mapped.any.Store(1)
	for _, f := range mapped.files {
		if f.number == number {
			return f
		}
	}
	const closeOnExec = 1
	descriptor, _, errno := syscall.Syscall(sysMemfdCreate, uintptr(unsafe.Pointer(unsafe.StringData("ddgen\x00"))), closeOnExec, 0)
	if errno != 0 {
		x.mustStandIn(errno)
	}
	f := &mappedFile{number: number, standIn: int(descriptor)}
	mapped.files = race.Append(mapped.files, f)
	return f
}

//go:norace
func (x *exchange) fill(f *mappedFile, data []byte, offset int64) {
	for len(data) > 0 {
		n, err := syscall.Pwrite(f.standIn, data, offset)
		x.mustStandIn(err)
		data, offset = data[n:], offset+int64(n)
	}
}

//go:norace
func (x *exchange) mustStandIn(err error) {
	if err != nil {
		world.Lack(x.g, x.call, "memory to stand in for a mapped file: "+err.Error())
	}
}
