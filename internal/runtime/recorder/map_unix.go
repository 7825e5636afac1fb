//go:build unix && !(race && linux && !s390x)

package recorder

import (
	"os"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/race"
)

// Package syscall lists its mappings in a Go map, so the race detector has to see its lock.

func mapFile(file *os.File, offset int64, size int) ([]byte, error) {
	race.Enable()
	defer race.Disable()
	memory, err := syscall.Mmap(int(file.Fd()), offset, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return memory, os.NewSyscallError("mmap", err)
}

func unmap(memory []byte) { _ = syscall.Munmap(memory) }
