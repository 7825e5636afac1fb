package trace

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A copy of a chunk that is being written may have a tag or a checksum without the bytes that it vouches for.
func TestOnlyWhatTheEarlierCopyVouchesForCounts(t *testing.T) {
	const first, second = wire.ChunkHeader + 4, wire.ChunkHeader + 8 // where the records begin
	whole := []byte{24, 0, 0, 0, 0, 0, 0, 0, wire.TagSpan, 1, 0, 0, byte(Now), 0, 0, 1, byte(Now), wire.HasValue, 0, 1, 6, 0, 0, 0}
	sealed := slices.Clone(whole)
	binary.LittleEndian.PutUint32(sealed[4:], wire.Checksum(sealed[wire.ChunkHeader:]))
	without := func(chunk []byte, from int) []byte {
		return append(slices.Clone(chunk[:from]), make([]byte, len(chunk)-from)...)
	}
	for name, c := range map[string]struct {
		earlier, later []byte
		events, size   uint32
	}{
		"a tag came first":                 {without(whole, second+1), whole, 2, 13},
		"a tag came first in the later":    {without(whole, second), without(whole, second+1), 1, 8},
		"the checksum came first":          {without(sealed, first), sealed, 2, 13},
		"it was sealed between the copies": {without(whole, second), without(sealed, second+1), 1, 8},
	} {
		var f File
		f.indexChunk(viewOf(c.earlier, c.later), 0, 0)
		if f.Damage != "" || len(f.spans) != 1 || f.spans[0].events != c.events || f.spans[0].size != c.size {
			t.Errorf("%s: the spans are %+v, and the damage is %q", name, f.spans, f.Damage)
		}
	}
}
