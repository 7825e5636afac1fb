package history_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// sample returns the bytes of a trace, and a path at which to try changed ones.
func sample(t *testing.T) (data []byte, path string) {
	data, err := os.ReadFile(historytest.Sample(t, t.TempDir(), "app").Path)
	if err != nil {
		t.Fatal(err)
	}
	return data, filepath.Join(t.TempDir(), "changed.trace")
}

func reopen(t *testing.T, path string, data []byte) (*history.Run, error) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return history.Open(filepath.Dir(path))
}

func TestUnreadableTracesAreRefused(t *testing.T) {
	data, path := sample(t)
	newer := slices.Clone(data)
	newer[wire.AtVersion]++
	for want, data := range map[string][]byte{"is empty": nil, "not a ddgen trace": []byte("hello\n"), "cut off": data[:40], "upgrade ddgen": newer} {
		if _, err := reopen(t, path, data); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
}

func TestACutTraceHasOnlyTrueEdges(t *testing.T) {
	data, path := sample(t)
	// An event's id may change when its goroutine's origin is cut off, but its kind, time and Seq do not.
	pairs := func(run *history.Run) map[[2]string]bool {
		defer run.Close()
		labels, found := map[string]string{}, map[[2]string]bool{}
		finish(t, run, history.Options{}, func(e *history.Event) {
			labels[e.ID()] = fmt.Sprint(e.Kind, e.Lamport, e.Seq)
			for _, cause := range append(slices.Clip(e.After), e.From) {
				if cause.Exists() {
					found[[2]string{labels[cause.ID()], labels[e.ID()]}] = true
				}
			}
		})
		return found
	}
	whole, err := reopen(t, path, data)
	if err != nil {
		t.Fatal(err)
	}
	truth, partial := pairs(whole), 0
	for size := 0; size < len(bytes.TrimRight(data, "\x00")); size += 7 {
		run, err := reopen(t, path, data[:size])
		if err != nil {
			continue
		}
		if len(run.Damage) != 1 {
			t.Errorf("cut at %d: the damage is %q", size, run.Damage)
		}
		checkPrinters(t, run)
		for edge := range pairs(run) {
			partial++
			if !truth[edge] {
				t.Errorf("cut at %d: the edge %v is invented", size, edge)
			}
		}
	}
	if partial == 0 {
		t.Error("no cut left an edge")
	}
}
