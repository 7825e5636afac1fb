package rt

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// Go logs the start of a goroutine, and returns what the go statement must call in place of f.
func Go(s Site, f func()) func() {
	if f == nil {
		return nil
	}
	gate.Current(s).PaceSpawning()
	child := gate.Spawn(s)
	return func() {
		goroutine.GrowStack()
		child.Run(f)
	}
}

// CheckFunc ends the program as a go statement does if f is nil. F must be a function type: all are one pointer.
func CheckFunc[F any](f F) {
	if unset := *(*func())(unsafe.Pointer(&f)); unset == nil {
		go unset()
	}
}
