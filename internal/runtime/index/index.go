// Package index has the runtime's shared containers. Unlike Go's maps and
// append, they are invisible to the race detector.
package index

import "github.com/ddgen/ddgen/internal/runtime/race"

// A Map finds values by non-zero keys. Get takes no lock, and may miss what is
// being added; callers of every other method must exclude each other.
// The zero Map is empty.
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

// probe returns the slot that holds key, or else the free one that would.
//
//go:norace
func probe[T any](table []slot[T], key uint64) (s *slot[T], found bool) {
	for i := Hash(key) >> 24; ; i++ {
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
	if table := m.table.Load(); table != nil {
		if s, found := probe(*table, key); found {
			return s.value.Load()
		}
	}
	return nil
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
	if s.value.Store(value); !found {
		s.key.Store(key)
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
			s.key.Store(key)
		}
	}
	m.table.Store(&table)
}
