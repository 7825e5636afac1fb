//go:build linux || darwin

package endpoint

import (
	"syscall"
	"unsafe"
)

// peek counts what waits to be read from a socket, copies the first of it, and leaves it there.
func peek(descriptor int, buffer []byte) (arrived, copied int) {
	var count int32
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(descriptor), askArrived, uintptr(unsafe.Pointer(&count))) // the call writes count
	if errno != 0 || count <= 0 {                                                                                       // a read of an empty socket would use up its pending error
		return 0, 0
	}
	n, _, _ := syscall.Recvfrom(descriptor, buffer, syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	return int(count), max(n, 0)
}
