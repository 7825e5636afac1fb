// Package race keeps the runtime invisible to the race detector.
//
// The detector must see neither the runtime's synchronisation, which would hide
// the program's races, nor its memory accesses, which would then look like
// races themselves. So the runtime synchronises only through this package, and
// marks every function that touches shared state //go:norace. That mark does
// not reach into closures, maps, append or copy, so those never touch shared state.
package race

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A Uint64 is an atomic number that orders nothing in the detector's eyes.
type Uint64 struct{ value atomic.Uint64 }

//go:norace
func (u *Uint64) Load() uint64 {
	Disable()
	value := u.value.Load()
	Enable()
	return value
}

//go:norace
func (u *Uint64) Store(value uint64) {
	Disable()
	u.value.Store(value)
	Enable()
}

// Publish is a release store: whoever loads the value also sees every write that came before it. Unlike
// Store, it does not keep the caller's later loads behind it, so it must not be used where two goroutines
// each write one word and then read the other's.
//
// On amd64 every store is a release, and a plain one saves the locked instruction. That also relies on
// the compiler, which keeps stores to memory in their order, and on atomic.Uint64 being just its aligned word.
//
//go:norace
func (u *Uint64) Publish(value uint64) {
	if runtime.GOARCH == "amd64" {
		*(*uint64)(unsafe.Pointer(&u.value)) = value
	} else {
		u.Store(value)
	}
}

//go:norace
func (u *Uint64) Add(delta int64) uint64 {
	Disable()
	value := u.value.Add(uint64(delta))
	Enable()
	return value
}

//go:norace
func (u *Uint64) CompareAndSwap(old, new uint64) bool {
	Disable()
	swapped := u.value.CompareAndSwap(old, new)
	Enable()
	return swapped
}

// A Pointer is an atomic pointer that orders nothing in the detector's eyes.
type Pointer[T any] struct{ value atomic.Pointer[T] }

//go:norace
func (p *Pointer[T]) Load() *T {
	Disable()
	value := p.value.Load()
	Enable()
	return value
}

//go:norace
func (p *Pointer[T]) Store(value *T) {
	Disable()
	p.value.Store(value)
	Enable()
}

// Copy is copy for shared slices. to must be at least as long as from.
//
//go:norace
func Copy[T any](to, from []T) {
	if !Enabled {
		copy(to, from)
		return
	}
	for i := range from { //nolint:staticcheck // the detector would see copy
		to[i] = from[i]
	}
}

// Append is append for shared slices.
//
//go:norace
func Append[T any](list []T, element T) []T {
	if len(list) == cap(list) {
		grown := make([]T, len(list), max(4, 2*len(list)))
		Copy(grown, list)
		list = grown
	}
	list = list[:len(list)+1]
	list[len(list)-1] = element
	return list
}

// Extend returns a shared slice with zero elements appended, as many as it takes to have that index.
//
//go:norace
func Extend[T any](list []T, index uint64) []T {
	var zero T
	for uint64(len(list)) <= index {
		list = Append(list, zero)
	}
	return list
}

// AddCleanup is [runtime.AddCleanup], which would otherwise order the cleanup after its caller.
//
//go:norace
func AddCleanup[T, S any](p *T, cleanup func(S), argument S) {
	Disable()
	runtime.AddCleanup(p, cleanup, argument)
	Enable()
}
