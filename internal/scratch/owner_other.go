//go:build !unix

package scratch

import "io/fs"

// isOwn relies on the parent folder, which on Windows is the user's own.
func isOwn(fs.FileInfo) bool { return true }
