package rt_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ddgen/ddgen/rt"
)

// BenchmarkMutex is a lock and an unlock that nobody contends for.
func BenchmarkMutex(b *testing.B) {
	mutex := new(sync.Mutex)
	runUnrecorded(b, func(n int) (sum int) {
		for i := range n {
			mutex.Lock()
			sum += i
			mutex.Unlock()
		}
		return sum
	})
	b.Run("recorded", func(b *testing.B) {
		measure(b, func(n int) (sum int) {
			for i := range n {
				rt.Mutex(here, mutex).Lock()
				sum += i
				rt.Mutex(here, mutex).Unlock()
			}
			return sum
		})
	})
}

func BenchmarkAtomicAdd(b *testing.B) {
	runUnrecorded(b, func(n int) int {
		sum := new(int64)
		for i := range n {
			atomic.AddInt64(sum, int64(i))
		}
		return int(*sum)
	})
	b.Run("recorded", func(b *testing.B) {
		measure(b, func(n int) int {
			sum := new(int64)
			for i := range n {
				rt.AtomicUpdate(here, atomic.AddInt64)(sum, int64(i))
			}
			return int(*sum)
		})
	})
}
