package match

import (
	"errors"
	"io"
	"runtime"
	"strconv"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A pool is a run in which main gives each worker a job, and takes the results, round after round.
type pool struct {
	workers, rounds int
	marks           bool // a worker marks each job with its number, as n
	odd             int  // the worker, from 1, that closes results in the last round instead of answering
}

func (p pool) write(t testing.TB) string {
	process := historytest.Start(t, t.TempDir(), "app")
	main := process.Main
	jobs := main.At(process.Site(10, "jobs", "jobs := make(chan int, n)")).Make(uint64(p.workers))
	results := main.At(process.Site(11, "results", "results := make(chan int)")).Make(0)
	spawn, give, collect := process.Site(12, "worker", "go worker()"), process.Site(13, "jobs", "jobs <- job"), process.Site(14, "results", "<-results")
	take, mark := process.Site(20, "jobs", "job := <-jobs"), process.Site(21, "working", "//ddgen:mark working n")
	answer, slip := process.Site(22, "results", "results <- job"), process.Site(23, "results", "close(results)")
	workers := make([]*historytest.Goroutine, p.workers)
	for i := range workers {
		workers[i] = main.At(spawn).Go()
	}
	for round := range p.rounds {
		for i, worker := range workers {
			worker.At(take).Do(trace.Recv, jobs, main.At(give).Do(trace.Send, jobs))
			if p.marks {
				worker.At(mark).Log(trace.Record{Kind: trace.Mark, Payload: []byte(`{"n":` + strconv.Itoa(round*p.workers+i) + "}")}, nil)
			}
		}
		for i, worker := range workers {
			if round < p.rounds-1 || i+1 != p.odd {
				worker.At(answer).Hand(results, main.At(collect))
			}
		}
	}
	if p.odd > 0 {
		workers[p.odd-1].At(slip).Do(trace.Close, results)
	}
	return process.Path
}

const poolModel = `behavior Job = recv jobs; send results
model Pool {
	watch close
	main: go worker+
	for Round {
		main: send jobs+; recv results+
		all worker: Job
	}
}
`

// BenchmarkMatch does the work of ddgen match on 10 million events, from opening the trace to the text.
// MB-peak is the most memory that the process has had from the system, so run one case at a time.
func BenchmarkMatch(b *testing.B) {
	SpareMemory()
	for _, c := range []struct {
		name, model string
		pool
	}{
		{"rounds", poolModel, pool{workers: 1000, rounds: 2500}},
		{"mismatch", poolModel, pool{workers: 1000, rounds: 2500, odd: 7}},
		{"tiny", poolModel, pool{workers: 1, rounds: 2_500_000}},
		{"crowd", poolModel, pool{workers: 100_000, rounds: 25}},
		{"flat", "behavior Job = recv jobs; send results\nmodel Pool {\nmain: (send jobs | recv results)*\nall worker: Job*\n}", pool{workers: 8, rounds: 312_500}},
		{"queries", poolModel + "assert Round: len(Job) == 8 && !concurrent(previous, this) || index == 1\npartition Job by goroutine", pool{workers: 8, rounds: 312_500}},
		{"values", "model Pool { all worker: (recv jobs; mark working where (n >= 0); send results)* }", pool{workers: 8, rounds: 250_000, marks: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			path := c.write(b)
			for b.Loop() {
				run, err := history.Open(path)
				if err != nil {
					b.Fatal(err)
				}
				_, report, err := tryMatch(run, c.model)
				if err != nil || report.Matched != (c.odd == 0) {
					b.Fatalf("got %+v, %v", report, err)
				}
				if err := errors.Join((&Answer{Report: report}).WriteText(io.Discard, false), run.Close()); err != nil {
					b.Fatal(err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB-peak")
		})
	}
}
