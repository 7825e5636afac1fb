package control

import "syscall"

// hasChild reports whether the process has a child that it has not waited for. It leaves the child to be waited for.
func hasChild() bool {
	const anyChild = 0
	_, _, errno := syscall.RawSyscall6(syscall.SYS_WAITID, anyChild, 0, 0, syscall.WEXITED|syscall.WNOHANG|syscall.WNOWAIT, 0, 0)
	return errno == 0
}
