package scratch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyFoldersOfDeadOwnersAreSwept(t *testing.T) {
	parent := t.TempDir()
	newDir := func() *Dir {
		dir, err := NewIn(parent, "test")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(dir.Remove)
		return dir
	}
	other := filepath.Join(parent, "ddgen-other")
	if err := os.Mkdir(other, 0o700); err != nil {
		t.Fatal(err)
	}
	used, abandoned := newDir(), newDir()
	if err := abandoned.lock.Close(); err != nil { // as the owner's death does
		t.Fatal(err)
	}
	removed := newDir()
	removed.Remove()
	for path, want := range map[string]bool{used.Path: true, other: true, abandoned.Path: false, removed.Path: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: want it to exist: %v; got %v", path, want, err)
		}
	}
}
