package history_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
	"github.com/ddgen/ddgen/internal/ui/report/summary"
	"github.com/ddgen/ddgen/logging/trace"
)

const bytesPerRecord = 10

// scribble writes records that are well formed and mean nothing. Their numbers are mostly small, so that they meet.
func scribble(p *process, data []byte) {
	p.Site(1, "c\x1b[2J", "c <- \u009b\u202e")
	p.Site(2, "", "")
	number := func(b byte) uint64 {
		if b >= 250 {
			return math.MaxUint64 >> (12 * (b - 250))
		}
		return uint64(b % 5)
	}
	seqs, times, orders := map[uint64]uint64{1: 1}, map[uint64]clock.Lamport{1: 1}, map[uint64]uint64{}
	for b := range slices.Chunk(data[:len(data)-len(data)%bytesPerRecord], bytesPerRecord) {
		g := max(number(b[1]), 2)
		r := trace.Record{
			Kind: trace.Kind(1 + b[0]%48), Goroutine: g, Seq: seqs[g], Lamport: times[g] + clock.Lamport(b[2]%4),
			Site: uint32(b[3] % 3), Object: number(b[4]), Value: int64(number(b[5])), Payload: b[5:6],
		}
		if b[0] >= 96 {
			r.Kind = []trace.Kind{trace.Start, trace.Go, trace.Send, trace.Recv, trace.Declare, trace.Block, trace.Parent, trace.Key}[b[0]%8]
		}
		if b[6] >= 128 {
			r.Flags = trace.Flags(1 << (b[6] % 8))
		}
		orders[r.Object]++
		if b[7] >= 192 {
			r.Order = number(b[7])
		} else {
			r.Order = orders[r.Object]
		}
		if b[8] >= 128 {
			r.Cause = trace.Ref{Object: r.Object, Order: r.Order - number(b[9])}
		} else if b[8] >= 96 {
			r.Cause = trace.Ref{Object: number(b[8]), Order: number(b[9])}
		}
		switch r.Kind {
		case trace.Block:
			r.Payload = []byte{b[5] % 48, b[8] % 4, b[9] % 5}
		case trace.Declare:
			r.Value = int64(b[5] % 14)
		}
		times[g] = r.Lamport
		if r.Kind.IsEvent() {
			seqs[g]++
		}
		p.Write(r)
	}
}

// end gives the process one of the endings that findings tell apart.
func end(t *testing.T, p *process, choice int) {
	crashes := []string{"", "", "", findings.AllAsleep, findings.TestDeadlocked, "panic: test timed out", "panic: close of closed channel"}
	choice %= len(crashes)
	if choice == 0 {
		return
	}
	crash := crashes[choice]
	if crash != "" {
		crash += "\n\ngoroutine 2 [select]:\nmain.\x1b()\n\t\x1b.go:1\n"
	}
	if err := errors.Join(
		exits.Record(filepath.Dir(p.Path), 1, trace.Exit{Status: min(choice-1, 2)}),
		os.WriteFile(strings.TrimSuffix(p.Path, ".trace")+".crash", []byte(crash), 0o600),
	); err != nil {
		t.Fatal(err)
	}
}

// FuzzRecords requires of any records at all that ids are unique, that edges
// lead from earlier events, and that the printers give clean text and valid JSON.
func FuzzRecords(f *testing.F) {
	for seed := range byte(150) {
		data := make([]byte, (10+int(seed))*bytesPerRecord)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it never fails
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		run := play(t, func(p *process) {
			scribble(p, data)
			end(t, p, len(data)/bytesPerRecord)
		})
		if all := ids(run); len(slices.Compact(slices.Clone(all))) != len(all) {
			t.Errorf("ids repeat: %v", all)
		}
		seen, delivered := map[string]bool{}, map[string]bool{}
		finish(t, run, history.Options{Vectors: true}, func(e *history.Event) {
			causes := slices.Clone(e.After)
			if e.From.Exists() {
				if !e.IsDelivery() || e.From.Kind != trace.Send || delivered[e.From.ID()] {
					t.Errorf("%s cannot have its value from %s", e.ID(), e.From.ID())
				}
				causes, delivered[e.From.ID()] = append(causes, e.From), true
			}
			for _, cause := range causes {
				if !seen[cause.ID()] || !cause.HappensBefore(e.Ref) {
					t.Errorf("%s does not come after its cause %s", e.ID(), cause.ID())
				}
			}
			if seen[e.ID()] {
				t.Errorf("%s comes twice", e.ID())
			}
			seen[e.ID()] = true
		})
		checkPrinters(t, run)
	})
}

func checkPrinters(t *testing.T, run *history.Run) {
	page, err := summary.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	var text, lines bytes.Buffer
	walk := run.Walk(history.Options{Vectors: true})
	if err := errors.Join(page.WriteText(&text, true, findings.Style{}), eventlist.Write(&text, walk.Events(), eventlist.Text(run)),
		page.WriteJSON(&lines), eventlist.Write(&lines, walk.Events(), eventlist.JSON(run))); err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines.Bytes()) {
		if !json.Valid(line) {
			t.Errorf("bad JSON: %s", line)
		}
	}
	for _, r := range text.String() + lines.String() {
		if r != '\n' && !unicode.IsGraphic(r) {
			t.Fatalf("the output holds %q", r)
		}
	}
}
