//go:build unix

package edit

import (
	"io/fs"
	"os"
	"syscall"
)

const honoursFolderModes = true

// keepOwner matters to root, as in a container. Others may not give a file away, so failure is no error.
func keepOwner(file *os.File, replaced fs.FileInfo) {
	if stat, ok := replaced.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
