// Package edit changes several files at once, or none of them.
package edit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Change takes one file from Old to New. Nil stands for no file.
type Change struct {
	Path     string
	Old, New []byte
}

// Apply makes the changes in order, and removes the folders that they leave empty.
// Each file is replaced in one step and keeps its mode. If a change fails, or a
// file does not hold its Old, every file is left as it was.
func Apply(changes []Change) error { return (&transaction{rename: os.Rename}).apply(changes) }

type transaction struct {
	rename  func(from, to string) error
	steps   []*step
	folders []string // that were made, parents first
}

// A step is a change with its temporary files, which lie beside its target.
type step struct {
	Change
	next, backup string
}

func (t *transaction) apply(changes []Change) (err error) {
	defer func() { t.tidy(err == nil) }()
	for _, change := range changes {
		if err := t.prepare(change); err != nil {
			return fmt.Errorf("%w; nothing was changed", describe(change.Path, err))
		}
	}
	for i, s := range t.steps {
		if err := t.commit(s); err != nil {
			if failed := t.undo(t.steps[:i]); failed != nil {
				return errors.Join(describe(s.Path, err), failed)
			}
			return fmt.Errorf("%w; nothing was changed", describe(s.Path, err))
		}
	}
	return nil
}

// describe names the user's file in place of a temporary one.
func describe(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// prepare does all that needs room or permission, so that little can fail afterwards.
func (t *transaction) prepare(change Change) error {
	if err := t.makeFolder(filepath.Dir(change.Path)); err != nil {
		return err
	}
	info, err := verify(change)
	if err != nil {
		return err
	}
	s := &step{Change: change}
	t.steps = append(t.steps, s)
	if s.Old != nil {
		s.backup = temporaryName(s.Path)
		if os.Link(s.Path, s.backup) != nil { // not every file system has links
			if err := create(s.backup, s.Old, info); err != nil {
				return err
			}
		}
	}
	if s.New == nil {
		return nil
	}
	s.next = temporaryName(s.Path)
	return create(s.next, s.New, info)
}

// temporaryName starts with a dot, so the go command ignores the file.
func temporaryName(path string) string {
	return filepath.Join(filepath.Dir(path), ".ddgen-"+rand.Text())
}

func (t *transaction) makeFolder(dir string) error {
	info, err := os.Stat(dir)
	if err == nil && info.Mode()&0o222 == 0 && honoursFolderModes { // also for root, who could write anyway
		return errors.New("its folder is read-only")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	t.folders = append(t.folders, dir)
	return nil
}

// verify checks that the file holds change.Old, and describes it if it exists.
func verify(change Change) (fs.FileInfo, error) {
	changed := errors.New("it changed while ddgen was working")
	info, err := os.Lstat(change.Path)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && change.Old == nil:
		return nil, nil
	case absent:
		return nil, changed
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	text, err := os.ReadFile(change.Path)
	if err == nil && (change.Old == nil || !bytes.Equal(text, change.Old)) {
		err = changed
	}
	return info, err
}

// create writes a new file, with the mode and owner of the one that it will replace, if any.
func create(path string, text []byte, replaced fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if replaced != nil {
		mode = 0o600
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err == nil && replaced != nil {
		keepOwner(file, replaced)
		err = cmp.Or(file.Chmod(replaced.Mode()), file.Sync())
	}
	return cmp.Or(err, file.Close())
}

func (t *transaction) commit(s *step) error {
	if _, err := verify(s.Change); err != nil {
		return err
	}
	if s.New == nil {
		return os.Remove(s.Path)
	}
	return t.rename(s.next, s.Path)
}

func (t *transaction) undo(done []*step) (failed error) {
	for _, s := range slices.Backward(done) {
		if s.Old == nil {
			failed = errors.Join(failed, os.Remove(s.Path))
		} else if err := t.rename(s.backup, s.Path); err != nil {
			failed = errors.Join(failed, fmt.Errorf("cannot restore %s, whose content is kept in %s: %w", s.Path, s.backup, err))
			s.backup = ""
		}
	}
	return failed
}

// tidy removes what is left over. Removing a folder fails, as it should, unless the folder is empty.
func (t *transaction) tidy(succeeded bool) {
	for _, s := range t.steps {
		_, _ = os.Remove(s.next), os.Remove(s.backup)
	}
	if !succeeded {
		for _, dir := range slices.Backward(t.folders) {
			_ = os.Remove(dir)
		}
		return
	}
	here, _ := os.Stat(".")
	for _, s := range t.steps {
		for dir := filepath.Dir(s.Path); s.New == nil; dir = filepath.Dir(dir) {
			if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.SameFile(info, here) || os.Remove(dir) != nil {
				break
			}
		}
	}
}
