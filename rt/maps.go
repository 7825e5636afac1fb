package rt

import (
	"iter"
	"sync"

	"github.com/ddgen/ddgen/internal/runtime/ops/maporder"
	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
	"github.com/ddgen/ddgen/logging/trace"
)

// RangeMap is a range over m. Each Next that returns true has set Key and Value, for Take to return.
func RangeMap[M ~map[K]V, K comparable, V any](s Site, m M) maporder.Iterator[K, V] {
	return maporder.Iterator[K, V]{Site: s, Map: m, WithValues: true}
}

// RangeKeys is RangeMap for a loop that does not use the values.
func RangeKeys[M ~map[K]V, K comparable, V any](s Site, m M) maporder.Iterator[K, V] {
	return maporder.Iterator[K, V]{Site: s, Map: m}
}

// Key takes and returns a key that may hold pointers or channels and is about to be inserted in a map.
func Key[K any](s Site, key K) K {
	maporder.Insert(s, key)
	return key
}

// MapAll is [maps.All].
func MapAll[M ~map[K]V, K comparable, V any](s Site, m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for it := RangeMap(s, m); it.Next() && yield(it.Take()); {
		}
	}
}

// MapKeys is [maps.Keys].
func MapKeys[M ~map[K]V, K comparable, V any](s Site, m M) iter.Seq[K] {
	return func(yield func(K) bool) {
		for it := RangeKeys(s, m); it.Next(); {
			if key, _ := it.Take(); !yield(key) {
				return
			}
		}
	}
}

// MapValues is [maps.Values].
func MapValues[M ~map[K]V, K comparable, V any](s Site, m M) iter.Seq[V] {
	return func(yield func(V) bool) {
		for it := RangeMap(s, m); it.Next(); {
			if _, value := it.Take(); !yield(value) {
				return
			}
		}
	}
}

// MapInsert is [maps.Insert].
func MapInsert[M ~map[K]V, K comparable, V any](s Site, m M, entries iter.Seq2[K, V]) {
	for key, value := range entries {
		m[Key(s, key)] = value
	}
}

// MapCollect is [maps.Collect].
func MapCollect[K comparable, V any](s Site, entries iter.Seq2[K, V]) map[K]V {
	m := make(map[K]V)
	MapInsert(s, m, entries)
	return m
}

// MapDeleteFunc is [maps.DeleteFunc].
func MapDeleteFunc[M ~map[K]V, K comparable, V any](s Site, m M, unwanted func(K, V) bool) {
	for it := RangeMap(s, m); it.Next(); {
		if unwanted(it.Key, it.Value) {
			delete(m, it.Key)
		}
	}
}

// MapEqualFunc is [maps.EqualFunc].
func MapEqualFunc[M1 ~map[K]V1, M2 ~map[K]V2, K comparable, V1, V2 any](s Site, m1 M1, m2 M2, equal func(V1, V2) bool) bool {
	if len(m1) != len(m2) {
		return false
	}
	for it := RangeMap(s, m1); it.Next(); {
		if other, ok := m2[it.Key]; !ok || !equal(it.Value, other) {
			return false
		}
	}
	return true
}

// SyncMap stands in for m as the receiver of its methods.
func SyncMap(s Site, m *sync.Map) syncMap { return syncMap{s, m} }

type syncMap struct {
	site Site
	real *sync.Map
}

func (m syncMap) Load(key any) (value any, ok bool) {
	syncs.AccessMap(m.site, m.real, trace.Load, func(*trace.Record) (bool, bool) { value, ok = m.real.Load(key); return ok, false })
	return value, ok
}

func (m syncMap) Store(key, value any) { m.Swap(key, value) }
func (m syncMap) Delete(key any)       { m.LoadAndDelete(key) }

func (m syncMap) Clear() {
	syncs.AccessMap(m.site, m.real, trace.Store, func(*trace.Record) (bool, bool) { m.real.Clear(); return false, true })
}

func (m syncMap) Swap(key, value any) (previous any, loaded bool) {
	maporder.Insert(m.site, key)
	syncs.AccessMap(m.site, m.real, trace.Store, func(*trace.Record) (bool, bool) {
		previous, loaded = m.real.Swap(key, value)
		if !loaded {
			maporder.Stored(m.real, key)
		}
		return loaded, true
	})
	return previous, loaded
}

func (m syncMap) LoadOrStore(key, value any) (actual any, loaded bool) {
	maporder.Insert(m.site, key)
	syncs.AccessMap(m.site, m.real, trace.Store, func(*trace.Record) (bool, bool) {
		actual, loaded = m.real.LoadOrStore(key, value)
		if !loaded {
			maporder.Stored(m.real, key)
		}
		return loaded, !loaded
	})
	return actual, loaded
}

func (m syncMap) LoadAndDelete(key any) (value any, loaded bool) {
	syncs.AccessMap(m.site, m.real, trace.Store, func(*trace.Record) (bool, bool) { value, loaded = m.real.LoadAndDelete(key); return loaded, loaded })
	return value, loaded
}

func (m syncMap) CompareAndSwap(key, old, new any) bool {
	return syncs.AccessMap(m.site, m.real, trace.Store, func(*trace.Record) (bool, bool) {
		swapped := m.real.CompareAndSwap(key, old, new)
		return swapped, swapped
	})
}

func (m syncMap) CompareAndDelete(key, old any) bool {
	return syncs.AccessMap(m.site, m.real, trace.Store, func(*trace.Record) (bool, bool) {
		deleted := m.real.CompareAndDelete(key, old)
		return deleted, deleted
	})
}

func (m syncMap) Range(visit func(key, value any) bool) { maporder.RangeSync(m.site, m.real, visit) }
