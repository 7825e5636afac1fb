package seal

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// A Key is a secret that one user keeps on one machine.
type Key [16]byte

// keyPaths lists where a key may be, the most lasting place first. A program may be recorded with no home.
func keyPaths() (paths []string) {
	if cache, err := os.UserCacheDir(); err == nil {
		// Leave no folders behind for a home that does not exist.
		if _, err := os.Stat(filepath.Dir(cache)); err == nil {
			paths = append(paths, filepath.Join(cache, "ddgen", "key"))
		}
	}
	if cache := os.Getenv("DDGEN_CACHE"); cache != "" {
		paths = append(paths, filepath.Join(cache, "key"))
	}
	return append(paths, filepath.Join(sharedTemporaryDir(), "ddgen-"+strconv.Itoa(os.Getuid())+".key"))
}

// Own returns the key to seal with, and makes one if the user has none.
func Own() (key *Key, err error) {
	for _, path := range keyPaths() {
		if key, err = readKey(path); errors.Is(err, fs.ErrNotExist) {
			key, err = makeKey(path)
		}
		if err == nil {
			break
		}
	}
	return key, err
}

// known returns all of the user's keys.
func known() (keys []*Key) {
	for _, path := range keyPaths() {
		if key, err := readKey(path); err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

func readKey(path string) (*Key, error) {
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || !isPrivate(info) {
		return nil, errors.New(path + " is not a file that only you can use")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	key := new(Key)
	if _, err := io.ReadFull(file, key[:]); err != nil {
		return nil, err
	}
	return key, nil
}

// makeKey links a finished draft into place, so that processes which start together agree on one key.
func makeKey(path string) (*Key, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name())
	var key Key
	for i := range key {
		key[i] = byte(rand.Uint64()) // ChaCha8, seeded by the operating system
	}
	_, err = draft.Write(key[:])
	if err = errors.Join(err, draft.Close()); err != nil {
		return nil, err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		_ = os.Rename(draft.Name(), path) // the file system has no links; reading tells whether this did
	}
	return readKey(path)
}
