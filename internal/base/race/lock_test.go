package race

import (
	"runtime"
	"sync"
	"testing"
)

func TestSpinLockExcludesEvenIfItsHolderStalls(t *testing.T) {
	var lock SpinLock
	var count Uint64
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for i := range 2000 {
				lock.Lock()
				seen := count.Load()
				if i%100 == 0 {
					runtime.Gosched()
				}
				count.Publish(seen + 1)
				lock.Unlock()
			}
		})
	}
	group.Wait()
	if count.Load() != 16*2000 {
		t.Errorf("counted %d", count.Load())
	}
}
