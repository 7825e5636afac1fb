package cache

import (
	"os"
	"path/filepath"
)

const binaryFile = "binary"

// Lend gives the binary that is kept under key, if there is one, the name path as well.
// The go command then links only if that binary is stale, and replaces the name, not the file.
func (c *Cache) Lend(key, path string) {
	if os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = os.Link(filepath.Join(c.Path(key), binaryFile), path)
	}
}

// Keep makes the binary at path, in a [Cache.Scratch] folder, the one under key. A failure only costs a link next time.
func (c *Cache) Keep(key, path string) {
	dir, draft := c.Path(key), path+".kept"
	if os.MkdirAll(dir, 0o777) == nil && os.Link(path, draft) == nil {
		_ = os.Rename(draft, filepath.Join(dir, binaryFile))
		_ = os.Remove(draft) // a rename does nothing if both names are of one file
	}
}
