package maporder

import (
	"reflect"
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
)

// A memo passes the keys of a large map on from one steered loop to the next, so that a
// loop that is left early does not cost the whole map. Insertions and deletions are
// not instrumented, so those keys are only candidates, and the map has the last word.
//
// So a memo that is found for the wrong map, or not found because another goroutine is adding it, costs only time.
// It never holds a pointer to the map, which may be on a stack, but only the numbers in its name.
type memo struct {
	name  mapName
	watch memory.Watch // of a map in the heap
	owner *goroutine.G // of a map on a stack

	// listing is a replay's: a weak pointer to a listing, so that no key outlives its entry.
	listing any

	// A search must choose alike whenever the collector runs, so it holds its key pool strongly.
	// It makes one only for a map whose loops keep being left early.
	listings int // since a loop last came to its end
	keyPool  any
	cleanup  bool // the key pool is dropped when the map is collected
}

// A keyPool is the keys that a search has not yet tried since it listed them. Loops draw from it in turn.
type keyPool[K comparable] struct{ keys []K }

// A mapName stays the same when a stack moves. Maps that take turns at one place on a stack share it.
type mapName struct {
	goroutine uint64  // whose stack the map is on, or 0
	place     uintptr // its depth there, or else its address
	kind      reflect.Type
}

const (
	// small is the size up to which a map is listed for every loop.
	small = 64
	// listingsBeforeKeyPool is how many loops in a row must have been left early.
	listingsBeforeKeyPool = 2
)

var (
	memos     container.Map[memo]
	memosLock race.SpinLock // guards changes to memos, and the fields of each memo and key pool
)

// findMemo returns the memo of the map at an address. If it has none, the result is a new one or nil, as create says.
//
//go:norace
func findMemo(address unsafe.Pointer, kind reflect.Type, create bool) *memo {
	if address == nil {
		return nil
	}
	var owner *goroutine.G
	name := mapName{place: uintptr(address), kind: kind}
	if goroutine.KnowsStacks() && goroutine.Depth(address) != 0 {
		owner = gate.Identified()
		name.goroutine, name.place = owner.Number, goroutine.Depth(address)
	}
	key := wire.Mix(wire.Mix(name.goroutine<<32, uint64(name.place)), uint64(reflect.ValueOf(kind).Pointer())) | 1
	m := memos.Get(key)
	if m != nil && m.name == name && m.alive() {
		return m
	}
	if !create {
		return nil
	}
	m = &memo{name: name, owner: owner, watch: memory.PlaceOf(memory.Hide(address)).Watch}
	memosLock.Lock()
	if memos.Full() {
		memos.Keep((*memo).alive)
	}
	memos.Put(key, m)
	memosLock.Unlock()
	return m
}

//go:norace
func (m *memo) alive() bool {
	if m.owner != nil {
		return m.owner.ID != 0 && m.owner.Number == m.name.goroutine
	}
	return m.watch.Alive()
}

// memo hides the source from escape analysis, which would move all of it to the heap along with its kind.
func (s *source[K, V]) memo(create bool) *memo {
	hidden := memory.Hidden(s)
	return findMemo(hidden.address, hidden.kind, create)
}

// share offers a listing to the later loops of a replay.
//
//go:norace
func (s *source[K, V]) share(l *listing[K, V]) {
	var shared any
	if l != nil && l.distinct && len(l.entries) > small {
		shared = weak.Make(l)
	}
	if m := s.memo(shared != nil); m != nil {
		memosLock.Lock()
		m.listing = shared
		memosLock.Unlock()
	}
}

// sharedListing returns what was last shared, or nil.
//
//go:norace
func (s *source[K, V]) sharedListing() *listing[K, V] {
	m := s.memo(false)
	if m == nil {
		return nil
	}
	memosLock.Lock()
	shared, _ := m.listing.(weak.Pointer[listing[K, V]])
	memosLock.Unlock()
	return shared.Value()
}

// countListing notes that a search has paid for listing size keys.
//
//go:norace
func (s *source[K, V]) countListing(size int) {
	if m := s.memo(size > small); m != nil {
		memosLock.Lock()
		m.listings++
		memosLock.Unlock()
	}
}

// forget notes that a loop has come to its end.
//
//go:norace
func (s *source[K, V]) forget() {
	if m := s.memo(false); m != nil {
		m.dropKeyPool()
	}
}

//go:norace
func (m *memo) dropKeyPool() {
	memosLock.Lock()
	m.listings, m.keyPool = 0, nil
	memosLock.Unlock()
}

// sharedKeyPool returns the key pool that a new loop should begin with, or nil.
//
//go:norace
func (s *source[K, V]) sharedKeyPool() *keyPool[K] {
	m := s.memo(false)
	if m == nil {
		return nil
	}
	memosLock.Lock()
	d, _ := m.keyPool.(*keyPool[K])
	usable, due := d != nil && len(d.keys) > 0, m.listings >= listingsBeforeKeyPool
	memosLock.Unlock()
	if usable {
		return d
	}
	if !due {
		return nil
	}
	entries := s.list().entries
	if len(entries) <= small {
		m.dropKeyPool()
		return nil
	}
	d = &keyPool[K]{make([]K, len(entries))}
	for i := range entries {
		d.keys[i] = entries[i].key
	}
	memosLock.Lock()
	needsCleanup := !m.cleanup && m.watch != memory.Watch{}
	m.keyPool, m.cleanup = d, true
	memosLock.Unlock()
	if needsCleanup {
		race.AddCleanup((*byte)(memory.Hide(s.address)), (*memo).dropKeyPool, m)
	}
	return d
}

//go:norace
func (d *keyPool[K]) draw(random uint64) (key K, ok bool) {
	memosLock.Lock()
	defer memosLock.Unlock()
	if len(d.keys) == 0 {
		return key, false
	}
	return takeOut(&d.keys, random), true
}
