//go:build !unix

package edit

import (
	"io/fs"
	"os"
)

// Windows marks folders read-only that can be written to.
const honoursFolderModes = false

func keepOwner(*os.File, fs.FileInfo) {}
