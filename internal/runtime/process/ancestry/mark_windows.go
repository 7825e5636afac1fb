package ancestry

import (
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

// Windows hands nothing on unasked. A process keeps its mark in shared memory that is named
// after its id, and only its own children can find that, while it lives.

// shared opens or makes the mark of a process, which is 0 at first. It returns nil if it cannot.
func shared(pid int) (mark *uint32, release func()) {
	name, _ := syscall.UTF16PtrFromString("ddgen-ancestry-" + strconv.Itoa(pid)) // it has no zero byte
	mapping, err := syscall.CreateFileMapping(syscall.InvalidHandle, nil, syscall.PAGE_READWRITE, 0, 4, name)
	if err != nil {
		return nil, nil
	}
	address, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_WRITE, 0, 0, 4)
	if err != nil {
		_ = syscall.CloseHandle(mapping)
		return nil, nil
	}
	// The view is not Go's memory, so its address stays valid until it is unmapped.
	return *(**uint32)(unsafe.Pointer(&address)), func() {
		_ = syscall.UnmapViewOfFile(address)
		_ = syscall.CloseHandle(mapping)
	}
}

// readMark also hands the mark on.
func readMark() uint32 {
	mark, release := shared(os.Getppid())
	if mark == nil {
		return 0
	}
	defer release()
	writeMark(*mark)
	return *mark
}

func writeMark(value uint32) {
	if mark, _ := shared(os.Getpid()); mark != nil { // it stays open for the process's life
		*mark = value
	}
}
