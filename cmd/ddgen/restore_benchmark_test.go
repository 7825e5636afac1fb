package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// BenchmarkSeek records each pattern under each policy in 50 epochs, and replays the last five: from the
// trace alone, then as the command does by default, with an index if it wants one, and again by the kept route. Times are CPU times.
func BenchmarkSeek(b *testing.B) {
	w, count := newRestoreFixture(b, filepath.Join("testdata", "traffic")), regexp.MustCompile(`: (\d+) of \d+ intervals`)
	for _, pattern := range []string{"ring", "pipeline", "workers", "stencil", "server", "random"} {
		for _, policy := range []string{"epoch", "domino", "bounded", "all", "none"} {
			b.Run(pattern+"/"+policy, func(b *testing.B) {
				for b.Loop() {
					r := w.record(b, pattern, "DDGEN_LOG="+policy, "DDGEN_CHECKPOINT_EVERY=2000")
					var counts struct{ Logged, Messages float64 }
					if err := json.Unmarshal([]byte(r.ddgen(b, "show", "--json").out), &counts); err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(100*counts.Logged/counts.Messages, "%logged")
					measure := func(name string, flags ...string) (indexed bool) {
						got := r.ddgen(b, append([]string{"replay"}, flags...)...)
						if got.out != r.out {
							b.Fatalf("the result is %q, want %q\n%s", got.out, r.out, got.messages)
						}
						b.ReportMetric(float64(got.cpu.Milliseconds()), name+"-ms")
						if found := count.FindStringSubmatch(got.messages); found != nil {
							intervals, _ := strconv.ParseFloat(found[1], 64) // they are digits
							b.ReportMetric(intervals, name+"-intervals")
						}
						return len(r.indexes()) > 0
					}
					from := fmt.Sprint("--from=", r.epochs-5)
					measure("whole")
					measure("trace", from, "--no-index")
					if measure("first", from) {
						measure("indexed", from, "--pure=none") // another request, which is planned anew
						r.ddgen(b, "replay", from)
					}
					measure("again", from)
				}
			})
		}
	}
}
