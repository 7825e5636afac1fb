package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// deadProcess is above every system's highest process id.
const deadProcess = 1<<31 - 3

// oldRun stores a finished run that holds one file. A higher number is newer.
func oldRun(t *testing.T, number int, file string, size int) string {
	t.Helper()
	dir := filepath.Join(os.Getenv("DDGEN_STORE"), fmt.Sprintf("20200101-000000.%06d-%d", number, deadProcess))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, file), make([]byte, size), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantRuns(t *testing.T, want ...string) {
	t.Helper()
	runs, err := List()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range runs {
		got = append(got, run.Dir)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the store holds %q, want %q", got, want)
	}
}

func TestLatest(t *testing.T) {
	t.Setenv("DDGEN_STORE", filepath.Join(t.TempDir(), "store"))
	if _, err := Latest(); !errors.Is(err, ErrNoRun) {
		t.Fatalf("Latest of an empty store: %v", err)
	}
	want := func(dir string, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Latest(); got != dir || err != nil {
			t.Errorf("Latest() = %q, %v, want %q", got, err, dir)
		}
	}
	want(oldRun(t, 1, "x", 0), nil)
	want(NewRun())
	outside := t.TempDir()
	want(outside, SetLatest(outside))
}

func TestNewRunIsPrivateAndPrunes(t *testing.T) {
	t.Setenv("DDGEN_STORE", t.TempDir())
	var old []string
	for i := range maxRuns + 3 {
		old = slices.Insert(old, 0, oldRun(t, i, "x", 1))
	}
	dir, err := NewRun()
	if err != nil {
		t.Fatal(err)
	}
	wantRuns(t, append([]string{dir}, old[:maxRuns-1]...)...)
	if info, err := os.Stat(dir); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the run's folder: %v, %v", info, err)
	}
}

func TestPruneSpares(t *testing.T) {
	t.Setenv("DDGEN_STORE", t.TempDir())
	foreign := filepath.Join(os.Getenv("DDGEN_STORE"), "notes-1")
	if err := os.Mkdir(foreign, 0o700); err != nil {
		t.Fatal(err)
	}
	active := oldRun(t, 1, fmt.Sprintf("server-%d.trace", os.Getpid()), 100)
	oldRun(t, 2, "x", 100)
	lastFinished := oldRun(t, 3, "x", 100)
	prune(10, 50)
	wantRuns(t, lastFinished, active)
	if _, err := os.Stat(foreign); err != nil {
		t.Errorf("a folder that is no run: %v", err)
	}
}
