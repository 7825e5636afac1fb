package protocol

import (
	"errors"
	"io/fs"
	"os"
)

// SocketSuffix ends the name of a listening process's socket, which begins with its process id.
const SocketSuffix = ".sock"

// MakeSocketDir makes the folder in which processes listen, and fails unless it is the user's alone.
func MakeSocketDir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || !owned(info) {
		return errors.New(dir + " must be a folder of yours that nobody else can use (mode 700); DDGEN_SOCKETS names another")
	}
	return nil
}
