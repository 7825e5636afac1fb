package cache

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func open(t *testing.T) *Cache {
	t.Setenv("DDGEN_CACHE", t.TempDir())
	c, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func put(t *testing.T, c *Cache, files Files) string {
	t.Helper()
	dir, err := c.Put(files.Key(), files)
	if err != nil {
		t.Error(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != string(want) {
			t.Errorf("%s holds %q, %v, want %q", name, got, err, want)
		}
	}
	return dir
}

func TestConcurrentPuts(t *testing.T) {
	c := open(t)
	var writers sync.WaitGroup
	for range 16 {
		writers.Go(func() { put(t, c, Files{"a": []byte("one"), "deep/b": []byte("two")}) })
	}
	writers.Wait()
	if entries, _ := os.ReadDir(c.dir); len(entries) != 3 {
		t.Errorf("the cache holds %v, want one entry, the scratch folder and the time of pruning", entries)
	}
	if left, _ := os.ReadDir(filepath.Join(c.dir, scratchDir)); len(left) > 0 {
		t.Errorf("drafts are left: %v", left)
	}
}

func TestPutMendsAnEntry(t *testing.T) {
	c := open(t)
	files := Files{"a": []byte("one"), "deep/b": []byte("two")}
	if err := os.RemoveAll(filepath.Join(put(t, c, files), "deep")); err != nil {
		t.Fatal(err)
	}
	put(t, c, files)
}

func TestPruneKeepsWhatIsUsed(t *testing.T) {
	c := open(t)
	usedFiles := Files{"a": []byte("used")}
	used, unused := put(t, c, usedFiles), put(t, c, Files{"a": []byte("unused")})
	long := time.Now().Add(-unusedLimit - time.Hour)
	for _, name := range []string{used, unused, filepath.Join(c.dir, prunedFile)} {
		if err := os.Chtimes(name, long, long); err != nil {
			t.Fatal(err)
		}
	}
	c.Path(usedFiles.Key())
	if _, err := Open(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(used); err != nil {
		t.Errorf("the used entry: %v", err)
	}
	if _, err := os.Stat(unused); err == nil {
		t.Error("the unused entry is still there")
	}
}

func TestKeyTellsNamesFromContents(t *testing.T) {
	if (Files{"a": []byte("bc")}).Key() == (Files{"ab": []byte("c")}).Key() {
		t.Error("two trees share a key")
	}
}
