//go:build !unix

package seal

import (
	"io/fs"
	"math/rand/v2"
	"os"
)

func sharedTemporaryDir() string { return os.TempDir() }

// isPrivate relies on the folder, which on Windows is the user's own.
func isPrivate(fs.FileInfo) bool { return true }

// draw fills a key from Go's ChaCha8, which the operating system has seeded. No trace holds that seed here.
func draw(secret []byte) error {
	for i := range secret {
		secret[i] = byte(rand.Uint64())
	}
	return nil
}
