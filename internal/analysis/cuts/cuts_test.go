package cuts

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func random(t testing.TB, seed uint64) (*history.Run, []history.Ref) {
	run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 25).Path)
	var events []history.Ref
	for e, err := range run.Walk(history.Options{Vectors: true}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e.Ref)
	}
	return run, events
}

func TestCheckAgreesWithVectorClocks(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(20) {
		run, events := random(t, seed)
		numbers := rand.New(rand.NewPCG(seed, 1))
		for range 50 {
			cut, consistent := run.Start(), true
			for _, e := range events[:numbers.IntN(len(events))] {
				cut[e.Goroutine.Index]++
			}
			g := run.Goroutines[numbers.IntN(len(run.Goroutines))]
			cut[g.Index] = numbers.Uint64N(g.Events + 1)
			for _, a := range events {
				for _, b := range events {
					consistent = consistent && (!a.HappensBefore(b) || !cut.Holds(b) || cut.Holds(a))
				}
			}
			verdicts[consistent]++
			err := Check(run, cut)
			if refused := err != nil && strings.Contains(err.Error(), "not consistent"); refused == consistent {
				t.Fatalf("seed %d: cut %v: consistent is %v, and Check says %v", seed, cut.ByID(run), consistent, err)
			}
		}
	}
	if verdicts[true] < 100 || verdicts[false] < 100 {
		t.Errorf("too few of one verdict: %v", verdicts)
	}
}

func TestEveryNameIsAConsistentCut(t *testing.T) {
	for seed := range uint64(10) {
		run, events := random(t, seed)
		resolver := Resolver{Run: run}
		for _, e := range events {
			for word, holds := range map[string]bool{Reset: false, After: true, GroupStart: false, GroupEnd: true, MoleculeStart: false, MoleculeEnd: true} {
				cut, err := resolver.Resolve(word + ":" + e.ID())
				err = errors.Join(err, Check(run, cut))
				if err != nil || cut.Holds(e) != holds {
					t.Fatalf("seed %d: %s:%s is %v, %v", seed, word, e.ID(), cut.ByID(run), err)
				}
			}
			line, _ := resolver.Resolve(e.ID())
			for _, other := range events {
				if line.Holds(other) != other.HappensBefore(e) {
					t.Fatalf("seed %d: the reset line of %s is wrong about %s", seed, e.ID(), other.ID())
				}
			}
		}
	}
}

func TestReplayable(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	buffered, unbuffered := p.Main.Make(2), p.Main.Make(0)
	first, second := p.Main.Go(), p.Main.Go()
	first.Do(trace.Send, buffered)
	second.Do(trace.Send, buffered)
	second.Hand(unbuffered, p.Main)
	run := historytest.Open(t, p.Path)
	cut, err := Resolve(run, "main@last")
	if want := map[string]uint64{"app/main": 5, "app/main.2": 3}; err != nil || !maps.Equal(cut.ByID(run), want) {
		t.Fatalf("the reset line is %v, %v; want %v", cut.ByID(run), err, want)
	}
	cut, err = Replayable(run, cut)
	if want := map[string]uint64{"app/main": 5, "app/main.1": 2, "app/main.2": 2}; err != nil || !maps.Equal(cut.ByID(run), want) {
		t.Errorf("got %v, %v; want %v", cut.ByID(run), err, want)
	}
}

func TestSaved(t *testing.T) {
	run, _ := random(t, 1)
	cut, _ := Resolve(run, "after:main.1@last")
	torn := run.Start()
	torn[1] = 1
	for name, cut := range map[string]history.Cut{"witness": cut, "torn": torn} {
		if err := Save(run, Saved{name, "two holders", cut}); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Load(run, "witness"); err != nil || got.About != "two holders" || !slices.Equal(got.Cut, cut) {
		t.Errorf("got %v, %v", got, err)
	}
	for name, text := range map[string]string{
		"other": `{"version":1,"processes":[{"pid":99,"cut":{"main":1}}]}`, "newer": `{"version":2}`, "empty": "",
	} {
		if err := os.WriteFile(filepath.Join(folder(run), name+suffix), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"witnes": "did you mean witness?", "../witness": "unknown cut", "": "unknown cut", "torn": "not consistent",
		"other": "another recording", "newer": "version 2", "empty": "not a cut",
		"rest:main@1": "did you mean reset", "reset:main": "is not an event", "after:main@999": "last is main@",
		"mian@1": "did you mean main", "snapshot:1": "no snapshots",
	} {
		if _, err := Resolve(run, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
	for _, name := range []string{"", "end", "../x", "a/b", "A", "a:b"} {
		if Save(run, Saved{Name: name}) == nil {
			t.Errorf("saved a cut as %q", name)
		}
	}
}

func FuzzSavedCut(f *testing.F) {
	run, _ := random(f, 1)
	cut, _ := Resolve(run, "end")
	if err := Save(run, Saved{Name: "seed", Cut: cut}); err != nil {
		f.Fatal(err)
	}
	seed, _ := os.ReadFile(filepath.Join(folder(run), "seed"+suffix))
	f.Add(seed, "group-end:main@3")
	f.Add([]byte(`{"version":1,"processes":[{"cut":{"main":-1}}]}`), "main:3.1@0")
	f.Fuzz(func(t *testing.T, file []byte, name string) {
		if saved, err := decode(run, bytes.NewReader(file)); err == nil {
			_ = Check(run, saved.Cut) // it must not panic
		}
		if cut, err := Resolve(run, name); err == nil && Check(run, cut) != nil {
			t.Errorf("%q is not consistent", name)
		}
	})
}
