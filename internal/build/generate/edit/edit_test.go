package edit

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// sample makes a tree, and returns changes of every kind to it.
func sample(t *testing.T) []Change {
	t.Chdir(t.TempDir())
	err := errors.Join(os.Mkdir("old", 0o777), os.WriteFile("old/gone", []byte("gone"), 0o666), os.WriteFile("kept", []byte("before"), 0o750))
	if err != nil {
		t.Fatal(err)
	}
	return []Change{
		{Path: "new/deep/made", New: []byte("made")},
		{Path: "old/gone", Old: []byte("gone")},
		{Path: "kept", Old: []byte("before"), New: []byte("after")},
		{Path: "last", New: []byte("last")},
	}
}

func contents(t *testing.T) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		files[filepath.ToSlash(path)] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestApply(t *testing.T) {
	changes := sample(t)
	before, _ := os.Stat("kept")
	if err := Apply(changes); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{".": "", "new": "", "new/deep": "", "new/deep/made": "made", "kept": "after", "last": "last"}
	if got := contents(t); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if after, _ := os.Stat("kept"); runtime.GOOS != "windows" && after.Mode() != before.Mode() {
		t.Errorf("the mode went from %v to %v", before.Mode(), after.Mode())
	}
}

func TestFailureAtAnyStepChangesNothing(t *testing.T) {
	for failing := range 3 {
		changes, renames := sample(t), 0
		want := contents(t)
		err := (&transaction{rename: func(from, to string) error {
			renames++
			if renames == failing+1 {
				return errors.New("disk fault")
			}
			return os.Rename(from, to)
		}}).apply(changes)
		if got := contents(t); err == nil || !maps.Equal(got, want) {
			t.Errorf("rename %d: got %v and error %v, want %v and an error", failing, got, err, want)
		}
	}
}

func TestAnotherWritersFileIsKept(t *testing.T) {
	for _, name := range []string{"kept", "last", "old/gone"} {
		changes := sample(t)
		if err := os.WriteFile(name, []byte("edited meanwhile"), 0o666); err != nil {
			t.Fatal(err)
		}
		want := contents(t)
		err := Apply(changes)
		if got := contents(t); err == nil || !strings.Contains(err.Error(), name+": it changed") || !maps.Equal(got, want) {
			t.Errorf("%s: got %v and error %v, want %v and an error", name, got, err, want)
		}
	}
}
