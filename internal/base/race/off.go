//go:build !race

package race

import "unsafe"

// Enabled reports whether the program was built with -race.
const Enabled = false

// Without the detector, all of these do nothing.

type Edge struct{}

func Disable()            {}
func Enable()             {}
func Errors() int         { return 0 }
func Read(unsafe.Pointer) {}
func Release() *Edge      { return nil }
func (*Edge) Acquire()    {}
