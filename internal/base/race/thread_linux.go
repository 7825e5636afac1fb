package race

import (
	"syscall"
	_ "unsafe" // for go:linkname
)

var yields yieldPolicy

//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:norace
func yieldThread() {
	began := uint64(nanotime())
	if !yields.mayYield(began) {
		procyield(30)
		return
	}
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
	yields.yielded(began, uint64(nanotime()))
}

func sleepThread() { _ = syscall.Nanosleep(&syscall.Timespec{Nsec: 20_000}, nil) }
