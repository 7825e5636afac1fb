package rt

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
	"github.com/ddgen/ddgen/logging/trace"
)

func load[T any](s Site, p unsafe.Pointer, operation func() T) T {
	return syncs.AccessAtomic(s, p, trace.Load, func(*trace.Record) (T, bool) { return operation(), false })
}

func store(s Site, p unsafe.Pointer, operation func()) {
	syncs.AccessAtomic(s, p, trace.Store, func(*trace.Record) (struct{}, bool) { operation(); return struct{}{}, true })
}

func update[T any](s Site, p unsafe.Pointer, operation func() T) T {
	return syncs.AccessAtomic(s, p, trace.Store, func(*trace.Record) (T, bool) { return operation(), true })
}

func compareAndSwap(s Site, p unsafe.Pointer, operation func() bool) bool {
	return syncs.AccessAtomic(s, p, trace.Store, func(*trace.Record) (bool, bool) { swapped := operation(); return swapped, swapped })
}

// AtomicLoad stands in for one of sync/atomic's Load functions, which it is given.
func AtomicLoad[T any](s Site, real func(*T) T) func(*T) T {
	return func(p *T) T { return load(s, unsafe.Pointer(p), func() T { return real(p) }) }
}

// AtomicStore stands in for one of sync/atomic's Store functions, which it is given.
func AtomicStore[T any](s Site, real func(*T, T)) func(*T, T) {
	return func(p *T, value T) { store(s, unsafe.Pointer(p), func() { real(p, value) }) }
}

// AtomicUpdate stands in for one of sync/atomic's Add, And, Or or Swap functions, which it is given.
func AtomicUpdate[T any](s Site, real func(*T, T) T) func(*T, T) T {
	return func(p *T, operand T) T { return update(s, unsafe.Pointer(p), func() T { return real(p, operand) }) }
}

// AtomicCompareAndSwap stands in for one of sync/atomic's CompareAndSwap functions, which it is given.
func AtomicCompareAndSwap[T any](s Site, real func(*T, T, T) bool) func(*T, T, T) bool {
	return func(p *T, old, new T) bool {
		return compareAndSwap(s, unsafe.Pointer(p), func() bool { return real(p, old, new) })
	}
}

type variable[T any] struct {
	site    Site
	address unsafe.Pointer
	real    atomicOf[T]
}

type atomicOf[T any] interface {
	Load() T
	Store(T)
	Swap(T) T
	CompareAndSwap(old, new T) bool
}

func (v variable[T]) Load() T       { return load(v.site, v.address, func() T { return v.real.Load() }) }
func (v variable[T]) Store(value T) { store(v.site, v.address, func() { v.real.Store(value) }) }
func (v variable[T]) Swap(new T) T {
	return update(v.site, v.address, func() T { return v.real.Swap(new) })
}

func (v variable[T]) CompareAndSwap(old, new T) bool {
	return compareAndSwap(v.site, v.address, func() bool { return v.real.CompareAndSwap(old, new) })
}

type integer[T any] struct {
	variable[T]
	arithmetic interface {
		Add(T) T
		And(T) T
		Or(T) T
	}
}

func (i integer[T]) Add(delta T) T {
	return update(i.site, i.address, func() T { return i.arithmetic.Add(delta) })
}

func (i integer[T]) And(mask T) T {
	return update(i.site, i.address, func() T { return i.arithmetic.And(mask) })
}

func (i integer[T]) Or(mask T) T {
	return update(i.site, i.address, func() T { return i.arithmetic.Or(mask) })
}

// AtomicInt32 stands in for x as the receiver of its methods.
func AtomicInt32(s Site, x *atomic.Int32) integer[int32] {
	return integer[int32]{variable[int32]{s, unsafe.Pointer(x), x}, x}
}

// AtomicInt64 stands in for x as the receiver of its methods.
func AtomicInt64(s Site, x *atomic.Int64) integer[int64] {
	return integer[int64]{variable[int64]{s, unsafe.Pointer(x), x}, x}
}

// AtomicUint32 stands in for x as the receiver of its methods.
func AtomicUint32(s Site, x *atomic.Uint32) integer[uint32] {
	return integer[uint32]{variable[uint32]{s, unsafe.Pointer(x), x}, x}
}

// AtomicUint64 stands in for x as the receiver of its methods.
func AtomicUint64(s Site, x *atomic.Uint64) integer[uint64] {
	return integer[uint64]{variable[uint64]{s, unsafe.Pointer(x), x}, x}
}

// AtomicUintptr stands in for x as the receiver of its methods.
func AtomicUintptr(s Site, x *atomic.Uintptr) integer[uintptr] {
	return integer[uintptr]{variable[uintptr]{s, unsafe.Pointer(x), x}, x}
}

// AtomicBool stands in for x as the receiver of its methods.
func AtomicBool(s Site, x *atomic.Bool) variable[bool] {
	return variable[bool]{s, unsafe.Pointer(x), x}
}

// AtomicPointer stands in for x as the receiver of its methods.
func AtomicPointer[T any](s Site, x *atomic.Pointer[T]) variable[*T] {
	return variable[*T]{s, unsafe.Pointer(x), x}
}

// AtomicValue stands in for x as the receiver of its methods.
func AtomicValue(s Site, x *atomic.Value) variable[any] {
	return variable[any]{s, unsafe.Pointer(x), x}
}
