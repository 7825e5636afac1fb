package trace

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
)

const (
	blockSize   = 32 << 10
	cacheBlocks = 256
)

// A blockCache serves many small reads from few system calls, in bounded memory.
type blockCache struct {
	file   *os.File
	whole  []byte // if not nil, all of the file
	mutex  sync.Mutex
	blocks [cacheBlocks]struct {
		offset int64
		data   []byte
	}
}

// forget drops what was read, since a running program may have written more.
func (c *blockCache) forget() {
	for i := range c.blocks {
		c.blocks[i].data = c.blocks[i].data[:0]
	}
}

// read returns size bytes from offset, reusing buffer.
func (c *blockCache) read(buffer []byte, offset int64, size int) ([]byte, error) {
	if c.whole != nil {
		return c.whole[offset:][:size], nil
	}
	buffer = slices.Grow(buffer[:0], size)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for len(buffer) < size {
		at := offset + int64(len(buffer))
		within := int(at % blockSize)
		block := &c.blocks[at/blockSize%cacheBlocks]
		if block.offset != at-int64(within) || len(block.data) <= within {
			block.offset, block.data = at-int64(within), slices.Grow(block.data[:0], blockSize)
			n, err := c.file.ReadAt(block.data[:blockSize], block.offset)
			block.data = block.data[:n]
			if err != nil && !errors.Is(err, io.EOF) {
				return nil, err
			} else if n <= within {
				return nil, io.ErrUnexpectedEOF
			}
		}
		buffer = append(buffer, block.data[within:min(len(block.data), within+size-len(buffer))]...)
	}
	return buffer, nil
}
