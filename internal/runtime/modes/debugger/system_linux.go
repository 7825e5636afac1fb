package debugger

import (
	"os"
	"syscall"
)

func replace(descriptor, with int) error { return syscall.Dup3(with, descriptor, 0) }

// checkPeer turns away other users, whatever has become of the socket's folder.
func checkPeer(descriptor int) error {
	peer, err := syscall.GetsockoptUcred(descriptor, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err == nil && int(peer.Uid) != os.Geteuid() {
		return os.ErrPermission
	}
	return err
}

// allowTracing lets the console that started the process hand it to Delve, where Yama allows that only to ancestors.
func allowTracing() {
	const setTracer = 0x59616d61 // PR_SET_PTRACER, which covers the tracer's descendants too
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setTracer, uintptr(os.Getppid()), 0)
}
