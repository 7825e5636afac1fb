package trace

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A running program stores a tag after its entry, and a checksum after its chunk. But the kernel copies a file's bytes
// in any order, so one read may get a tag without the entry. What one read vouches for is surely whole in the next.

// A chunkReader reads the chunks of a trace, twice where they may be changing.
type chunkReader struct {
	file           *os.File
	offset         int64 // of both copies
	next           int64 // where the latest chunk ended
	earlier, later []byte
	fence          atomic.Uint32 // keeps the processor from beginning the later copy before the earlier is done
}

// A chunkView is a chunk in which only the entries whose tags are also in tags count.
type chunkView struct {
	data, tags []byte
	sealed     bool
	whole      bool // it is known not to be cut off
	corrupt    bool // it fails its checksum
}

// read returns the size bytes at offset, which are valid until the next call. whole is false if the chunk is cut off.
func (c *chunkReader) read(offset int64, size int, whole bool) (chunkView, error) {
	var err error
	if offset < c.offset || offset+int64(size) > c.offset+int64(len(c.earlier)) {
		ahead := size
		if offset == c.next { // a trace that reuses its room is read out of order
			ahead = max(size, blockSize)
		}
		c.offset, c.later = offset, c.later[:0]
		c.earlier, err = c.copy(c.earlier, ahead)
		if err != nil {
			return chunkView{}, err
		}
	}
	c.next = offset + int64(size)
	at := int(offset - c.offset)
	if len(c.earlier) < at+size {
		return chunkView{}, io.ErrUnexpectedEOF
	}
	earlier := c.earlier[at : at+size]
	sum := binary.LittleEndian.Uint32(earlier[4:])
	if sum != 0 && (!whole || sum == wire.Checksum(earlier[wire.ChunkHeader:])) {
		return chunkView{data: earlier, tags: earlier, sealed: true, whole: whole}, nil
	}
	if len(c.later) == 0 {
		c.fence.Add(1)
		c.later, err = c.copy(c.later, len(c.earlier))
		if err != nil {
			return chunkView{}, err
		}
	}
	if len(c.later) < at+size {
		return chunkView{}, io.ErrUnexpectedEOF
	}
	return viewOf(earlier, c.later[at:at+size]), nil
}

// viewOf makes a view from two copies of a chunk, of which the earlier is open or fails its checksum.
func viewOf(earlier, later []byte) chunkView {
	if binary.LittleEndian.Uint32(earlier[4:]) == 0 {
		return chunkView{data: later, tags: earlier}
	}
	sum := binary.LittleEndian.Uint32(later[4:])
	return chunkView{data: later, tags: later, sealed: true, corrupt: sum != wire.Checksum(later[wire.ChunkHeader:])}
}

// copy reads up to size bytes from c.offset into buffer.
func (c *chunkReader) copy(buffer []byte, size int) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], size)[:size]
	n, err := c.file.ReadAt(buffer, c.offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}
