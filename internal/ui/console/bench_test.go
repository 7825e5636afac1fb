//go:build unix

package console

import (
	"syscall"
	"testing"
	"time"
)

// processorTime is that of the console and of the processes that it has ended.
func processorTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// BenchmarkBack works at the end of a run of a million messages.
func BenchmarkBack(b *testing.B) {
	s := newStage(b, buildProgram(b))
	measure := func(name string, f func()) {
		b.Run(name, func(b *testing.B) {
			before := processorTime(b)
			for b.Loop() {
				f()
			}
			b.ReportMetric((processorTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
	s.record("rally", "1000000")
	measure("open", func() { s.open(s.run) })
	s.do("goto end")
	measure("back", func() { s.do("back") })
	s.do("goroutines")
	measure("back and look", func() { s.do("back", "variables") })
	s.do("stats")
	measure("back and a whole replay", func() { s.do("back", "stats") })
	s.live("rally", "1000000")
	s.do("break close ping", "continue")
	measure("back from the present", func() { s.do("back", "continue") })
}
