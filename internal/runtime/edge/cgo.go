package edge

import (
	"strings"
	_ "unsafe" // for go:linkname
)

// calledC is what the patched package runtime calls before C code runs, with the return address of the Go function that calls that.
//
//go:linkname calledC ddgen.calledC
var calledC func(address uintptr)

// computingC has, each between commas, the packages whose C code only computes. The tool has the linker set it.
//
//go:linkname computingC ddgen.computingC
var computingC string

// harmlessCaller is the latest address from which C code was called that does no I/O, or is recorded with its caller.
var harmlessCaller uintptr

//go:norace
func noteCallOfC(address uintptr) {
	if address == harmlessCaller || !isActive() || current().depth > 0 {
		return
	}
	all := functionsAt(address)
	switch caller := all[len(all)-1].importPath; {
	case caller == "runtime", strings.HasPrefix(caller, "runtime/"), caller == "net" && recordsConnections.Load() != 0,
		strings.Contains(computingC, ","+caller+","):
		harmlessCaller = address
	case caller == "net":
		cannotRecord(identify(anyRequest), withoutConnections)
	default:
		cannotRecord(identify(anyRequest), "it called C code of package "+caller+", which may do I/O")
	}
}
