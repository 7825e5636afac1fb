//go:build !linux && !darwin && !plan9

package recorder

import (
	"os"
	"runtime"
	"syscall"
)

var noRoom = func() []error {
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull = 39, 112
		return []error{syscall.Errno(handleDiskFull), syscall.Errno(diskFull)}
	}
	return []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
}()

func diskSpace(*os.File) (free, total uint64) { return 0, 0 }
