package scheduler

import (
	"runtime"
	"syscall"
	"unsafe"
)

// hasChild reports whether the process has a child that it has not waited for. It leaves the child to be waited for.
func (s *scheduler) hasChild() bool {
	const anyChild = 0
	_, _, errno := syscall.RawSyscall6(syscall.SYS_WAITID, anyChild, 0, 0, syscall.WEXITED|syscall.WNOHANG|syscall.WNOWAIT, 0, 0)
	return errno == 0
}

// takeSignals has the calling thread take any signal that is on its way to the process.
//
// Linux may give a signal that the program sends itself to another thread, which takes a while to wake.
// In virtual time the program could sleep for an hour and end meanwhile. A thread
// looks for pending signals whenever its mask changes, so this changes it and changes it back.
func takeSignals() {
	const block, setMask, size = 0, 2, 8
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// The pointers are converted in the calls' arguments, which keeps the variables in place.
	one, old := uint64(1)<<(syscall.SIGWINCH-1), uint64(0)
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, block, uintptr(unsafe.Pointer(&one)), uintptr(unsafe.Pointer(&old)), size, 0, 0)
	if errno == 0 {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setMask, uintptr(unsafe.Pointer(&old)), 0, size, 0, 0)
	}
}
