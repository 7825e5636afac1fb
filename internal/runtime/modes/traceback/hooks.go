// Package traceback gives the program the stack dumps and goroutine profiles that it would have without ddgen.
//
// The tool links programs with a patched package runtime (internal/build/patch), which passes them through
// here. ddgen's frames and goroutines are taken out, and a goroutine that waits inside ddgen gets the state and the
// frames of the operation that it waits in. ddgen's own calls of runtime.Stack are left raw.
// In a program that plain go builds, nothing calls the hooks, and only rewritten code calls [Stack].
//
// A crash report is translated on the system stack of a dying thread. So whatever [translate] reaches must not
// allocate, store a pointer outside its own frame, or call code that the race detector instruments. That is why
// it is all //go:norace, and uses neither package strings nor the parser of package stacks.
package traceback

import (
	"runtime"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
)

// hooks is the patch's variable ddgenHooks: the linker makes the two one symbol, and does not check that their layouts agree.
// It is written only during initialisation. Without the patch nothing reads it but Install.
//
//go:linkname hooks ddgen.tracebackHooks
var hooks struct {
	wantsRaw  func(file string) bool
	stack     func(buffer []byte, all bool) int
	profile   func(stack []uintptr) []uintptr
	translate func(out []byte, raw string) int
	rename    func(function, file string, line int) string
}

// findFunction returns the entry of the function with a name, or 0. Only the patch sets it.
// A search through runtime.FuncForPC, as package probe has, needs no patch but allocates, which a crash report must not.
//
//go:linkname findFunction ddgen.findFunction
var findFunction func(name string) uintptr

// Install must be called before the program starts a goroutine.
// If the program links a second copy of ddgen's runtime, which would need raw dumps too, it takes the hooks out again.
func Install() {
	if hooks.wantsRaw != nil {
		hooks.stack, hooks.profile, hooks.translate, hooks.rename = nil, nil, nil, nil
		return
	}
	keepNativeFunctionsLinked()
	hooks.wantsRaw, hooks.stack, hooks.profile, hooks.translate, hooks.rename = isOwnFile, Stack, profile, translate, rename
}

// spare saves most calls of runtime.Stack an allocation, which they do not make natively.
// Its buffer belongs to the goroutine that has changed taken from 0 to 1.
var spare struct {
	taken  race.Uint64
	buffer [64 << 10]byte
}

// Stack is runtime.Stack for the program.
//
//go:norace
func Stack(out []byte, all bool) int {
	var raw []byte
	if spare.taken.CompareAndSwap(0, 1) {
		defer spare.taken.Store(0)
		raw = spare.buffer[:]
	}
	const usualSize = 2 << 10 // of one goroutine's stack
	size := 4 * usualSize
	if all {
		size += usualSize * runtime.NumGoroutine()
	}
	for ; ; size = 4 * len(raw) {
		if len(raw) < size {
			raw = make([]byte, size)
		}
		n := runtime.Stack(raw, all)
		if n < len(raw) {
			return translateAll(out, unsafe.String(&raw[0], n)) // the string is gone before raw is written again
		}
	}
}

// Native translates a dump that ddgen has taken, for a user to read.
func Native(raw string) string {
	for size := 2*len(raw) + 1; ; size *= 2 { // the frames that are put in may be longer than those taken out
		out := make([]byte, size)
		if n := translateAll(out, raw); n < size {
			return string(out[:n])
		}
	}
}
