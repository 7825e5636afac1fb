package edge

import (
	"hash/maphash"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// A large answer is cut into pieces, and a piece that the trace has already is only named.
const (
	leastPiece   = 512
	largestPiece = 64 << 10
	// maxPieces bounds the memory for knowing them. At that count all are forgotten.
	maxPieces = 1 << 18
)

// A piece is known by two hashes under seeds that nobody outside the process knows, so 128 bits must collide.
type piece struct {
	trace.Piece
	check uint64 // the second
	epoch uint64
}

var (
	pieceSeeds  = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	pieceCount  race.Uint64
	piecesMutex race.Mutex
	pieces      container.Map[piece] // by the first hash
)

// appendPieces writes the pieces of the answer that are new, and appends the names of all.
//
//go:norace
func (x *exchange) appendPieces(payload []byte) []byte {
	for rest := x.answer; len(rest) > 0; rest = rest[min(len(rest), largestPiece):] {
		data := rest[:min(len(rest), largestPiece)]
		key, check := maphash.Bytes(pieceSeeds[0], data)|1, maphash.Bytes(pieceSeeds[1], data)
		known := pieces.Get(key)
		if known == nil || known.check != check || goroutine.MayDrop(known.epoch) {
			known = x.store(key, check, data)
		}
		payload = wire.AppendNumbers(payload, known.Goroutine, known.Seq, known.Number)
	}
	return payload
}

// store writes a piece before it lets others know of it, so that no record names one that the trace lacks.
//
//go:norace
func (x *exchange) store(key, check uint64, data []byte) *piece {
	note := trace.Record{Kind: trace.Stored, Value: int64(pieceCount.Add(1)), Payload: data}
	x.g.NoteIn(x.era, &note)
	stored := &piece{trace.Piece{Goroutine: note.Goroutine, Seq: note.Seq, Number: uint64(note.Value)}, check, note.Epoch}
	piecesMutex.Lock()
	defer piecesMutex.Unlock()
	if pieces.Len() >= maxPieces {
		pieces.Keep(func(*piece) bool { return false })
	}
	pieces.Put(key, stored)
	return stored
}
