package scratch

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDir(t *testing.T, parent string) *Dir {
	t.Helper()
	dir, err := NewIn(parent, "test")
	must(t, err)
	t.Cleanup(dir.Remove)
	return dir
}

// abandon releases a folder's lock, as its owner's death does.
func abandon(t *testing.T, dir *Dir) { must(t, dir.lock.Close()) }

func wantExisting(t *testing.T, paths map[string]bool) {
	t.Helper()
	for path, want := range paths {
		if exists(path) != want {
			t.Errorf("%s exists: %v, want %v", path, !want, want)
		}
	}
}

func TestOnlyFoldersOfDeadOwnersAreSwept(t *testing.T) {
	parent := t.TempDir()
	other, beingMade := filepath.Join(parent, "ddgen-other"), filepath.Join(parent, prefix+"new")
	must(t, os.Mkdir(other, 0o700))
	must(t, os.Mkdir(beingMade, 0o700))
	used, abandoned, removed := newDir(t, parent), newDir(t, parent), newDir(t, parent)
	readOnly := filepath.Join(abandoned.Path, "read-only")
	must(t, os.MkdirAll(filepath.Join(readOnly, "inner"), 0o700))
	must(t, os.Chmod(readOnly, 0o500))
	abandon(t, abandoned)
	removed.Remove()
	wantExisting(t, map[string]bool{removed.Path: false})
	Sweep(parent)
	wantExisting(t, map[string]bool{used.Path: true, other: true, beingMade: true, abandoned.Path: false})
}

func TestDraftsOfDeadOwnersAreSwept(t *testing.T) {
	temporary, run := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("TMP", temporary)
	t.Cleanup(Finish)
	draft := func() string {
		file, err := CreateTemp(run, ".draft-")
		must(t, err)
		must(t, file.Close())
		return file.Name()
	}
	unfinished, finished := draft(), filepath.Join(run, "finished")
	must(t, os.Rename(draft(), finished))
	Sweep(temporary)
	wantExisting(t, map[string]bool{unfinished: true})

	abandon(t, own.list)
	if runtime.GOOS != "windows" {
		must(t, os.Chmod(own.list.Path, 0o777))
		Sweep(temporary)
		wantExisting(t, map[string]bool{unfinished: true}) // anyone may have written that list
		must(t, os.Chmod(own.list.Path, 0o700))
	}
	Sweep(temporary)
	wantExisting(t, map[string]bool{unfinished: false, finished: true, own.list.Path: false})
}

func TestAwaitOwner(t *testing.T) {
	dir := newDir(t, t.TempDir())
	gone := make(chan bool)
	go func() { gone <- AwaitOwner(dir.Path) }()
	abandon(t, dir)
	if !<-gone {
		t.Error("the owner's death went unnoticed")
	}
	if AwaitOwner(t.TempDir()) {
		t.Error("a folder with no lock was taken for abandoned")
	}
}
