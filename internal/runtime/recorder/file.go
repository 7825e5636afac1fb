// Package recorder writes a process's trace.
//
// Records go straight into a shared mapping of the file, so they need no
// flushing and outlive the process however it ends. docs/trace-format.md has the layout.
//
// A [File] hands out chunks, and a [Stream] fills one at a time. Each chunk has one writer, so writing a record
// takes no lock. A reader may look at any moment, and the process may die at any instruction. So a chunk is zero
// beyond its entries, and each entry's first byte, its tag, is stored last: the entry is there whole or not at all.
package recorder

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
)

const (
	minSegment = 64 << 10 // a multiple of every system's unit of mapping
	maxSegment = wire.MaxSlack / 2
)

// A File is a trace that is being written. It grows by segments, and hands
// out chunks of them to streams. A nil File discards everything.
type File struct {
	file     *os.File
	identity os.FileInfo
	onError  func(error)
	preamble []byte

	limits    job.Limits
	allowance int64
	epoch     *race.Uint64 // nil until it has limits
	state     race.Uint64  // changes only under mutex

	mutex   race.SpinLock // guards the rest
	extent  int64
	current *segment
	free    []byte // of current
	limit   *limit // nil unless it reuses its room
}

// A segment is one mapping. users counts the streams that have a chunk in it, and one more while chunks are
// still cut from it. It is unmapped when that comes to 0, so no stream ever writes to memory that is gone.
type segment struct {
	memory []byte
	users  int
}

// Create starts a trace in the empty file, with header's key=value fields.
// If writing fails later on or a limit is reached, onError is called once and the rest is discarded.
func Create(file *os.File, header []string, onError func(error)) (*File, error) {
	identity, err := file.Stat()
	if err != nil {
		return nil, err
	}
	body := strings.Join(header, "\x00")
	start := make([]byte, wire.AtHeader+wire.Align(len(body)))
	copy(start, wire.Magic)
	copy(start[wire.AtHeader:], body)
	binary.LittleEndian.PutUint32(start[wire.AtVersion:], wire.Version)
	binary.LittleEndian.PutUint32(start[wire.AtHeaderSize:], uint32(len(body)))
	binary.LittleEndian.PutUint32(start[wire.AtHeaderSum:], wire.Checksum(start[wire.AtHeader:]))
	if _, err := file.WriteAt(start, 0); err != nil {
		return nil, err
	}
	f := &File{file: file, identity: identity, onError: onError}
	if err := f.grow(len(start), len(start)); err != nil {
		return nil, err
	}
	f.current.users++ // the preamble stays mapped
	f.free = f.free[len(start):]
	return f, nil
}

// allocate seals the chunk of s, if it has one, and gives it a new chunk of about
// size bytes with room for need. It leaves s without one if recording has stopped.
//
//go:norace
func (f *File) allocate(s *Stream, size, need int) {
	old := s.segment
	if f == nil || f.limit == nil {
		s.seal()
	}
	if f == nil {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	used := wire.ChunkHeader
	if f.limit != nil { // whoever drops epochs reads the seals, and needs every segment
		s.seal()
		old, used, size = nil, wire.LabelEnd, min(size, f.limit.largestChunk())
	}
	release(old)
	if chunk := f.take(size, wire.Align(used+need)); chunk != nil {
		s.chunk, s.used, s.segment = chunk, used, f.current
		if f.limit != nil {
			f.limit.label(chunk)
		}
	}
}

// take cuts a chunk of about size bytes and no less than need, or returns nil if recording has stopped. f.mutex is held.
//
//go:norace
func (f *File) take(size, need int) []byte {
	if f.state.Load() != recording {
		return nil
	}
	if len(f.free) < need {
		if f.limit != nil && f.extent+int64(need) > f.limit.size {
			return f.takeAgain(size, need)
		}
		race.Disable()
		err := f.grow(need, 0)
		race.Enable()
		if err != nil {
			f.stop(err)
			return nil
		}
	}
	size = min(max(size, need), len(f.free))
	chunk := f.free[:size:size]
	f.free = f.free[size:]
	publishUint32(chunk, uint32(size))
	f.current.users++
	return chunk
}

// takeAgain is take for a file that has reached its limit.
//
//go:norace
func (f *File) takeAgain(size, need int) []byte {
	f.closeSegment()
	chunk := f.limit.reuse(f.preamble, size, need)
	if chunk == nil {
		f.stop(errFull)
	}
	return chunk
}

// closeSegment makes the rest of the current segment an empty chunk, which leads the reader on.
//
//go:norace
func (f *File) closeSegment() {
	if len(f.free) > 0 {
		publishUint32(f.free, uint32(len(f.free)))
	}
	f.free = nil
}

//go:norace
func release(s *segment) {
	if s == nil {
		return
	}
	s.users--
	if s.users == 0 {
		unmap(s.memory)
	}
}

var zeros [minSegment]byte

// grow adds a segment of at least need bytes, of which the first written are in the file already.
//
//go:norace
func (f *File) grow(need, written int) error {
	if now, err := f.file.Stat(); err != nil || !os.SameFile(now, f.identity) {
		return errors.New("the program closed the trace's file descriptor")
	}
	size := max(int(min(f.extent, maxSegment)), need)
	size, err := f.fit((size+minSegment-1)/minSegment*minSegment, need)
	if err != nil {
		return err
	}
	// Writing claims the disk blocks now. A full disk would otherwise show up as SIGBUS.
	for written < size {
		n, err := f.file.WriteAt(zeros[:min(size-written, len(zeros))], f.extent+int64(written))
		written += n
		if err != nil {
			_ = f.file.Truncate(f.extent) // the program may need the room
			return err
		}
	}
	memory, err := mapFile(f.file, f.extent, size)
	if err != nil {
		return err
	}
	f.closeSegment()
	if f.limit == nil {
		release(f.current)
	} else {
		f.limit.segments = race.Append(f.limit.segments, memory)
	}
	f.current, f.free, f.extent = &segment{memory, 1}, memory, f.extent+int64(size)
	if f.preamble == nil {
		f.preamble = memory[:wire.AtHeader]
	}
	publishUint64(f.preamble[wire.AtExtent:], uint64(f.extent))
	return nil
}
