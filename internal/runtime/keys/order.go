package keys

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/race"
	"github.com/ddgen/ddgen/internal/runtime/site"
	"github.com/ddgen/ddgen/logging/trace"
)

// A walk is the part of one iteration that does not depend on the map's type.
type walk struct {
	g     *goroutine.G
	at    site.Text
	shift int // drops the bits of a hash that a map of this size does not need
}

// end is noted in place of a hash when the iteration runs out.
const end = 0

// begin logs the start of an iteration over size entries.
//
//go:norace
func (w *walk) begin(at site.Text, size int) {
	w.g, w.at = gate.Current(at), at
	// Two keys then share a hash in about one map in a hundred million.
	w.shift = max(1, 64-26-2*bits.Len(uint(size)))
	gate.Pass(w.g, at, nil, &trace.Record{Kind: trace.Range, Value: int64(size)})
}

func (w *walk) shorten(hash uint64) uint64 { return max(hash>>w.shift, end+1) }

//go:norace
func (w *walk) note(hash uint64) { w.g.Note(&trace.Record{Kind: trace.Key, Value: int64(hash)}) }

// An Entry is a key and its value.
type Entry[K, V any] struct {
	Key   K
	Value V
}

type hashed[K, V any] struct {
	Entry[K, V]
	hash  uint64
	taken bool
}

// A chooser hands out entries in an order that a controller decides.
type chooser[K, V any] struct {
	entries []hashed[K, V] // sorted by hash for a replay, and shuffled for a search
	next    int
}

func (c *chooser[K, V]) load(w *walk, all func(func(K, V) bool)) {
	c.entries = c.entries[:0]
	for key, value := range all {
		c.entries = append(c.entries, hashed[K, V]{Entry: Entry[K, V]{key, value}, hash: w.shorten(hash(key))})
	}
	slices.SortFunc(c.entries, func(a, b hashed[K, V]) int { return cmp.Compare(a.hash, b.hash) })
	swap := func(i, j int) { c.entries[i], c.entries[j] = c.entries[j], c.entries[i] }
	if scheduler := gate.Scheduling(); scheduler != nil {
		rand.New(rand.NewPCG(scheduler.Shuffle(w.g), 0)).Shuffle(len(c.entries), swap)
	} else if gate.Replaying() == nil { // under a debugger
		rand.Shuffle(len(c.entries), swap)
	}
}

// choose returns the next entry, or nil at the end. present brings an entry up
// to date with the map, and reports whether it is still there.
func (c *chooser[K, V]) choose(w *walk, all func(func(K, V) bool), present func(*Entry[K, V]) bool) *Entry[K, V] {
	replayer := gate.Replaying()
	if replayer == nil {
		for c.next < len(c.entries) {
			entry := &c.entries[c.next]
			if c.next++; !entry.taken && present(&entry.Entry) { // a replay that has branched may have taken some
				w.note(entry.hash)
				return &entry.Entry
			}
		}
		w.note(end)
		return nil
	}
	wanted := replayer.Key(w.g, w.at)
	if w.note(wanted); wanted == end {
		return nil
	}
	entry := c.find(w, wanted)
	if entry == nil || !present(entry) { // the loop itself may have inserted it
		c.load(w, all)
		if entry = c.find(w, wanted); entry == nil {
			replayer.Diverge(w.g, w.at, keyMissing)
		}
	}
	return entry
}

func (c *chooser[K, V]) find(w *walk, hash uint64) *Entry[K, V] {
	i, _ := slices.BinarySearchFunc(c.entries, hash, func(e hashed[K, V], hash uint64) int { return cmp.Compare(e.hash, hash) })
	for ; i < len(c.entries) && c.entries[i].hash == hash; i++ {
		if c.entries[i].taken {
			continue
		}
		if i+1 < len(c.entries) && c.entries[i+1].hash == hash {
			warnOfTwins(w.at)
		}
		c.entries[i].taken = true
		return &c.entries[i].Entry
	}
	return nil
}

var warned race.Uint64

func warnOfTwins(at site.Text) {
	if warned.CompareAndSwap(0, 1) {
		gate.Replaying().Warn(at, "this map's order may not be the recorded one: some of its keys cannot be told apart, "+
			"as happens with NaN and with pointers that uninstrumented code inserted")
	}
}

const keyMissing = "the map lacks the key that came next in the recording"

// Ordered yields a copy of a map's entries, in their own order while recording and in a controller's otherwise.
func Ordered[K, V any](at site.Text, entries []Entry[K, V], yield func(K, V) bool) {
	if len(entries) == 0 {
		return
	}
	var w walk
	w.begin(at, len(entries))
	all := func(yield func(K, V) bool) {
		for _, e := range entries {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
	if !gate.Controlled() {
		for key, value := range all {
			if w.note(w.shorten(hash(key))); !yield(key, value) {
				return
			}
		}
		w.note(end)
		return
	}
	var c chooser[K, V]
	c.load(&w, all)
	for {
		if e := c.choose(&w, all, func(*Entry[K, V]) bool { return true }); e == nil || !yield(e.Key, e.Value) {
			return
		}
	}
}
