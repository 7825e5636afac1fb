//go:build unix

package snapshot_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// BenchmarkRing takes a snapshot of a ring each time that its token has gone a
// tenth of the way round, and reports the medians of those after the first lap.
func BenchmarkRing(b *testing.B) {
	binary := build(b, "ring")
	for _, size := range []int{10, 100, 1000, 10000} {
		for _, name := range algorithm.Names() {
			b.Run(fmt.Sprint(size, "/", name), func(b *testing.B) {
				var pauses, controls []int
				for b.Loop() {
					dir, _ := record(b, binary, strconv.Itoa(size), "DDGEN_SNAPSHOT="+name, fmt.Sprint("DDGEN_SNAPSHOT_EVERY=", size/10))
					run, err := history.Open(dir)
					if err != nil {
						b.Fatal(err)
					}
					notes, _, err := readNotes(run.Processes[0].Trace)
					run.Close()
					if err != nil || len(notes) == 0 {
						b.Fatalf("%d snapshots: %v", len(notes), err)
					}
					for _, n := range notes[min(len(notes)/2, 11):] {
						total := 0
						for _, count := range n.Control {
							total += count
						}
						pauses, controls = append(pauses, n.Pause), append(controls, total)
					}
				}
				median := func(values []int) float64 { return float64(slices.Sorted(slices.Values(values))[len(values)/2]) }
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(pauses)/float64(time.Millisecond), "ms/snapshot")
				b.ReportMetric(median(controls), "messages/snapshot")
			})
		}
	}
}
