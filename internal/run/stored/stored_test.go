package stored

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	store := t.TempDir()
	t.Setenv("DDGEN_STORE", store)
	if _, err := Latest(); err == nil || !strings.Contains(err.Error(), "record one with") {
		t.Errorf("the latest run of an empty store: %v", err)
	}
	// No process has these ids, so the runs are not active.
	const older, newer = "20200101-000000.000000-2000000001", "20200102-000000.000000-2000000002"
	for _, name := range []string{older, newer} {
		if err := os.Mkdir(filepath.Join(store, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	note := func(format string, args ...any) { t.Errorf(format, args...) }
	if err := Remove([]string{older, "unknown"}, note); err == nil {
		t.Error("an unknown name was accepted")
	}
	if path, err := Latest(); err != nil || Name(path) != newer {
		t.Errorf("the latest run is %q, %v", path, err)
	}
	if _, err := os.Stat(filepath.Join(store, older)); err != nil {
		t.Errorf("a run was removed although another name was unknown: %v", err)
	}
	if err := Remove([]string{older}, note); err != nil {
		t.Error(err)
	}
	outside := t.TempDir()
	for name, want := range map[string]string{newer: filepath.Join(store, newer), outside: outside, older: ""} {
		if path, err := Find(name); path != want || (err == nil) != (want != "") || want != "" && Name(path) != name {
			t.Errorf("%s: found %q, %v; want %q", name, path, err, want)
		}
	}
}
