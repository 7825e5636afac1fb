package recorder

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// A limited file stops growing, and then reuses the chunks of its oldest epochs.
// Its segments stay mapped, and their chunks say all that is needed to reuse them:
// each begins with a label, and a free one is empty.
//
// The process may die at any instruction, so every step leaves a chain of chunks that can be read.

const (
	// epochsToFill is the least number of epochs in a full trace. One that takes more than its share is cut short.
	epochsToFill = 8
	// dropShare is the part of a full trace that is freed at once, at least.
	dropShare = 16
	// minRest is the smallest chunk that can say that it is empty.
	minRest = 2 * wire.ChunkHeader
)

var errFull = errors.New("the trace has reached its size limit, and has no epoch left to drop")

// A limit is the state of a file that reuses its room. The file's mutex guards it.
type limit struct {
	size     int64
	epoch    *race.Uint64
	segments [][]byte // without the header
	free     [][]byte // empty chunks
	serial   uint64
	horizon  uint64

	latest uint64 // the epoch of the latest chunk
	taken  int64  // the bytes handed out in it
}

// largestChunk leaves room for many goroutines, each of which keeps a chunk from being dropped.
//
//go:norace
func (l *limit) largestChunk() int {
	return wire.Align(int(min(max(l.size>>13, 4*minChunk), maxChunk)))
}

// label gives a new chunk its place in the order of chunks.
//
//go:norace
func (l *limit) label(chunk []byte) {
	l.serial++
	binary.LittleEndian.PutUint64(chunk[wire.AtSerial:], l.serial)
	publishTag(&chunk[wire.ChunkHeader], wire.TagLabel)
	if now := l.epoch.Load(); now != l.latest {
		l.latest, l.taken = now, 0
	}
	l.taken += int64(len(chunk))
	if l.taken > l.size/epochsToFill {
		l.epoch.Add(1)
	}
}

// reuse returns a cleared chunk of about size bytes and no less than need, or nil if none can be had.
//
//go:norace
func (l *limit) reuse(preamble []byte, size, need int) []byte {
	for {
		for i := len(l.free) - 1; i >= 0; i-- {
			if len(l.free[i]) >= need {
				return l.split(i, max(size, need))
			}
			if need <= maxChunk { // the next drop will find it again
				l.free = l.free[:i]
			}
		}
		horizon := l.nextHorizon()
		if horizon == l.horizon {
			return nil
		}
		l.horizon = horizon
		publishUint64(preamble[wire.AtHorizon:], horizon)
		l.drop()
	}
}

// split takes size bytes, or what there is, from the free chunk i.
//
//go:norace
func (l *limit) split(i, size int) []byte {
	chunk := l.free[i]
	l.free[i] = nil
	if len(chunk) >= size+minRest {
		rest := chunk[size:]
		binary.LittleEndian.PutUint64(rest, uint64(len(rest)))
		rest[wire.ChunkHeader] = wire.TagEnd
		chunk, l.free[i] = chunk[:size:size], rest
	}
	clear(chunk[wire.ChunkHeader:])
	publishUint32(chunk, uint32(len(chunk)))
	return chunk
}

// An age is how much can be dropped along with an epoch.
type age struct {
	epoch uint64
	bytes int64
}

// nextHorizon returns the first epoch to keep, so that enough is freed but never the present one.
//
//go:norace
func (l *limit) nextHorizon() uint64 {
	var ages []age
	now := l.epoch.Load()
	for _, rest := range l.segments {
		for len(rest) > 0 {
			var chunk []byte
			chunk, rest = cutChunk(rest)
			if lastEpoch(chunk) != 0 && lastEpoch(chunk) < now {
				ages = append(ages, age{lastEpoch(chunk), int64(len(chunk))})
			}
		}
	}
	slices.SortFunc(ages, func(a, b age) int { return cmp.Compare(a.epoch, b.epoch) })
	horizon, freed := l.horizon, int64(0)
	for _, a := range ages {
		if a.epoch < l.horizon {
			continue
		}
		horizon, freed = a.epoch+1, freed+a.bytes
		if freed >= l.size/dropShare {
			break
		}
	}
	return horizon
}

// drop empties the chunks that end before the horizon, joins empty neighbours, and lists them.
//
//go:norace
func (l *limit) drop() {
	l.free = nil
	for _, rest := range l.segments {
		var empty []byte
		for len(rest) > 0 {
			from := rest
			var chunk []byte
			chunk, rest = cutChunk(rest)
			if lastEpoch(chunk) != 0 && lastEpoch(chunk) < l.horizon {
				publishUint32(chunk[4:], 0)
				publishTag(&chunk[wire.ChunkHeader], wire.TagEnd)
			}
			switch {
			case len(chunk) > wire.ChunkHeader && chunk[wire.ChunkHeader] != wire.TagEnd:
				empty = nil
			case empty == nil:
				empty, l.free = from, race.Append(l.free, chunk)
			default:
				joined := empty[:len(empty)-len(rest)]
				publishUint32(joined, uint32(len(joined)))
				l.free[len(l.free)-1] = joined
			}
		}
	}
}

//go:norace
func cutChunk(memory []byte) (chunk, rest []byte) {
	size := binary.LittleEndian.Uint32(memory)
	return memory[:size:size], memory[size:]
}

// lastEpoch returns the epoch with which a chunk can be dropped, or 0 if it must stay or is empty.
//
//go:norace
func lastEpoch(chunk []byte) uint64 {
	if len(chunk) < wire.LabelEnd || binary.LittleEndian.Uint32(chunk[4:]) == 0 {
		return 0
	}
	return binary.LittleEndian.Uint64(chunk[wire.AtLastEpoch:])
}
