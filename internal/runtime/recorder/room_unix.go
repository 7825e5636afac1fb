//go:build linux || darwin

package recorder

import (
	"os"
	"syscall"
)

var noRoom = []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}

// diskSpace returns the bytes of the file's disk, or zeros.
func diskSpace(file *os.File) (free, total uint64) {
	var disk syscall.Statfs_t
	if syscall.Fstatfs(int(file.Fd()), &disk) != nil {
		return 0, 0
	}
	if disk.Bavail < disk.Bfree && os.Geteuid() == 0 { // some blocks are kept for root
		disk.Bavail = disk.Bfree
	}
	return disk.Bavail * uint64(disk.Bsize), disk.Blocks * uint64(disk.Bsize)
}
