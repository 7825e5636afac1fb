// Package wire holds the facts of the trace's byte layout that its writer and
// its reader share. docs/trace-format.md explains them.
package wire

import "strconv"

// Magic opens every trace, and Version follows it.
const (
	Magic   = "ddgen trace\n"
	Version = 4
)

// The names of a run's files. A process's files share their stem.
const (
	TraceSuffix   = ".trace"
	CrashSuffix   = ".crash"
	ValuesSuffix  = ".values" // what a replay read for the snapshots
	StatesSuffix  = ".states" // what a replay read at each event
	IndexSuffix   = ".index"  // the states and messages that an index replay read
	RouteSuffix   = ".route"  // the plan of the latest partial replay
	ProgramSuffix = ".program"
)

// MissingFile is the file of a collected run that has a line for each thing that could not be fetched.
const MissingFile = "traces.missing"

// Offsets in the preamble. Numbers are little-endian.
const (
	AtVersion    = 12 // uint32
	AtExtent     = 16 // uint64: the size that the file has been given so far
	AtStopped    = 24 // uint32: not 0 if recording stopped while the program ran on
	AtExited     = 28 // uint32: 1 once status and signal are filled in
	AtStatus     = 32 // int32
	AtSignal     = 36 // the signal's name, padded with zeros
	AtHorizon    = 64 // uint64: the first epoch after those that were dropped, or 0
	AtHeaderSize = 72 // uint32
	AtHeaderSum  = 76 // uint32
	AtHeader     = 80
)

// The values at AtStopped.
const (
	StoppedByFault = 1
	StoppedAtLimit = 2
)

// ChunkHeader is the size of a chunk's header: the chunk's whole size and its
// checksum, each a uint32. The checksum is zero while the chunk is open.
const ChunkHeader = 8

// MaxSlack bounds the blank space after the last chunk.
const MaxSlack = 2 << 20

// Align rounds size up to the boundary on which chunks begin.
func Align(size int) int { return (size + 7) &^ 7 }

// Tags that are not kinds of record.
const (
	TagEnd        = 0   // nothing more was written to the chunk
	TagSpan       = 255 // the records that follow belong to another goroutine
	TagSite       = 254 // defines the next site
	TagBlockAgain = 253 // a Block with the waits of the span's previous one
	TagShape      = 252 // defines the next shape of a flat type
	TagEpoch      = 251 // the chunk's later spans are of this epoch
	TagLabel      = 250 // begins each chunk of a trace whose size is limited
	TagCalledSite = 249 // defines the next site, as a library's with the user's call that led to it
	TagFact       = 248 // something that the process learnt, and that belongs to no goroutine
)

// Offsets in a chunk that has a label.
const (
	AtSerial    = ChunkHeader + 1 // uint64: its place in the order of chunks
	AtLastEpoch = AtSerial + 8    // uint64, set as it is sealed: it may be dropped with that epoch; 0 if never
	LabelEnd    = AtLastEpoch + 8
)

// The bits of a record's mask, in the order in which their fields follow.
const (
	HasOtherObject = 1 << iota // not the one that the span last named
	HasObject
	HasCause
	HasValue
	HasFlags
	HasTime
	HasPayload
	HasContext // the color or the era changed
)

// OrderSlots is how many earlier orders a span remembers for its deltas,
// chosen by object number.
const OrderSlots = 4

// Checksum returns a non-zero sum of data, whose length is a multiple of 8.
//
//go:norace
func Checksum(data []byte) uint32 { return uint32(MixBytes(uint64(len(data)), data)>>32) | 1 }

// MixBytes adds data to a hash: its little-endian words, and then any odd bytes.
//
//go:norace
func MixBytes(hash uint64, data []byte) uint64 {
	for ; len(data) >= 8; data = data[8:] {
		word := uint64(data[0]) | uint64(data[1])<<8 | uint64(data[2])<<16 | uint64(data[3])<<24 |
			uint64(data[4])<<32 | uint64(data[5])<<40 | uint64(data[6])<<48 | uint64(data[7])<<56
		hash = Mix(hash, word)
	}
	for _, b := range data {
		hash = Mix(hash, uint64(b))
	}
	return hash
}

// Mix adds a word to a hash that is the same in every process.
func Mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9E3779B97F4A7C15
	return hash ^ hash>>29
}

// MixString adds text to a hash.
func MixString(hash uint64, text string) uint64 {
	for i := range len(text) {
		hash = Mix(hash, uint64(text[i]))
	}
	return Mix(hash, uint64(len(text)))
}

// HashSetting stands for the value of an environment variable in a trace before format version 4.
func HashSetting(value string) string { return strconv.FormatUint(MixString(0, value)>>44, 16) }
