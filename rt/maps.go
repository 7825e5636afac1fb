package rt

import (
	"iter"
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/keys"
	"github.com/ddgen/ddgen/internal/runtime/syncs"
	"github.com/ddgen/ddgen/logging/trace"
)

// RangeMap is a range over m. Each Next that returns true has set Key and Value.
func RangeMap[M ~map[K]V, K comparable, V any](s Site, m M) keys.Iterator[K, V] {
	return keys.Iterator[K, V]{Site: s, Map: m, WithValues: true}
}

// RangeKeys is RangeMap for a loop that does not use the values.
func RangeKeys[M ~map[K]V, K comparable, V any](s Site, m M) keys.Iterator[K, V] {
	return keys.Iterator[K, V]{Site: s, Map: m}
}

// Key takes and returns a key that may hold pointers or channels and is about to be inserted in a map.
func Key[K any](s Site, key K) K {
	keys.Insert(s, key)
	return key
}

// MapAll is [maps.All].
func MapAll[M ~map[K]V, K comparable, V any](s Site, m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for it := RangeMap(s, m); it.Next() && yield(it.Key, it.Value); {
		}
	}
}

// MapKeys is [maps.Keys].
func MapKeys[M ~map[K]V, K comparable, V any](s Site, m M) iter.Seq[K] {
	return func(yield func(K) bool) {
		for it := RangeKeys(s, m); it.Next() && yield(it.Key); {
		}
	}
}

// MapValues is [maps.Values].
func MapValues[M ~map[K]V, K comparable, V any](s Site, m M) iter.Seq[V] {
	return func(yield func(V) bool) {
		for it := RangeMap(s, m); it.Next() && yield(it.Value); {
		}
	}
}

// SyncMap stands in for m as the receiver of its methods.
func SyncMap(s Site, m *sync.Map) syncMap { return syncMap{s, m} }

type syncMap struct {
	site Site
	real *sync.Map
}

// access does operation, which reports whether it found its key and whether it changed the map.
func (m syncMap) access(kind trace.Kind, operation func() (found, wrote bool)) {
	var a syncs.Access
	a.Map(m.site, unsafe.Pointer(m.real), kind)
	defer a.End()
	if found, wrote := operation(); found {
		a.Done(wrote, 1)
	} else {
		a.Done(wrote, 0)
	}
}

func (m syncMap) Load(key any) (value any, ok bool) {
	m.access(trace.Load, func() (bool, bool) { value, ok = m.real.Load(key); return ok, false })
	return value, ok
}

func (m syncMap) Store(key, value any) { m.Swap(key, value) }
func (m syncMap) Delete(key any)       { m.LoadAndDelete(key) }

func (m syncMap) Clear() {
	m.access(trace.Store, func() (bool, bool) { m.real.Clear(); return false, true })
}

func (m syncMap) Swap(key, value any) (previous any, loaded bool) {
	keys.Insert(m.site, key)
	m.access(trace.Store, func() (bool, bool) { previous, loaded = m.real.Swap(key, value); return loaded, true })
	return previous, loaded
}

func (m syncMap) LoadOrStore(key, value any) (actual any, loaded bool) {
	keys.Insert(m.site, key)
	m.access(trace.Store, func() (bool, bool) { actual, loaded = m.real.LoadOrStore(key, value); return loaded, !loaded })
	return actual, loaded
}

func (m syncMap) LoadAndDelete(key any) (value any, loaded bool) {
	m.access(trace.Store, func() (bool, bool) { value, loaded = m.real.LoadAndDelete(key); return loaded, loaded })
	return value, loaded
}

func (m syncMap) CompareAndSwap(key, old, new any) (swapped bool) {
	m.access(trace.Store, func() (bool, bool) { swapped = m.real.CompareAndSwap(key, old, new); return swapped, swapped })
	return swapped
}

func (m syncMap) CompareAndDelete(key, old any) (deleted bool) {
	m.access(trace.Store, func() (bool, bool) { deleted = m.real.CompareAndDelete(key, old); return deleted, deleted })
	return deleted
}

// Range visits the entries as they were when it began, which [sync.Map.Range] allows.
func (m syncMap) Range(visit func(key, value any) bool) {
	var entries []keys.Entry[any, any]
	m.access(trace.Load, func() (bool, bool) {
		for key, value := range m.real.Range {
			entries = append(entries, keys.Entry[any, any]{Key: key, Value: value})
		}
		return len(entries) > 0, false
	})
	keys.Ordered(m.site, entries, visit)
}
