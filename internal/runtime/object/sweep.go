package object

import (
	"runtime"
	"runtime/metrics"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
)

// sweepLater has sweep run after the next collection, which frees the allocation made here.
//
//go:norace
func (t *Table[S]) sweepLater() {
	if t.sweeping.CompareAndSwap(0, 1) {
		race.AddCleanup(new(*byte), (*Table[S]).sweep, t)
	}
}

// sweep drops the dead entries of a large table after a collection.
//
//go:norace
func (t *Table[S]) sweep() {
	t.sweeping.Store(0)
	for i := range t.quick {
		t.quick[i].Store(nil)
	}
	for i := range t.shards {
		s := &t.shards[i]
		s.mutex.Lock()
		s.entries.Keep((*Entry[S]).Alive)
		if s.entries.Len() > sweepAbove {
			t.sweepLater()
		}
		s.mutex.Unlock()
	}
	gcPercent.Store(readGCPercent())
}

// gcPercent is GOGC as the latest sweep found it, or 0.
var gcPercent race.Uint64

const maxGCPercent = 3200

func readGCPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	if sample[0].Value.Kind() != metrics.KindUint64 || int32(sample[0].Value.Uint64()) < 0 {
		return 0
	}
	return min(sample[0].Value.Uint64(), maxGCPercent)
}

// hastenCollection keeps dead entries from growing the heap without end.
//
// An entry outlives its value by one collection. That one counts it as live, and
// so allows GOGC percent more before the next, which is room for more than one
// new entry. Allocating garbage along with each entry uses that room up.
//
//go:norace
func (t *Table[S]) hastenCollection() {
	const batch = 128
	if percent := gcPercent.Load(); percent >= 100 && t.sweeping.Load() != 0 && t.born.Add(1)%batch == 0 {
		perEntry := uint64(unsafe.Sizeof(Entry[S]{})) + 64 // with its slot and its weak pointer
		runtime.KeepAlive(make([]byte, batch*perEntry*(3*percent-200)/100))
	}
}
