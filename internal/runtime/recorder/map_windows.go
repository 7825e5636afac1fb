package recorder

import (
	"os"
	"syscall"
	"unsafe"
)

//go:nocheckptr
func mapFile(file *os.File, offset int64, size int) ([]byte, error) {
	mapping, err := syscall.CreateFileMapping(syscall.Handle(file.Fd()), nil, syscall.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateFileMapping", err)
	}
	defer syscall.CloseHandle(mapping) // the view keeps it open
	address, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_WRITE, uint32(offset>>32), uint32(offset), uintptr(size))
	if err != nil {
		return nil, os.NewSyscallError("MapViewOfFile", err)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

func unmap(memory []byte) { _ = syscall.UnmapViewOfFile(uintptr(unsafe.Pointer(&memory[0]))) }
