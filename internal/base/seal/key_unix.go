//go:build unix

package seal

import (
	"io"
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

// draw fills a key from the system. Go's own generator would not do, since a trace holds its seed and a replay is given one.
func draw(secret []byte) error {
	source, err := os.Open("/dev/urandom")
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.ReadFull(source, secret)
	return err
}
