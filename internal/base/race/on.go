//go:build race

package race

import (
	"runtime"
	"unsafe"
)

// Enabled reports whether the program was built with -race.
const Enabled = true

// Disable makes the detector ignore this goroutine's synchronisation until the matching Enable.
func Disable() { runtime.RaceDisable() }

// Enable ends a Disable.
func Enable() { runtime.RaceEnable() }

// Errors returns how many races the detector has reported. With any, it turns an exit status of 0 into its own.
func Errors() int { return runtime.RaceErrors() }

// Read tells the detector that this goroutine reads at address.
func Read(address unsafe.Pointer) { runtime.RaceRead(address) }

// Release returns the start of an edge at this goroutine's present.
//
//go:norace
func Release() *Edge {
	edge := new(Edge)
	runtime.RaceRelease(unsafe.Pointer(edge))
	return edge
}

// Acquire makes the start of the edge, if there is one, happen before this goroutine's future.
//
//go:norace
func (e *Edge) Acquire() {
	if e != nil {
		runtime.RaceAcquire(unsafe.Pointer(e))
	}
}

// An Edge restates a happens-before relation of the program's own.
// It holds a pointer so that the allocator gives each its own block.
type Edge struct{ _ *byte }
