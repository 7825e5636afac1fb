//go:build unix

package summary_test

import (
	"errors"
	"io"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/groupquery"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
	"github.com/ddgen/ddgen/internal/ui/report/groupreport"
	"github.com/ddgen/ddgen/internal/ui/report/summary"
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
	{"requests", 10_000_000, func(main *historytest.Goroutine, events int) {
		done := main.Make(0)
		for range events / 10 {
			g := main.Go()
			for range 3 {
				g.Hand(done, main)
			}
			g.Do(trace.Now, nil)
			g.Do(trace.End, nil)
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

// watchMemory samples what Go holds of the system's memory. The function that it returns stops that, and gives the peak in bytes.
func watchMemory() func() uint64 {
	debug.FreeOSMemory()
	result := make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for peak, tick := uint64(0), time.Tick(10*time.Millisecond); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case result <- peak:
				return
			case <-tick:
			}
		}
	}()
	return func() uint64 { return <-result }
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func printGroups(divide func(*eventgraph.Graph) *groups.Partition) func(*history.Run) error {
	return func(run *history.Run) error {
		graph, err := eventgraph.Load(run, nil)
		if err != nil {
			return err
		}
		return groupreport.NewPage(io.Discard, &groupquery.Selection{Catalog: divide(graph).Shapes()}, false).WriteSummary()
	}
}

// BenchmarkRead does the work of `ddgen show`, `ddgen events --json`, `ddgen groups` and `ddgen groups --molecules`.
// MB-peak includes garbage, and leaves out the mapped trace.
func BenchmarkRead(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			p := historytest.Start(b, b.TempDir(), "app")
			shape.write(p.Main.At(p.Site(1, "c", "")), shape.events)
			measure := func(name string, command func(*history.Run) error) {
				b.Run(name, func(b *testing.B) {
					peak, began := watchMemory(), processorTime(b)
					for b.Loop() {
						run, err := history.Open(p.Path)
						if err != nil {
							b.Fatal(err)
						}
						if err := errors.Join(command(run), run.Close()); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*shape.events), "ns/event")
					b.ReportMetric((processorTime(b)-began).Seconds()/float64(b.N), "cpu-s/op")
					b.ReportMetric(float64(peak())/1e6, "MB-peak")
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
				return eventlist.Write(io.Discard, run.Walk(history.Options{}).Events(), eventlist.JSON(run))
			})
			measure("groups", printGroups(groups.Atoms))
			measure("molecules", printGroups(groups.Molecules))
		})
	}
}
