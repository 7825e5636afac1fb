//go:build race && linux && !s390x

package recorder

import (
	"os"
	"syscall"
	"unsafe"
)

// These bypass syscall.Mmap, whose lock would order the goroutines that happen to grow the trace.

//go:nocheckptr
func mapFile(file *os.File, offset int64, size int) ([]byte, error) {
	address, _, errno := syscall.Syscall6(syscall.SYS_MMAP, 0, uintptr(size),
		syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED, file.Fd(), uintptr(offset))
	if errno != 0 {
		return nil, os.NewSyscallError("mmap", errno)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

func unmap(memory []byte) {
	_, _, _ = syscall.Syscall(syscall.SYS_MUNMAP, uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)), 0)
}
