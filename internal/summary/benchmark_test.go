package summary_test

import (
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/historytest"
	"github.com/ddgen/ddgen/internal/listing"
	"github.com/ddgen/ddgen/internal/summary"
	"github.com/ddgen/ddgen/logging/trace"
)

// The shapes of run that are read. Each writes about the given number of events.
var shapes = []struct {
	name   string
	events int
	write  func(main *historytest.Goroutine, events int)
}{
	{"pool", 10_000_000, func(main *historytest.Goroutine, events int) {
		jobs, results := main.Make(64), main.Make(0)
		var workers [8]*historytest.Goroutine
		for i := range workers {
			workers[i] = main.Go()
		}
		for i := range events / 4 {
			worker := workers[i%len(workers)]
			worker.Do(trace.Recv, jobs, main.Do(trace.Send, jobs))
			worker.Hand(results, main)
		}
	}},
	{"channels", 10_000_000, func(main *historytest.Goroutine, events int) {
		for range events / 4 {
			c := main.Make(1)
			send := main.Do(trace.Send, c)
			main.Do(trace.Close, c)
			main.Do(trace.Recv, c, send)
		}
	}},
	{"goroutines", 5_000_000, func(main *historytest.Goroutine, events int) {
		done := main.Make(0)
		alive := make([]*historytest.Goroutine, events/5)
		for i := range alive {
			alive[i] = main.Go()
		}
		for _, g := range alive {
			g.Hand(done, main)
			g.Do(trace.End, nil)
		}
	}},
}

// BenchmarkRead does the work of `ddgen show` and `ddgen events --json`.
// MB-heap is the heap's size when the work ends, garbage included.
func BenchmarkRead(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			p := historytest.Start(b, b.TempDir(), "app")
			shape.write(p.Main.At(p.Site(1, "c", "")), shape.events)
			measure := func(name string, command func(*history.Run) error) {
				b.Run(name, func(b *testing.B) {
					var memory runtime.MemStats
					for b.Loop() {
						run, err := history.Open(p.Path)
						if err != nil {
							b.Fatal(err)
						}
						if err := errors.Join(command(run), run.Close()); err != nil {
							b.Fatal(err)
						}
						runtime.ReadMemStats(&memory)
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*shape.events), "ns/event")
					b.ReportMetric(float64(memory.HeapInuse)/1e6, "MB-heap")
				})
			}
			measure("show", func(run *history.Run) error {
				page, err := summary.Of(run)
				if err != nil {
					return err
				}
				return page.WriteText(io.Discard, false, findings.Style{})
			})
			measure("events", func(run *history.Run) error {
				return listing.Write(io.Discard, run.Walk(history.Options{}).Events(), listing.JSON(run))
			})
		})
	}
}
