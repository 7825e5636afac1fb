package rt_test

import (
	"io"
	runtimetrace "runtime/trace"
	"sync"
	"testing"

	"github.com/ddgen/ddgen/rt"
)

// Each workload is written twice: as a user would, and as the rewriter would leave it.
// An operation of a benchmark is one message through the whole workload.

func init() { rt.DropBenchmarkRun() }

// A maker is what the rewriter puts around a make.
type maker func(rt.Site, chan int) chan int

// compare runs a workload natively, under runtime/trace, and recorded: with channels that are proved
// to stay in instrumented code, and with channels that may leave it. It must return the sum of 0 to n-1.
func compare(b *testing.B, native func(n int) int, recorded func(made maker, n int) int) {
	runUnrecorded(b, native)
	b.Run("recorded", func(b *testing.B) { measure(b, func(n int) int { return recorded(rt.MadeConfined, n) }) })
	b.Run("recorded-exposed", func(b *testing.B) { measure(b, func(n int) int { return recorded(rt.Made, n) }) })
}

func measure(b *testing.B, workload func(int) int) {
	b.ReportAllocs()
	if sum := workload(b.N); sum != b.N*(b.N-1)/2 {
		b.Fatalf("%d messages add up to %d", b.N, sum)
	}
}

func runUnrecorded(b *testing.B, native func(int) int) {
	b.Run("native", func(b *testing.B) { measure(b, native) })
	b.Run("runtime-trace", func(b *testing.B) {
		if err := runtimetrace.Start(io.Discard); err != nil {
			b.Skip(err)
		}
		defer runtimetrace.Stop()
		measure(b, native)
	})
}

func produce(c chan<- int, from, n, step int) {
	for i := from; i < n; i += step {
		c <- i
	}
	close(c)
}

func startProducer(c chan<- int, from, n, step int) {
	go rt.Go(here, func() {
		for i := from; i < n; i += step {
			rt.Send(here, c, i)
		}
		rt.Close(here, c)
	})()
}

func relay(from <-chan int, to chan<- int, work func(int) int) {
	for v := range from {
		to <- work(v)
	}
}

func relayRecorded(from <-chan int, to chan<- int, work func(int) int) {
	for v, ok := rt.RecvOK(here, from); ok; v, ok = rt.RecvOK(here, from) {
		rt.Send(here, to, work(v))
	}
}

func total(c <-chan int, work func(int) int) (sum int) {
	for v := range c {
		sum += work(v)
	}
	return sum
}

func totalRecorded(c <-chan int, work func(int) int) (sum int) {
	for v, ok := rt.RecvOK(here, c); ok; v, ok = rt.RecvOK(here, c) {
		sum += work(v)
	}
	return sum
}

func noWork(v int) int { return v }

// someWork takes about 5 µs, and returns v.
func someWork(v int) int {
	hash := uint64(v) | 1
	for range 2400 {
		hash = (hash ^ hash>>31) * 0x9E3779B97F4A7C15
	}
	if hash == 0 {
		return -1
	}
	return v
}

func BenchmarkPingPong(b *testing.B) {
	compare(b, func(n int) (sum int) {
		ping, pong := make(chan int), make(chan int)
		defer close(ping)
		go relay(ping, pong, noWork)
		for i := range n {
			ping <- i
			sum += <-pong
		}
		return sum
	}, func(made maker, n int) (sum int) {
		ping, pong := made(here, make(chan int)), made(here, make(chan int))
		defer rt.Close(here, ping)
		go rt.Go(here, func() { relayRecorded(ping, pong, noWork) })()
		for i := range n {
			rt.Send(here, ping, i)
			sum += rt.Recv(here, pong)
		}
		return sum
	})
}

func BenchmarkBuffered(b *testing.B) {
	compare(b, func(n int) int {
		c := make(chan int, 128)
		go produce(c, 0, n, 1)
		return total(c, noWork)
	}, func(made maker, n int) int {
		c := made(here, make(chan int, 128))
		startProducer(c, 0, n, 1)
		return totalRecorded(c, noWork)
	})
}

func BenchmarkPool(b *testing.B) {
	compare(b, func(n int) int {
		jobs, results := make(chan int, 8), make(chan int, 8)
		go produce(jobs, 0, n, 1)
		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() { relay(jobs, results, noWork) })
		}
		go func() { workers.Wait(); close(results) }()
		return total(results, noWork)
	}, func(made maker, n int) int {
		jobs, results := made(here, make(chan int, 8)), made(here, make(chan int, 8))
		startProducer(jobs, 0, n, 1)
		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() { relayRecorded(jobs, results, noWork) })
		}
		go func() { workers.Wait(); rt.Close(here, results) }()
		return totalRecorded(results, noWork)
	})
}

