package probe

import (
	"reflect"
	"runtime"
	"sort"
	"strings"
	"unsafe"
)

// functions yields the name and the address of each function of the program, from the last to the first.
func functions(yield func(name string, entry uintptr) bool) {
	known := reflect.ValueOf(runtime.Gosched).Pointer()
	length := sort.Search(1<<30, func(offset int) bool { return runtime.FuncForPC(known+uintptr(offset)) == nil })
	for f := runtime.FuncForPC(known + uintptr(length) - 1); f != nil; f = runtime.FuncForPC(f.Entry() - 1) {
		// At any other address than its entry, a function may go by the name of one that is inlined there.
		if !yield(runtime.FuncForPC(f.Entry()).Name(), f.Entry()) {
			return
		}
	}
}

// findNextTimer returns a function that tells when Go's earliest timer is due, or [math.MaxInt64] if there is none.
//
// That is runtime.timeSleepUntil, which the linker lets nobody name. A func value is a pointer to a word that holds
// the code's address, so one can be made for it. That is safe only while it takes no argument, returns an int64 and
// may be called on any goroutine, as is so in the versions named here. In others, a timer always seems to be due.
func findNextTimer() func() int64 {
	if version := runtime.Version(); strings.HasPrefix(version, "go1.26") || strings.HasPrefix(version, "go1.27") {
		for name, entry := range functions {
			if name == "runtime.timeSleepUntil" {
				code := &entry
				return *(*func() int64)(unsafe.Pointer(&code))
			}
		}
	}
	return func() int64 { return 0 }
}
