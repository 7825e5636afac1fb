package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// deadProcess is above every system's highest process id.
const deadProcess = 1<<31 - 3

// oldRun stores a finished run that holds one file. A higher number is newer.
func oldRun(t *testing.T, s Store, number int, file string, size int) string {
	t.Helper()
	dir := filepath.Join(s.Runs, fmt.Sprintf("20200101-000000.%06d-%d", number, deadProcess))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, file), make([]byte, size), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantRuns(t *testing.T, s Store, want ...string) {
	t.Helper()
	runs, err := s.List()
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
	s := Store{Runs: filepath.Join(t.TempDir(), "store")}
	if _, err := s.Latest(); !errors.Is(err, ErrNoRun) {
		t.Fatalf("Latest of an empty store: %v", err)
	}
	want := func(dir string, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := s.Latest(); got != dir || err != nil {
			t.Errorf("Latest() = %q, %v, want %q", got, err, dir)
		}
	}
	want(oldRun(t, s, 1, "x", 0), nil)
	want(s.NewRun())
	outside := t.TempDir()
	want(outside, s.SetLatest(outside))
}

func TestNewRunIsPrivateAndPrunes(t *testing.T) {
	s := Store{Runs: t.TempDir()}
	failed := oldRun(t, s, 0, "x", 1)
	var passed []string
	for i := range defaultBounds.all.runs + 3 {
		passed = slices.Insert(passed, 0, oldRun(t, s, i+1, "x", 1))
		SetOutcome(passed[0], Passed)
	}
	dir, err := s.NewRun()
	if err != nil {
		t.Fatal(err)
	}
	wantRuns(t, s, slices.Concat([]string{dir}, passed[:defaultBounds.all.runs-2], []string{failed})...)
	if info, err := os.Stat(dir); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the run's folder: %v, %v", info, err)
	}
}

func TestSurplus(t *testing.T) {
	limits := bounds{failed: share{4, 100}, all: share{3, 100}, passed: share{2, 20}}
	// A word is a run, the newest first: Failed, Reported, may Leak, a Known leak, Passed or Active, and its size. A dash marks the surplus.
	for name, store := range map[string]string{
		"passing runs push out only each other":    "A0 P1 -P1 -P1 F1 L1 R1",
		"failures are bounded":                     "F1 F1 F1 F1 -F1",
		"failures go before possible leaks":        "P1 L1 -L1 F1 F1 R1 R1",
		"possible leaks leave known ones":          "L1 L1 L1 -L1 K1 K1 K1",
		"unmarked runs leave a leak":               "P1 K30 F50 -F50 F20",
		"a crash loop leaves findings":             "F1 F1 F1 -F1 -F1 R1",
		"old findings leave room for new failures": "P1 F1 F1 R1 R1 -R1 -R1",
		"a huge run that passed takes no room":     "A900 P900 F50 F50 P20 -P1",
		"the last failure stays however large":     "P1 P1 F900 -F900 F60 -F60 F40",
		"an active run stays":                      "P1 P1 P1 A1 -P1",
	} {
		var entries []entry
		var want, got []string
		for i, word := range strings.Fields(store) {
			word, doomed := strings.CutPrefix(word, "-")
			size, _ := strconv.ParseInt(word[1:], 10, 64)
			e := entry{Run: Run{Dir: fmt.Sprint(i, ":", word)}, size: size, reported: word[0] == 'R' || word[0] == 'K', active: word[0] == 'A'}
			e.outcome = map[byte]Outcome{'L': MayLeak, 'K': MayLeak, 'P': Passed}[word[0]]
			entries = append(entries, e)
			if doomed {
				want = append(want, e.Dir)
			}
		}
		for _, e := range surplus(entries, limits) {
			got = append(got, e.Dir)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s: of %s, removed %q", name, store, got)
		}
	}
}

func TestOutcome(t *testing.T) {
	s := Store{Runs: t.TempDir()}
	run := Run{Dir: oldRun(t, s, 1, "child-7.crash", 10), maker: deadProcess}
	want := func(why string, outcome Outcome) {
		t.Helper()
		if got := run.Outcome(); got != outcome {
			t.Errorf("%s: outcome %d, want %d", why, got, outcome)
		}
	}
	want("with no mark", Failed)
	for _, outcome := range []Outcome{MayLeak, Passed, Failed, Passed} {
		SetOutcome(run.Dir, outcome)
		want("as marked", outcome)
	}
	s.SetReported(filepath.Join(run.Dir, "child-7.crash"))
	want("once a finding is shown", MayLeak)
	oldRun(t, s, 1, fmt.Sprintf("main-%d.crash", deadProcess), 10)
	want("after a crash", Failed)

	outside := Run{Dir: t.TempDir()}
	s.SetReported(outside.Dir)
	if outside.Reported() {
		t.Error("a run outside the store was marked")
	}
}

func TestPruneSparesWhatIsInUseAndRemembersFailures(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no locks")
	}
	store := t.TempDir()
	s := Store{Runs: store}
	foreign, halfRemoved := filepath.Join(store, removingPrefix+"notes-1"), filepath.Join(store, removingPrefix+"20200101-000000.000000-7")
	if err := errors.Join(os.Mkdir(foreign, 0o700), os.Mkdir(halfRemoved, 0o700)); err != nil {
		t.Fatal(err)
	}
	trace := fmt.Sprintf("server-%d.trace", os.Getpid())
	recording, read, idReused := oldRun(t, s, 1, trace, 1), oldRun(t, s, 2, "x", 1), oldRun(t, s, 3, trace, 1)
	file, err := os.Open(filepath.Join(recording, trace))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	HoldTrace(file)
	s.Use(filepath.Join(read, "x"))
	passed, reported, last := oldRun(t, s, 4, "x", 1), oldRun(t, s, 5, "x", 1), oldRun(t, s, 6, "x", 1)
	SetOutcome(passed, Passed)
	s.SetReported(reported)
	oldRun(t, s, 7, "empty", 0)

	s.prune(bounds{})
	wantRuns(t, s, last, read, recording)
	if _, err := os.Stat(foreign); err != nil {
		t.Errorf("a folder that is no run: %v", err)
	}
	if _, err := os.Stat(halfRemoved); err == nil {
		t.Error("a removal that was cut short is not finished")
	}
	if told := s.TakeUntold(); !slices.Equal(told, []string{filepath.Base(reported)}) || s.TakeUntold() != nil {
		t.Errorf("the user is told of %q, want the reported run, once", told)
	}
	for dir, want := range map[string]bool{reported: true, idReused: true, passed: false, last: false} {
		if s.WasPruned(filepath.Base(dir)) != want {
			t.Errorf("WasPruned(%s) is not %v", dir, want)
		}
	}
}
