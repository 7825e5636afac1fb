//go:build linux || darwin

package endpoint

import (
	"syscall"
	"unsafe"
)

// peek copies what waits to be read from a socket, and leaves it there.
// It asks first whether there is any, since a read of an empty socket would use up its pending error.
func peek(descriptor int, buffer []byte) int {
	if !hasArrived(descriptor) {
		return 0
	}
	n, _, _ := syscall.Recvfrom(descriptor, buffer, syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	return max(n, 0)
}

func hasArrived(descriptor int) bool {
	var count int32
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(descriptor), askArrived, uintptr(unsafe.Pointer(&count))) // the call writes count
	return errno == 0 && count > 0
}
