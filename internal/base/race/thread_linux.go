package race

import (
	"syscall"

	"github.com/ddgen/ddgen/internal/base/monotonic"
)

var yields yieldPolicy

//go:norace
func yieldThread() {
	began := uint64(monotonic.Now())
	if !yields.mayYield(began) {
		procyield(30)
		return
	}
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
	yields.yielded(began, uint64(monotonic.Now()))
}

func sleepThread() { _ = syscall.Nanosleep(&syscall.Timespec{Nsec: 20_000}, nil) }
