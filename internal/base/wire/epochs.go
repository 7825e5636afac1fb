package wire

// AtHorizon is the offset in the preamble of a uint64: the first epoch after those that were dropped, or 0.
const AtHorizon = 64

// More tags that are not kinds of record.
const (
	TagShape = 252 // defines the next shape of a flat type
	TagEpoch = 251 // the chunk's later spans are of this epoch
	TagLabel = 250 // begins each chunk of a trace whose size is limited
)

// Offsets in a chunk that has a label.
const (
	AtSerial    = ChunkHeader + 1 // uint64: its place in the order of chunks
	AtLastEpoch = AtSerial + 8    // uint64, set as it is sealed: it may be dropped with that epoch; 0 if never
	LabelEnd    = AtLastEpoch + 8
)
