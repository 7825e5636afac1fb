package rt

import "github.com/ddgen/ddgen/internal/runtime/promotion"

type (
	indirectMap[K, V any] indirect
	indirectKeys[K any]   indirect
)

type hasMapLoad[K, V any] interface{ Load(key K) (V, bool) }

// ViaMapLoad stands in for x as the receiver of Load, which may be a sync.Map's.
func ViaMapLoad[K, V any](s Site, x hasMapLoad[K, V]) hasMapLoad[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.Load)
}

func (i indirectMap[K, V]) Load(key K) (V, bool) {
	return resolve[hasMapLoad[K, V]](indirect(i), promotion.Load).Load(key)
}

type hasMapStore[K, V any] interface{ Store(key K, value V) }

// ViaMapStore stands in for x as the receiver of Store, which may be a sync.Map's.
func ViaMapStore[K, V any](s Site, x hasMapStore[K, V]) hasMapStore[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.Store)
}

func (i indirectMap[K, V]) Store(key K, value V) {
	resolve[hasMapStore[K, V]](indirect(i), promotion.Store).Store(key, value)
}

type hasMapSwap[K, V any] interface {
	Swap(key K, value V) (V, bool)
}

// ViaMapSwap stands in for x as the receiver of Swap, which may be a sync.Map's.
func ViaMapSwap[K, V any](s Site, x hasMapSwap[K, V]) hasMapSwap[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.Swap)
}

func (i indirectMap[K, V]) Swap(key K, value V) (V, bool) {
	return resolve[hasMapSwap[K, V]](indirect(i), promotion.Swap).Swap(key, value)
}

type hasMapLoadOrStore[K, V any] interface {
	LoadOrStore(key K, value V) (V, bool)
}

// ViaMapLoadOrStore stands in for x as the receiver of LoadOrStore, which may be a sync.Map's.
func ViaMapLoadOrStore[K, V any](s Site, x hasMapLoadOrStore[K, V]) hasMapLoadOrStore[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.LoadOrStore)
}

func (i indirectMap[K, V]) LoadOrStore(key K, value V) (V, bool) {
	return resolve[hasMapLoadOrStore[K, V]](indirect(i), promotion.LoadOrStore).LoadOrStore(key, value)
}

type hasMapLoadAndDelete[K, V any] interface{ LoadAndDelete(key K) (V, bool) }

// ViaMapLoadAndDelete stands in for x as the receiver of LoadAndDelete, which may be a sync.Map's.
func ViaMapLoadAndDelete[K, V any](s Site, x hasMapLoadAndDelete[K, V]) hasMapLoadAndDelete[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.LoadAndDelete)
}

func (i indirectMap[K, V]) LoadAndDelete(key K) (V, bool) {
	return resolve[hasMapLoadAndDelete[K, V]](indirect(i), promotion.LoadAndDelete).LoadAndDelete(key)
}

type hasMapCompareAndSwap[K, V any] interface{ CompareAndSwap(key K, old, new V) bool }

// ViaMapCompareAndSwap stands in for x as the receiver of CompareAndSwap, which may be a sync.Map's.
func ViaMapCompareAndSwap[K, V any](s Site, x hasMapCompareAndSwap[K, V]) hasMapCompareAndSwap[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.CompareAndSwap)
}

func (i indirectMap[K, V]) CompareAndSwap(key K, old, new V) bool {
	return resolve[hasMapCompareAndSwap[K, V]](indirect(i), promotion.CompareAndSwap).CompareAndSwap(key, old, new)
}

type hasMapCompareAndDelete[K, V any] interface{ CompareAndDelete(key K, old V) bool }

// ViaMapCompareAndDelete stands in for x as the receiver of CompareAndDelete, which may be a sync.Map's.
func ViaMapCompareAndDelete[K, V any](s Site, x hasMapCompareAndDelete[K, V]) hasMapCompareAndDelete[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.CompareAndDelete)
}

func (i indirectMap[K, V]) CompareAndDelete(key K, old V) bool {
	return resolve[hasMapCompareAndDelete[K, V]](indirect(i), promotion.CompareAndDelete).CompareAndDelete(key, old)
}

type hasMapDelete[K any] interface{ Delete(key K) }

// ViaMapDelete stands in for x as the receiver of Delete, which may be a sync.Map's.
func ViaMapDelete[K any](s Site, x hasMapDelete[K]) hasMapDelete[K] {
	return via[indirectKeys[K]](s, x, promotion.Delete)
}

func (i indirectKeys[K]) Delete(key K) {
	resolve[hasMapDelete[K]](indirect(i), promotion.Delete).Delete(key)
}

type hasMapClear interface{ Clear() }

// ViaMapClear stands in for x as the receiver of Clear, which may be a sync.Map's.
func ViaMapClear(s Site, x hasMapClear) hasMapClear { return via[indirect](s, x, promotion.Clear) }

func (i indirect) Clear() { resolve[hasMapClear](i, promotion.Clear).Clear() }

type hasMapRange[K, V any] interface{ Range(visit func(K, V) bool) }

// ViaMapRange stands in for x as the receiver of Range, which may be a sync.Map's.
func ViaMapRange[K, V any](s Site, x hasMapRange[K, V]) hasMapRange[K, V] {
	return via[indirectMap[K, V]](s, x, promotion.Range)
}

func (i indirectMap[K, V]) Range(visit func(K, V) bool) {
	resolve[hasMapRange[K, V]](indirect(i), promotion.Range).Range(visit)
}
