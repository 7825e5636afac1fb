package maporder

import (
	"math/bits"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// An iteration is the part of a loop over a map that does not depend on the map's type.
type iteration struct {
	g     *goroutine.G
	at    site.Text
	shift int // drops the bits of a hash that a map of this size does not need
}

// end is noted in place of a hash when the iteration runs out.
const end = 0

// unknownSize is the size of a map that does not count its entries, and longest is the shift for its hashes.
const unknownSize, longest = 0, 1

// begin logs the start of an iteration over size entries.
//
//go:norace
func (w *iteration) begin(at site.Text, size int) {
	w.g, w.at, w.shift = gate.Current(at), at, longest
	if size != unknownSize {
		// Two keys then share a hash in about one map in a hundred million.
		w.shift = max(longest, 64-26-2*bits.Len(uint(size)))
	}
	gate.Pass(w.g, at, nil, &trace.Record{Kind: trace.Range, Value: int64(size)})
}

func (w *iteration) shorten(hash uint64) uint64 { return max(hash>>w.shift, end+1) }

//go:norace
func (w *iteration) note(hash uint64) { w.g.Note(&trace.Record{Kind: trace.Key, Value: int64(hash)}) }

// steered reports whether a recording or a seed decides the order, rather than Go.
func steered() bool { return gate.Installed.Recording != nil || gate.Installed.Random != nil }
