// Package export copies a tree to another folder, with changes, so that it builds there on its own.
package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/generate/edit"
	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/scratch"
)

// Check returns an error unless dir is absent or an empty folder.
func Check(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Lstat(dir); err == nil {
			return fmt.Errorf("%s is a symbolic link that leads nowhere", dir)
		}
		return nil
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty; remove it, or name a new folder", dir)
	}
	return err
}

type exporter struct {
	tree *tree.Tree
	dir  string
	self fs.FileInfo // of dir, which may lie inside the tree
	// places leads from each folder that is copied to its copy.
	places map[string]string
	// replaced holds the files that differ in the copy, by their path there. Nil leaves a file out.
	replaced map[string][]byte
}

// To copies t into dir, which must pass [Check]. It edits t's parsed go.mod and go.work. After a failure dir is as it was.
func To(ctx context.Context, t *tree.Tree, changes []edit.Change, dir string) (err error) {
	if err := Check(dir); err != nil {
		return err
	}
	e := &exporter{tree: t, dir: t.Go.Abs(dir), replaced: map[string][]byte{}}
	e.places = map[string]string{t.Root: e.dir}
	if err := e.relocate(); err != nil {
		return err
	}
	for _, change := range changes {
		e.replaced[e.place(change.Path)] = change.New
	}

	var made []string
	for missing := e.dir; absent(missing); missing = filepath.Dir(missing) {
		made = append(made, missing)
	}
	defer func() {
		if err != nil {
			e.discard(made)
		}
	}()
	if err := os.MkdirAll(e.dir, 0o777); err != nil {
		return err
	}
	e.self, err = os.Stat(e.dir)
	if err != nil {
		return err
	}
	for from, to := range e.places {
		if err := e.copyFolder(ctx, from, from, to); err != nil {
			return err
		}
	}
	for path, text := range e.replaced {
		if text == nil {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, text, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// discard removes the partial copy, and the folders that were made for it.
func (e *exporter) discard(made []string) {
	entries, _ := os.ReadDir(e.dir)
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(e.dir, entry.Name()))
	}
	for _, dir := range made {
		_ = os.Remove(dir)
	}
}

// place returns where the copy has a file of the tree.
func (e *exporter) place(path string) string {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if to, ok := e.places[dir]; ok {
			return filepath.Join(to, strings.TrimPrefix(path, dir))
		}
	}
	return filepath.Join(e.places[e.tree.Root], path) // the root of the file system is the tree's
}

var versionControl = []string{".git", ".hg", ".svn", ".bzr", ".jj"}

// copyFolder copies from, which is root or lies in it.
func (e *exporter) copyFolder(ctx context.Context, root, from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		info, err := entry.Info()
		text, replaced := e.replaced[target]
		switch {
		case err != nil:
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case slices.Contains(versionControl, entry.Name()) || os.SameFile(info, e.self) || replaced && text == nil:
		case entry.IsDir() && (e.places[source] != "" || root != e.tree.Root && tree.HasManifest(source)):
		case entry.IsDir():
			err = e.copyFolder(ctx, root, source, target)
		case entry.Type()&fs.ModeSymlink != 0:
			err = e.copyLink(root, source, target)
		case entry.Type().IsRegular():
			err = copyFile(source, target, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyLink keeps a link that still leads to the same content, and never one that ddgen would write through.
func (e *exporter) copyLink(root, source, target string) error {
	written, err := os.Readlink(source)
	if err != nil {
		return err
	}
	destination := gotool.Resolve(filepath.Dir(source), written)
	stays := !filepath.IsAbs(written) && gotool.Within(root, destination)
	info, err := os.Stat(source)
	if err == nil && info.Mode().IsRegular() && (!stays || strings.HasSuffix(source, ".go") || e.replaced[target] != nil) {
		return copyFile(source, target, info)
	}
	for path := range e.replaced {
		if gotool.Within(target, path) {
			return fmt.Errorf("cannot rewrite through the symbolic link %s; name the folder that it leads to", e.tree.Show(source))
		}
	}
	if !stays {
		written = destination
	}
	return os.Symlink(written, target)
}

// copyFile makes a copy that its owner can write, even of a read-only file.
func copyFile(source, target string, info fs.FileInfo) error {
	return scratch.Copy(source, target, info.Mode().Perm()|0o200)
}
