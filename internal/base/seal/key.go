package seal

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Key is a secret that one user keeps on one machine.
type Key struct {
	secret [16]byte
	path   string
}

// A Keyring finds the user's keys.
type Keyring struct {
	Cache string // the value of DDGEN_CACHE, which is one more place for a key
}

// keyPaths lists where a key may be, the most lasting place first. A program may be recorded with no home.
func (r Keyring) keyPaths() (paths []string) {
	if cache, err := os.UserCacheDir(); err == nil {
		// Leave no folders behind for a home that does not exist.
		if _, err := os.Stat(filepath.Dir(cache)); err == nil {
			paths = append(paths, filepath.Join(cache, "ddgen", "key"))
		}
	}
	if r.Cache != "" {
		paths = append(paths, filepath.Join(r.Cache, "key"))
	}
	return append(paths, homelessPath())
}

func homelessPath() string {
	return filepath.Join(sharedTemporaryDir(), "ddgen-"+strconv.Itoa(os.Getuid())+".key")
}

// Own returns the key to seal with, and makes one if the user has none.
func (r Keyring) Own() (key *Key, err error) {
	for _, path := range r.keyPaths() {
		key, err = readKey(path)
		if errors.Is(err, fs.ErrNotExist) {
			key, err = makeKey(path)
		}
		if err == nil {
			break
		}
	}
	return key, err
}

// Borrow is [Keyring.Own] for the child of a recorded process, whose home may be one that its parent made up. It takes
// the key of another trace in the run folder dir if it can, and makes none in a home. It returns nil if it has no key.
func (r Keyring) Borrow(dir string) *Key {
	if key := keyOfRun(dir); key != nil {
		return key
	}
	if keys := r.known(); len(keys) > 0 {
		return keys[0]
	}
	key, _ := makeKey(homelessPath())
	return key
}

// keyOfRun reads the folder a little at a time, as a run may have thousands of traces and nearly any will do.
func keyOfRun(dir string) *Key {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(16)
		if err != nil {
			return nil
		}
		for _, name := range names {
			if !strings.HasSuffix(name, wire.TraceSuffix) {
				continue
			}
			if key := keyOfTrace(filepath.Join(dir, name)); key != nil {
				return key
			}
		}
	}
}

// keyOfTrace returns the key that a trace names, if that is a key of the user's and has sealed it.
func keyOfTrace(tracePath string) *Key {
	fields := readFields(tracePath)
	for _, field := range fields {
		if path, names := strings.CutPrefix(field, keyField); names {
			if key, err := readKey(path); err == nil && key.hasSealed(fields) {
				return key
			}
		}
	}
	return nil
}

// known returns all of the user's keys.
func (r Keyring) known() (keys []*Key) {
	for _, path := range r.keyPaths() {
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
	key := &Key{path: path}
	if _, err := io.ReadFull(file, key.secret[:]); err != nil {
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
	err = draw(key.secret[:])
	if err == nil {
		_, err = draft.Write(key.secret[:])
	}
	err = errors.Join(err, draft.Close())
	if err != nil {
		return nil, err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		_ = os.Rename(draft.Name(), path) // the file system has no links; reading tells whether this did
	}
	return readKey(path)
}
