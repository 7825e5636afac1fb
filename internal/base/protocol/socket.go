package protocol

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// SocketSuffix ends the name of a listening process's socket, which begins with its process id.
const SocketSuffix = ".sock"

// SocketDirName returns the folder in which this user's processes listen: $DDGEN_SOCKETS, or /tmp/ddgen-UID.
func SocketDirName() string {
	if dir := os.Getenv("DDGEN_SOCKETS"); dir != "" {
		return dir
	}
	return filepath.Join("/tmp", "ddgen-"+strconv.Itoa(os.Geteuid())) // not $TMPDIR, on which a service and a shell may disagree
}

// SocketDir makes the folder of [SocketDirName], and fails unless it is the user's alone.
func SocketDir() (string, error) {
	dir := SocketDirName()
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || !owned(info) {
		return "", errors.New(dir + " must be a folder of yours that nobody else can use (mode 700); DDGEN_SOCKETS names another")
	}
	return dir, nil
}
