//go:build !linux

package race

// The standard library has no way to give up a thread's processor here.

func yieldThread() { procyield(60) }
func sleepThread() {}
