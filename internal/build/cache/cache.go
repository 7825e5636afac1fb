// Package cache keeps folders of files by key, for any number of ddgen processes at once.
//
// An entry is written under another name and renamed into place, so it is whole or
// absent. Its time is that of its last use, and it is removed after five days without one.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
)

const (
	unusedLimit   = 5 * 24 * time.Hour
	pruneInterval = 24 * time.Hour
	touchInterval = time.Hour
	prunedFile    = "pruned"
	scratchDir    = "scratch"
)

// Files maps slash-separated relative names to contents.
type Files map[string][]byte

// A Cache is a folder of entries.
type Cache struct{ dir string }

// Open returns the user's cache, and prunes it if that is due.
func Open() (*Cache, error) {
	dir, err := location()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, unwritable(err)
	}
	c := &Cache{dir}
	c.prune(time.Now())
	return c, nil
}

// Clear removes the user's cache.
func Clear() error {
	dir, err := location()
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

func location() (string, error) {
	root, err := launch.Store().Root()
	return filepath.Join(root, "build-cache"), err
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write ddgen's cache: %w; DDGEN_CACHE names another folder", err)
}

// Key digests the names and contents of files.
func (f Files) Key() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(hash, "%q %d\n", name, len(f[name]))
		hash.Write(f[name])
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Path returns the entry's place, whether or not it exists, and marks it as used.
func (c *Cache) Path(key string) string {
	dir, now := filepath.Join(c.dir, key), time.Now()
	if info, err := os.Lstat(dir); err == nil && now.Sub(info.ModTime()) > touchInterval {
		_ = os.Chtimes(dir, now, now) // at worst it is pruned early, and made again
	}
	return dir
}

// Put makes sure that the entry holds files, and returns its folder.
func (c *Cache) Put(key string, files Files) (string, error) {
	dir := c.Path(key)
	if holds(dir, files) {
		return dir, nil
	}
	temporary, err := c.Scratch()
	if err != nil {
		return "", err
	}
	defer temporary.Remove()
	draft := filepath.Join(temporary.Path, key)
	if err := errors.Join(os.Mkdir(draft, 0o700), files.Write(draft)); err != nil {
		return "", unwritable(err)
	}
	if os.Rename(draft, dir) == nil || holds(dir, files) { // another process may have been first
		return dir, nil
	}
	// The entry has lost files. They are put back one by one, as others may be reading the rest.
	for name := range files {
		target := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.Rename(filepath.Join(draft, name), target)); err != nil {
			return "", unwritable(err)
		}
	}
	return dir, nil
}

// Add is [Cache.Put] under the key of the files themselves.
func (c *Cache) Add(files Files) (string, error) { return c.Put(files.Key(), files) }

// AddOverlay keeps the contents that are to replace files, by absolute path, and enters their places in overlay.
func (c *Cache) AddOverlay(overlay map[string]string, contents map[string][]byte) error {
	entry, names := Files{}, map[string]string{}
	for i, path := range slices.Sorted(maps.Keys(contents)) {
		names[path] = fmt.Sprintf("%d-%s", i, filepath.Base(path))
		entry[names[path]] = contents[path]
	}
	dir, err := c.Add(entry) // which writes nothing if there are no files
	for path, name := range names {
		overlay[path] = filepath.Join(dir, name)
	}
	return err
}

func holds(dir string, files Files) bool {
	for name, content := range files {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() != int64(len(content)) {
			return false
		}
	}
	return true
}

// Write creates the files under dir.
func (f Files) Write(dir string) error {
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// Scratch makes a temporary folder on the cache's file system.
func (c *Cache) Scratch() (*scratch.Dir, error) {
	parent := filepath.Join(c.dir, scratchDir)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, unwritable(err)
	}
	dir, err := scratch.NewIn(parent, "build")
	if err != nil {
		return nil, unwritable(err)
	}
	return dir, nil
}

// Sweep removes the temporary folders that killed commands have left in the user's cache.
func Sweep() {
	if dir, err := location(); err == nil {
		scratch.Sweep(filepath.Join(dir, scratchDir))
	}
}

// prune ignores failures, which only leave the cache larger.
func (c *Cache) prune(now time.Time) {
	stamp := filepath.Join(c.dir, prunedFile)
	info, err := os.Stat(stamp)
	if err == nil && now.Sub(info.ModTime()) < pruneInterval || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return
	}
	_ = os.WriteFile(stamp, []byte(now.Format(time.RFC3339)), 0o600)
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.IsDir() && entry.Name() != scratchDir && now.Sub(info.ModTime()) > unusedLimit {
			// The rename hides the entry from other processes all at once.
			if doomed, err := c.Scratch(); err == nil {
				_ = os.Rename(filepath.Join(c.dir, entry.Name()), filepath.Join(doomed.Path, entry.Name()))
				doomed.Remove()
			}
		}
	}
}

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
