// Package container has the runtime's shared containers. Unlike Go's maps and
// append, they are invisible to the race detector.
package container

import "github.com/ddgen/ddgen/internal/base/race"

// A Map finds values by non-zero keys. Get takes no lock, and may miss what is
// being added; callers of every other method must exclude each other.
// The zero Map is empty.
//
// It is an open-addressed table with linear probing, and these invariants let Get run beside the one writer:
//
//   - A table's size is a power of two and it is never more than two thirds full, so every probe ends.
//   - A slot's key changes once, from 0, and only after its value is stored. A reader that finds a key so finds its value.
//   - A key is never removed from a table. Deleting stores a nil value, so no probe sequence is ever broken.
//   - A rebuild fills a new table and only then publishes it. A Get that is still in the old table
//     returns a value that the key had at some moment during that call.
type Map[T any] struct {
	table race.Pointer[[]slot[T]]
	count int
}

type slot[T any] struct {
	key   race.Uint64
	value race.Pointer[T]
}

// Hash scatters a key over all 64 bits.
func Hash(key uint64) uint64 { return key * 0x9E3779B97F4A7C15 }

// hashShift drops the low bits of a hash, which an aligned address leaves zero.
const hashShift = 28

// probe returns the slot that holds key, or else the free one that would.
//
//go:norace
func probe[T any](table []slot[T], key uint64) (s *slot[T], found bool) {
	for i := Hash(key) >> hashShift; ; i++ {
		s = &table[i&uint64(len(table)-1)]
		if held := s.key.Load(); held == key || held == 0 {
			return s, held != 0
		}
	}
}

// Get returns the value for key, or nil.
//
//go:norace
func (m *Map[T]) Get(key uint64) *T {
	table := m.table.Load()
	if table == nil {
		return nil
	}
	for slots, i := *table, Hash(key)>>hashShift; ; i++ { // probe, which is too large to be inlined here
		s := &slots[i&uint64(len(slots)-1)]
		if held := s.key.Load(); held == key {
			return s.value.Load()
		} else if held == 0 {
			return nil
		}
	}
}

// Len returns the number of keys.
//
//go:norace
func (m *Map[T]) Len() int { return m.count }

// Full reports whether adding a key would rebuild the map.
//
//go:norace
func (m *Map[T]) Full() bool {
	table := m.table.Load()
	return table == nil || 3*(m.count+1) > 2*len(*table)
}

// Put sets the value for key. A key whose value is nil goes at the next rebuild.
//
//go:norace
func (m *Map[T]) Put(key uint64, value *T) {
	if m.Full() {
		m.Keep(nil)
	}
	s, found := probe(*m.table.Load(), key)
	s.value.Store(value)
	if !found {
		s.key.Publish(key)
		m.count++
	}
}

// Keep rebuilds the map, with room to grow, from the values that wanted accepts (all, if it is nil).
//
//go:norace
func (m *Map[T]) Keep(wanted func(*T) bool) {
	var old []slot[T]
	if table := m.table.Load(); table != nil {
		old = *table
	}
	m.count = 0
	for i := range old {
		if value := old[i].value.Load(); value != nil && (wanted == nil || wanted(value)) {
			m.count++
		} else if value != nil {
			old[i].value.Store(nil)
		}
	}
	size := 8
	for size < 2*(m.count+1) {
		size *= 2
	}
	table := make([]slot[T], size)
	for i := range old {
		if value := old[i].value.Load(); value != nil {
			key := old[i].key.Load()
			s, _ := probe(table, key)
			s.value.Store(value)
			s.key.Publish(key)
		}
	}
	m.table.Store(&table)
}

// A Cache is a [Map] that any goroutine may add to, and in which a key keeps its first value. The zero Cache is empty.
type Cache[T any] struct {
	values Map[T]
	mutex  race.Mutex
}

// Get returns the value for key, or nil. It takes no lock.
//
//go:norace
func (c *Cache[T]) Get(key uint64) *T { return c.values.Get(key) }

// Add gives key a value unless it has one, and returns the one that it then has.
//
//go:norace
func (c *Cache[T]) Add(key uint64, value *T) *T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if first := c.values.Get(key); first != nil {
		return first
	}
	c.values.Put(key, value)
	return value
}
