// Package monotonic reads the clock by which Go runs its timers.
package monotonic

import _ "unsafe" // for go:linkname

// Now returns the system's monotonic time in nanoseconds. The processes of a machine share it, and unlike
// [time.Now] it is real inside a testing/synctest bubble too. Go has promised to keep the name and signature.
//
//go:linkname Now runtime.nanotime
func Now() int64
