//go:build !unix

package protocol

import "io/fs"

func owned(fs.FileInfo) bool { return false }
