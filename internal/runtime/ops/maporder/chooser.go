package maporder

import (
	"math/rand/v2"
	"weak"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A chooser hands out the entries of one loop, in the order that a replay or a search decides.
//
// It looks each key up as it hands it out. So the loop never gets one that has been deleted, or an
// old value, and the keys may come from what an earlier loop listed; see [memo].
type chooser[K comparable, V any] struct {
	// handed has the keys that the loop has got, until the rest are listed.
	// A replay needs them only if a debugger may end it in the middle of the loop.
	handed []K

	// In a replay the listing is held weakly, so that the keys that the loop deletes can be collected.
	// Only a place in it tells keys with equal hashes apart, so those pin it.
	listing    weak.Pointer[listing[K, V]]
	pinned     *listing[K, V]
	collisions map[int]int // how far the loop is into each run of equal hashes, by the run's place

	// Otherwise:
	random  rand.PCG
	begun   bool
	keyPool *keyPool[K]   // comes first, if there is one
	rest    []entry[K, V] // comes after the key pool
	listed  bool          // rest has been filled
}

// newChooser must be called before the goroutine has another event than the one that began w.
func newChooser[K comparable, V any](w *iteration) *chooser[K, V] {
	c := new(chooser[K, V])
	if random := gate.Installed.Random; random != nil {
		c.random.Seed(random.Shuffle(w.g), 0)
	} else {
		c.random.Seed(rand.Uint64(), 0)
	}
	return c
}

// next notes and returns the next entry, unless the loop is over.
func (c *chooser[K, V]) next(w *iteration, s *source[K, V]) (key K, value V, found bool) {
	recording := gate.Installed.Recording
	if recording == nil {
		key, value, found = c.pick(s)
		if found {
			w.note(w.shorten(hash(key)))
		} else {
			w.note(end)
		}
		return key, value, found
	}
	wanted := recording.Key(w.g, w.at)
	w.note(wanted)
	if wanted == end {
		return key, value, false
	}
	key, value, found = c.follow(w, s, wanted)
	if !found {
		recording.Diverge(w.g, w.at, "the map lacks the key that came next in the recording")
	}
	return key, value, found
}

// follow returns the entry that has a recorded hash. It lists the map only if no earlier listing has the key.
func (c *chooser[K, V]) follow(w *iteration, s *source[K, V], wanted uint64) (key K, value V, found bool) {
	own := c.listing.Value()
	key, value, found = c.lookUp(w, s, own, wanted)
	if !found {
		if shared := s.sharedListing(); shared != own {
			c.use(shared)
			key, value, found = c.lookUp(w, s, shared, wanted)
		}
	}
	if !found {
		fresh := s.list()
		s.share(fresh)
		c.use(fresh)
		key, value, found = c.lookUp(w, s, fresh, wanted)
	}
	if found && gate.MayBranch() {
		c.handed = append(c.handed, key)
	}
	return key, value, found
}

func (c *chooser[K, V]) use(l *listing[K, V]) {
	c.listing, c.pinned, c.collisions = weak.Make(l), nil, nil
}

// lookUp is follow within l, which is the chooser's listing and may be nil.
func (c *chooser[K, V]) lookUp(w *iteration, s *source[K, V], l *listing[K, V], wanted uint64) (key K, value V, found bool) {
	if l == nil {
		return key, value, false
	}
	first := l.first(w, wanted)
	for place := first + c.collisions[first]; ; place++ {
		e, listed := l.at(place, w, wanted)
		if !listed {
			break
		}
		value, found = s.current(e)
		if !found {
			continue
		}
		next, listed := l.at(place+1, w, wanted)
		if listed || place > first {
			c.pass(l, first, place)
		}
		if listed {
			if _, present := s.current(next); present {
				warnOfCollision(w.at)
			}
		}
		return e.key, value, true
	}
	key, found = l.addedKey(wanted)
	if found {
		value, found = s.find(key)
	}
	return key, value, found
}

// pass keeps the entries from first to place, which have one hash, from being handed out again.
func (c *chooser[K, V]) pass(l *listing[K, V], first, place int) {
	if c.collisions == nil {
		c.pinned, c.collisions = l, map[int]int{}
	}
	c.collisions[first] = place + 1 - first
}

var warned race.Uint64

func warnOfCollision(at site.Text) {
	if warned.CompareAndSwap(0, 1) {
		gate.Warn(at, "this map's order may not be the recorded one: some of its keys cannot be told apart, "+
			"as happens with NaN and with pointers that uninstrumented code inserted")
	}
}

// pick returns a random entry that the loop has not had. The choice depends on the
// seed and on what the program has done, and never on the order in which Go keeps the map.
func (c *chooser[K, V]) pick(s *source[K, V]) (key K, value V, found bool) {
	if !c.begun && len(c.handed) == 0 {
		c.keyPool = s.sharedKeyPool()
	}
	c.begun = true
	for c.keyPool != nil {
		key, found = c.keyPool.draw(c.random.Uint64())
		if !found {
			c.keyPool = nil
			break
		}
		value, found = s.find(key)
		if found {
			c.handed = append(c.handed, key)
			return key, value, true
		}
	}
	if !c.listed {
		c.listRest(s)
	}
	for len(c.rest) > 0 {
		e := takeOut(&c.rest, c.random.Uint64())
		value, found = s.current(e)
		if found {
			return e.key, value, true
		}
	}
	s.forget()
	var none K
	return none, value, false
}

// listRest lists the keys that the map has now, and the loop has not had.
func (c *chooser[K, V]) listRest(s *source[K, V]) {
	all := s.list().entries
	s.countListing(len(all))
	had, unequal := make(map[K]bool, len(c.handed)), 0
	for _, key := range c.handed {
		if isUnequal(key) {
			unequal++
		} else {
			had[key] = true
		}
	}
	c.rest, c.handed, c.listed = all[:0], nil, true
	for _, e := range all {
		if e.value != nil && unequal > 0 {
			unequal--
		} else if !had[e.key] {
			c.rest = append(c.rest, e)
		}
	}
	clear(all[len(c.rest):])
}

// takeOut removes a random element from a list that is not empty.
//
//go:norace
func takeOut[T any](list *[]T, random uint64) T {
	var zero T
	all := *list
	chosen, last := random%uint64(len(all)), len(all)-1
	element := all[chosen]
	all[chosen] = all[last]
	all[last] = zero
	*list = all[:last]
	return element
}
