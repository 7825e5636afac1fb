//go:build unix

package seal

import (
	"io/fs"
	"os"
	"syscall"
)

// sharedTemporaryDir is the same whatever the environment says.
func sharedTemporaryDir() string { return "/tmp" }

func isPrivate(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o077 == 0
}
