package rt

import (
	"reflect"

	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

type indirectAtomic[T any] indirect

// resolveAtomic is [resolve] for a variable that holds a T. Only here is the type argument of an atomic.Pointer known.
func resolveAtomic[T, I any](i indirect, method *promotion.Method) I {
	receiver := method.Receiver(i.value)
	if real, ok := receiver.(atomicOf[T]); ok && reflect.TypeFor[T]().Kind() == reflect.Pointer {
		return any(variable[T]{i.site, reflect.ValueOf(receiver).UnsafePointer(), real}).(I)
	}
	return resolve[I](i, method)
}

type hasLoad[T any] interface{ Load() T }

// ViaLoad stands in for x as the receiver of Load, which may be an atomic variable's.
func ViaLoad[T any](s Site, x hasLoad[T]) hasLoad[T] {
	return via[indirectAtomic[T]](s, x, promotion.Load)
}

func (i indirectAtomic[T]) Load() T {
	return resolveAtomic[T, hasLoad[T]](indirect(i), promotion.Load).Load()
}

type hasStore[T any] interface{ Store(value T) }

// ViaStore stands in for x as the receiver of Store, which may be an atomic variable's.
func ViaStore[T any](s Site, x hasStore[T]) hasStore[T] {
	return via[indirectAtomic[T]](s, x, promotion.Store)
}

func (i indirectAtomic[T]) Store(value T) {
	resolveAtomic[T, hasStore[T]](indirect(i), promotion.Store).Store(value)
}

type hasSwap[T any] interface{ Swap(new T) T }

// ViaSwap stands in for x as the receiver of Swap, which may be an atomic variable's.
func ViaSwap[T any](s Site, x hasSwap[T]) hasSwap[T] {
	return via[indirectAtomic[T]](s, x, promotion.Swap)
}

func (i indirectAtomic[T]) Swap(new T) T {
	return resolveAtomic[T, hasSwap[T]](indirect(i), promotion.Swap).Swap(new)
}

type hasCompareAndSwap[T any] interface{ CompareAndSwap(old, new T) bool }

// ViaCompareAndSwap stands in for x as the receiver of CompareAndSwap, which may be an atomic variable's.
func ViaCompareAndSwap[T any](s Site, x hasCompareAndSwap[T]) hasCompareAndSwap[T] {
	return via[indirectAtomic[T]](s, x, promotion.CompareAndSwap)
}

func (i indirectAtomic[T]) CompareAndSwap(old, new T) bool {
	return resolveAtomic[T, hasCompareAndSwap[T]](indirect(i), promotion.CompareAndSwap).CompareAndSwap(old, new)
}

type hasAdd[T any] interface{ Add(delta T) T }

// ViaAdd stands in for x as the receiver of Add, which may be an atomic variable's.
func ViaAdd[T any](s Site, x hasAdd[T]) hasAdd[T] { return via[indirectAtomic[T]](s, x, promotion.Add) }

func (i indirectAtomic[T]) Add(delta T) T {
	return resolveAtomic[T, hasAdd[T]](indirect(i), promotion.Add).Add(delta)
}

type hasAnd[T any] interface{ And(mask T) T }

// ViaAnd stands in for x as the receiver of And, which may be an atomic variable's.
func ViaAnd[T any](s Site, x hasAnd[T]) hasAnd[T] { return via[indirectAtomic[T]](s, x, promotion.And) }

func (i indirectAtomic[T]) And(mask T) T {
	return resolveAtomic[T, hasAnd[T]](indirect(i), promotion.And).And(mask)
}

type hasOr[T any] interface{ Or(mask T) T }

// ViaOr stands in for x as the receiver of Or, which may be an atomic variable's.
func ViaOr[T any](s Site, x hasOr[T]) hasOr[T] { return via[indirectAtomic[T]](s, x, promotion.Or) }

func (i indirectAtomic[T]) Or(mask T) T {
	return resolveAtomic[T, hasOr[T]](indirect(i), promotion.Or).Or(mask)
}
