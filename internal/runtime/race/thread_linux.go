package race

import "syscall"

func yieldThread() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }

func sleepThread() { _ = syscall.Nanosleep(&syscall.Timespec{Nsec: 20_000}, nil) }
