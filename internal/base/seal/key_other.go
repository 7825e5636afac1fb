//go:build !unix

package seal

import (
	"io/fs"
	"os"
)

func sharedTemporaryDir() string { return os.TempDir() }

// isPrivate relies on the folder, which on Windows is the user's own.
func isPrivate(fs.FileInfo) bool { return true }
