package rt

import (
	"runtime"
	"weak"

	"github.com/ddgen/ddgen/internal/runtime/ops/collector"
)

func (p runtimePackage) SetFinalizer(object, finalizer any) {
	runtime.SetFinalizer(object, collector.Finalizer(p.site, finalizer))
}

// AddCleanup is [runtime.AddCleanup].
func AddCleanup[T, S any](s Site, object *T, cleanup func(S), argument S) runtime.Cleanup {
	runtime.AddCleanup(object, cleanup, argument).Stop() // Go refuses a function that keeps the object alive, and cannot see through a wrapper
	return runtime.AddCleanup(object, collector.Cleanup(s, cleanup), argument)
}

// WeakMake is [weak.Make].
func WeakMake[T any](s Site, target *T) weak.Pointer[T] { return collector.Make(s, target) }

// Weak stands in for p as the receiver of Value.
func Weak[T any](s Site, p weak.Pointer[T]) weakPointer[T] { return weakPointer[T]{s, p} }

type weakPointer[T any] struct {
	site Site
	real weak.Pointer[T]
}

func (p weakPointer[T]) Value() *T { return collector.Value(p.site, p.real) }
