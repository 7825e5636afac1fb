package goroutine

import (
	"iter"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
)

// Go has no storage that is local to a goroutine, so a G is found from Go's own structure for it. That relies on:
//
//   - Go never frees or moves such a structure, and never gives two goroutines one id.
//   - G.ID is written only by the goroutine that has the G: its id at Begin, and 0 at End. So g.ID == id proves that
//     g is the caller's, however stale the place where g was found. That lets begun be read and written with no lock.
//   - A goroutine that uninstrumented code started never calls End. Its G keeps the old id, which tells
//     the next goroutine on that structure that it is new.
//   - Only the goroutine with a key adds that key to known, so a lookup without the lock cannot miss it.

var (
	// known is keyed by the address of Go's own structure for the goroutine,
	// which is never freed, or by its id where that address is not to be had.
	known      container.Map[G]
	knownMutex race.SpinLock
	spare      container.Queue[*G] // of ended goroutines, if known is keyed by id

	// idOffset is where Go's structure holds the goroutine's id, or 0 if that is not known.
	idOffset = findIDOffset()
)

// Current returns the calling goroutine's G, and Go's id for the goroutine.
// If g.ID differs from that id, the goroutine is new, and g awaits [G.Begin].
//
//go:norace
func Current() (g *G, id uint64) {
	if idOffset != 0 {
		id = wordAt(getg(), idOffset)
		g = begun[id%uint64(len(begun))]
		if g != nil && g.ID == id {
			return g, id
		}
	}
	return lookUp()
}

// begun is a quicker way to the G of most goroutines, by id. A newer one may displace an older.
var begun [4096]*G

// lookUp is Current for a goroutine that begun does not have.
//
//go:norace
func lookUp() (g *G, id uint64) {
	var key uint64
	if idOffset != 0 {
		structure := getg()
		key, id = uint64(uintptr(structure)), wordAt(structure, idOffset)
	} else {
		id = readID()
		key = id
	}
	g = known.Get(key)
	if g == nil {
		g = add(key)
	}
	if slot := &begun[id%uint64(len(begun))]; *slot == nil || (*slot).ID == 0 || g.ID != id {
		*slot = g
	}
	return g, id
}

//go:norace
func add(key uint64) *G {
	g := new(G)
	knownMutex.Lock()
	defer knownMutex.Unlock()
	if spare.Len() > 0 {
		g = spare.Pop()
	}
	known.Put(key, g)
	return g
}

// Begin gives g to a new goroutine.
//
//go:norace
func (g *G) Begin(life Life) {
	// Nothing orders a goroutine after its predecessor in the race detector's
	// eyes, and a channel belongs to the bubble in which it was made.
	if race.Enabled || life.Bubble != g.Bubble {
		g.Parking, g.scratch = nil, nil
	}
	g.Life = life
	g.Interval = Policy.Start(life.Number, epoch.Load())
	recent[life.ID%uint64(len(recent))].Publish(life.ID<<32 | life.Number&(1<<32-1))
}

// recent holds pairs of Go's id and number, 32 bits each, in one word so that no reader sees half a pair.
// A newer goroutine may displace an older one.
var recent [4096]race.Uint64

// NumberOf returns the number of the goroutine that has or had Go's id, or 0 if that is not known.
//
//go:norace
func NumberOf(id uint64) uint64 {
	if pair := recent[id%uint64(len(recent))].Load(); pair>>32 == id {
		return pair & (1<<32 - 1)
	}
	return 0
}

// End frees g for the next goroutine.
//
//go:norace
func (g *G) End() {
	id := g.ID
	g.ID, g.Watcher = 0, nil
	if idOffset == 0 {
		knownMutex.Lock()
		known.Put(id, nil)
		spare.Push(g)
		knownMutex.Unlock()
	}
}

// wordAt reads the caller's own structure. offset must lie within it.
//
//go:norace
//go:nocheckptr
func wordAt(structure unsafe.Pointer, offset uintptr) uint64 {
	return *(*uint64)(unsafe.Add(structure, offset))
}

// findIDOffset looks for the one word that holds the id in each of a few goroutines.
// They are coroutines, which are certain to be gone when it returns.
func findIDOffset() uintptr {
	if getg() == nil {
		return 0
	}
	const words = 32 // fewer than the structure has ever had
	candidates := uint64(1<<words - 1)
	sample := func(func(struct{}) bool) {
		id := readID()
		for i := range uintptr(words) {
			if wordAt(getg(), 8*i) != id {
				candidates &^= 1 << i
			}
		}
	}
	sample(nil)
	for range 2 {
		next, _ := iter.Pull(sample)
		next()
	}
	for i := range uintptr(words) {
		if candidates == 1<<i {
			return 8 * i
		}
	}
	return 0
}

// readID reads the caller's id from its stack trace. Not inlining it keeps the trace out of its caller's frame.
//
//go:noinline
func readID() uint64 { return stacks.OwnHeading().ID }
