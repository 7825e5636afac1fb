package goroutine

import (
	"encoding/binary"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// waitsWithCallers is how many waits of a goroutine have their callers noted. A walk of the stack
	// would slow a busy goroutine down, and most that wait for good do so early. A hang's dump has the rest.
	waitsWithCallers = 1000
	maxCallers       = 4
)

// uncalled remembers waits whose walk found no callers, so that a crowd of alike goroutines need not each walk. A slot has
// a site's number and the depth of the stack. It is only a hint: a wrong one leaves callers out, and never makes any up.
var uncalled [256]race.Uint64

// beforeWait comes before each Block note.
//
//go:norace
func (g *G) beforeWait(at uint32) {
	if g.waits < waitsWithCallers {
		g.noteCallers(at)
	}
}

// noteCallers notes the user's calls that have led to the user's function in which g is about to wait. It must run on g's goroutine.
//
//go:norace
//go:noinline
func (g *G) noteCallers(at uint32) {
	g.waits++
	depth := callers.Depth()
	slot, place := &uncalled[at%uint32(len(uncalled))], uint64(at)<<32|uint64(depth)
	if output == nil || depth != 0 && slot.Load() == place {
		return
	}
	var calls [maxCallers]*callers.Call
	count := callers.Outer(calls[:])
	if count == 0 {
		slot.Store(place)
		return
	}
	var payload [maxCallers * binary.MaxVarintLen32]byte // the scratch may hold the wants of the Block that follows
	size := 0
	for _, call := range calls[:count] {
		size = recorder.PutUvarint(payload[:], size, uint64(SiteIn(call.Site, call.File)))
	}
	g.Note(&trace.Record{Kind: trace.Callers, Site: at, Payload: payload[:size]})
}