func BenchmarkSelect(b *testing.B) {
	compare(b, func(n int) (sum int) {
		var c [4]chan int
		for i := range c {
			c[i] = make(chan int)
			go produce(c[i], i, n, len(c))
		}
		for open := len(c); open > 0; {
			var v, i int
			var ok bool
			select {
			case v, ok = <-c[0]:
			case v, ok = <-c[1]:
				i = 1
			case v, ok = <-c[2]:
				i = 2
			case v, ok = <-c[3]:
				i = 3
			}
			sum += v
			if !ok {
				c[i], open = nil, open-1
			}
		}
		return sum
	}, func(made maker, n int) (sum int) {
		var c [4]chan int
		for i := range c {
			c[i] = made(here, make(chan int))
			startProducer(c[i], i, n, len(c))
		}
		for open := len(c); open > 0; {
			i, v, ok := receiveFromAny(&c)
			sum += v
			if !ok {
				c[i], open = nil, open-1
			}
		}
		return sum
	})
}

func receiveFromAny(c *[4]chan int) (i, v int, ok bool) {
	r0, r1, r2, r3 := rt.Receiving(here, c[0]), rt.Receiving(here, c[1]), rt.Receiving(here, c[2]), rt.Receiving(here, c[3])
	i = rt.Select(here, func(debugger rt.Debugger) rt.Choice {
		select {
		case r0.Value, r0.OK = <-r0.Chan():
			return 0
		case r1.Value, r1.OK = <-r1.Chan():
			return 1
		case r2.Value, r2.OK = <-r2.Chan():
			return 2
		case r3.Value, r3.OK = <-r3.Chan():
			return 3
		case debugger <- struct{}{}:
			return rt.Interrupted
		}
	}, r0.Case(), r1.Case(), r2.Case(), r3.Case())
	return i, [...]int{r0.Value, r1.Value, r2.Value, r3.Value}[i], r0.OK || r1.OK || r2.OK || r3.OK
}

func BenchmarkSpawn(b *testing.B) {
	// Rounds keep the number of goroutines alive independent of b.N.
	inRounds := func(round func(from, to int) int) func(int) int {
		return func(n int) (sum int) {
			for from := 0; from < n; from += 100_000 {
				sum += round(from, min(n, from+100_000))
			}
			return sum
		}
	}
	compare(b, inRounds(func(from, to int) (sum int) {
		c := make(chan int)
		go func() {
			for i := from; i < to; i++ {
				go func() { c <- i }()
			}
		}()
		for range to - from {
			sum += <-c
		}
		return sum
	}), func(made maker, n int) int {
		return inRounds(func(from, to int) (sum int) {
			c := made(here, make(chan int))
			go rt.Go(here, func() {
				for i := from; i < to; i++ {
					go rt.Go(here, func() { rt.Send(here, c, i) })()
				}
			})()
			for range to - from {
				sum += rt.Recv(here, c)
			}
			return sum
		})(n)
	})
}

func BenchmarkPipeline(b *testing.B) {
	compare(b, func(n int) int {
		last := make(chan int, 16)
		go produce(last, 0, n, 1)
		for range 2 {
			from, to := last, make(chan int, 16)
			go func() { relay(from, to, someWork); close(to) }()
			last = to
		}
		return total(last, someWork)
	}, func(made maker, n int) int {
		last := made(here, make(chan int, 16))
		startProducer(last, 0, n, 1)
		for range 2 {
			from, to := last, made(here, make(chan int, 16))
			go rt.Go(here, func() { relayRecorded(from, to, someWork); rt.Close(here, to) })()
			last = to
		}
		return totalRecorded(last, someWork)
	})
}

var escaped chan int

// BenchmarkMakeClose is the life of a channel that only signals.
func BenchmarkMakeClose(b *testing.B) {
	compare(b, func(n int) (sum int) {
		for i := range n {
			escaped = make(chan int)
			close(escaped)
			sum += i + <-escaped
		}
		return sum
	}, func(made maker, n int) (sum int) {
		for i := range n {
			escaped = made(here, make(chan int))
			rt.Close(here, escaped)
			sum += i + rt.Recv(here, escaped)
		}
		return sum
	})
}
