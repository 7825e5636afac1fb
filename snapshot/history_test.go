//go:build unix

package snapshot_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// build compiles a program of testdata, under the race detector if this test is.
func build(t testing.TB, name string, flags ...string) string {
	binary := filepath.Join(t.TempDir(), name)
	args := append([]string{"build", "-ldflags=-w", "-race=" + strconv.FormatBool(race.Enabled), "-o", binary}, flags...)
	if output, err := exec.Command("go", append(args, "./testdata/"+name)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// record runs a program, and returns its run's folder and its output.
func record(t testing.TB, binary, argument string, env ...string) (dir, output string) {
	t.Helper()
	dir, command := t.TempDir(), exec.CommandContext(t.Context(), binary, argument)
	command.Env = append(append(os.Environ(), "DDGEN_OUT="+dir, "DDGEN_KEEP_PROGRAM=0", "GORACE=atexit_sleep_ms=0"), env...)
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return dir, string(text)
}

type place struct{ Goroutine, Seq uint64 }

type variables struct{ Balance int }

// A note is what a snapshot's protocol reported.
type note struct {
	Number     uint64
	Pause      int
	Control    map[string]int
	Goroutines []struct {
		Number, Cut uint64
		Vars        *variables
	}
	Transit []struct {
		place
		Value int
	}
}

func readNotes(file *trace.File) (notes []note, late map[place]*variables, err error) {
	late = map[place]*variables{}
	for r, readErr := range file.Causal() {
		switch {
		case readErr != nil:
			return nil, nil, readErr
		case r.Kind == trace.Snapshot:
			notes = append(notes, note{})
			err = errors.Join(err, json.Unmarshal(r.Payload, &notes[len(notes)-1]))
		case r.Kind == trace.Variables:
			late[place{r.Goroutine, r.Seq}] = new(variables)
			err = errors.Join(err, json.Unmarshal(r.Payload, late[place{r.Goroutine, r.Seq}]))
		}
	}
	return notes, late, err
}

// verify holds each snapshot of a run of the economy against the run's history, and returns how many there are.
func verify(dir string) (int, error) {
	run, err := history.Open(dir)
	if err != nil {
		return 0, err
	}
	defer run.Close()
	notes, late, err := readNotes(run.Processes[0].Trace)
	if err != nil {
		return 0, err
	}
	of := func(r history.Ref) place { return place{r.Goroutine.Number(), r.Seq} }
	colors, delivered, ended := map[place]uint64{}, map[place]uint64{}, map[uint64]uint64{}
	var sends []place
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			return 0, err
		}
		colors[of(e.Ref)] = e.Color
		for _, cause := range append(e.After[:len(e.After):len(e.After)], e.From) {
			if cause.Exists() && colors[of(cause)] > e.Color {
				return 0, fmt.Errorf("cut %d is inconsistent: it has %s without %s", e.Color+1, e.ID(), cause.ID())
			}
		}
		switch {
		case e.IsMessage():
			sends = append(sends, of(e.Ref))
		case e.From.Exists():
			delivered[of(e.From)] = e.Color
		case e.Kind == trace.End:
			ended[e.Goroutine.Number()] = e.Color
		}
	}
	for _, n := range notes {
		crossing, reported, money := map[place]bool{}, map[place]bool{}, 0
		for _, send := range sends {
			if color, received := delivered[send]; colors[send] < n.Number && (!received || color >= n.Number) {
				crossing[send] = true
			}
		}
		for _, m := range n.Transit {
			reported[m.place], money = true, money+m.Value
		}
		if !maps.Equal(reported, crossing) {
			return 0, fmt.Errorf("snapshot %d has %v in transit, but %v cross its cut", n.Number, reported, crossing)
		}
		cuts := map[uint64]uint64{}
		for p, color := range colors {
			if endColor, over := ended[p.Goroutine]; color < n.Number && (!over || endColor >= n.Number) {
				cuts[p.Goroutine]++
			}
		}
		for _, g := range n.Goroutines {
			if cuts[g.Number] != g.Cut {
				return 0, fmt.Errorf("snapshot %d cuts goroutine %d at %d, but its colors do at %d", n.Number, g.Number, g.Cut, cuts[g.Number])
			}
			delete(cuts, g.Number)
			if g.Vars == nil {
				g.Vars = late[place{g.Number, g.Cut}]
			}
			if g.Vars != nil {
				money += g.Vars.Balance
			}
		}
		if len(cuts) > 0 {
			return 0, fmt.Errorf("snapshot %d lacks the goroutines %v", n.Number, cuts)
		} else if money != 6000 {
			return 0, fmt.Errorf("snapshot %d holds %d, want 6000", n.Number, money)
		}
	}
	return len(notes), nil
}

func tryEconomy(t *testing.T, binary, name string, seed int) (int, error) {
	dir, _ := record(t, binary, strconv.Itoa(seed), "DDGEN_SNAPSHOT="+name, "DDGEN_SNAPSHOT_EVERY=17", fmt.Sprint("GOMAXPROCS=", 1+seed%4))
	return verify(dir)
}

func TestSnapshotsAgreeWithTheHistory(t *testing.T) {
	binary := build(t, "economy")
	for _, name := range algorithm.Names() {
		t.Run(name, func(t *testing.T) {
			for seed := range 9 {
				if count, err := tryEconomy(t, binary, name, seed); err != nil || count == 0 {
					t.Fatalf("seed %d: %d snapshots: %v", seed, count, err)
				}
			}
		})
	}
}

// TestBrokenColoringIsCaught leaves a white goroutine white when it meets red,
// and lets the program run at each step of the protocol so that this happens.
func TestBrokenColoringIsCaught(t *testing.T) {
	dir, replace := t.TempDir(), map[string]string{}
	for file, edit := range map[string][2]string{
		"observer.go": {"\tm.colorGoroutine(gm, g.Color)\n", "\tg.Color = gm.color\n"},
		"system.go":   {"Deliver(int) int { return 0 }", "Deliver(int) int { time.Sleep(time.Microsecond); return 0 }"},
	} {
		original, _ := filepath.Abs("../internal/runtime/modes/snapshotter/" + file)
		source, err := os.ReadFile(original)
		if err != nil || strings.Count(string(source), edit[0]) != 1 {
			t.Fatalf("%s no longer has exactly one %q: %v", file, edit[0], err)
		}
		replace[original] = filepath.Join(dir, file)
		if err := os.WriteFile(replace[original], []byte(strings.Replace(string(source), edit[0], edit[1], 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace})
	if err := os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600); err != nil {
		t.Fatal(err)
	}
	binary := build(t, "economy", "-overlay", filepath.Join(dir, "overlay.json"))
	for _, name := range []string{"chandy-lamport", "spezialetti-kearns", "venkatesan", "li", "lai-yang"} {
		var err error
		for seed := 0; seed < 30 && err == nil; seed++ {
			_, err = tryEconomy(t, binary, name, seed)
		}
		if err == nil {
			t.Errorf("%s passes although color does not flow", name)
		}
	}
}
