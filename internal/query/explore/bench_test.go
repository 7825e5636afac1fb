package explore

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/base/netfault"
)

// BenchmarkSchedules searches sound programs: three goroutines that take two locks each, and a request to an httptest server.
// Each schedule is a process, so "bare" gives the rate at which the machine starts a Go program that does nothing.
func BenchmarkSchedules(b *testing.B) {
	const runs = 1000
	jobs := runtime.GOMAXPROCS(0)
	measure := func(b *testing.B, thousand func()) {
		for b.Loop() {
			thousand()
		}
		b.ReportMetric(float64(b.N*runs)/b.Elapsed().Seconds(), "schedules/s")
	}
	for _, c := range [][]string{{"bugs", "lock_order"}, {"services", "http1"}} {
		b.Run(c[1], func(b *testing.B) {
			program := buildProgram(b, c[0])
			measure(b, func() { searchFor(b, program, Options{Runs: runs, Seed: 1, Jobs: jobs}, c[1], "fixed") })
		})
	}
	b.Run("bare", func(b *testing.B) {
		bare := filepath.Join(b.TempDir(), "bare.exe")
		if output, err := exec.Command("go", "build", "-o", bare, filepath.Join("testdata", "bare.go")).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		measure(b, func() {
			var group errgroup.Group
			group.SetLimit(jobs)
			for range runs {
				group.Go(exec.Command(bare).Run)
			}
			if err := group.Wait(); err != nil {
				b.Fatal(err)
			}
		})
	})
}

// BenchmarkStrategies gives, for each bug and each strategy alone, the share of the schedules that show it. "all" is the mix.
func BenchmarkStrategies(b *testing.B) {
	for _, folder := range []string{"bugs", "services"} {
		b.Run(folder, func(b *testing.B) {
			program := buildProgram(b, folder)
			files, _ := filepath.Glob("*_*.go")
			for _, file := range files {
				name := strings.TrimSuffix(file, ".go")
				for _, mix := range append(slices.Collect(slices.Chunk(strategies, 1)), strategies) {
					label := mix[0].name
					if len(mix) > 1 {
						label = "all"
					}
					b.Run(name+"/"+label, func(b *testing.B) {
						s := newExplorer(targetOf(program, name), withDefaults(b, Options{Seed: 1, Jobs: runtime.GOMAXPROCS(0)}), b.TempDir())
						s.strategies = mix
						if needsFaults(b, file) {
							s.Faults = netfault.Failures
						}
						b.ReportMetric(100*shareOfHits(b, s), "%hits")
					})
				}
			}
		})
	}
}

// shareOfHits runs a batch for each round of b.
func shareOfHits(b *testing.B, s *explorer) float64 {
	hits, runs := 0, 0
	for b.Loop() {
		trials := s.next(batch)
		if err := s.runAll(b.Context(), trials, nil); err != nil {
			b.Fatal(err)
		}
		for _, t := range trials {
			s.measure(t)
			hits, runs = hits+min(len(t.findings), 1), runs+1
		}
	}
	return float64(hits) / float64(runs)
}
