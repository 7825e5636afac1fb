package indirect

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/guard"

	"indirect/library"
)

const soon = 2 * time.Millisecond

// later is long enough for a timer that was set to fire soon to have done so, if it is going to.
const later = 20 * time.Millisecond

func TestHandedAfterFunc(t *testing.T) {
	want(t, library.Stop(never(t)), true)

	fired := make(chan bool, 2)
	timer := time.AfterFunc(time.Minute, func() { fired <- true })
	want(t, library.Reset(timer, soon), true)
	select {
	case <-fired:
	case <-time.After(30 * time.Second):
		t.Fatal("a timer fired later than it was reset to")
	}
	want(t, library.Stop(timer), false)
	time.Sleep(later)
	outlast()
	want(t, len(fired), 0)
}

func TestHandedTimer(t *testing.T) {
	timer := time.NewTimer(soon)
	library.Reset(timer, time.Hour)
	select {
	case <-timer.C:
		t.Error("a timer fired sooner than it was reset to")
	case <-time.After(later):
	}

	began := time.Now()
	want(t, library.Reset(timer, later), true)
	<-timer.C
	want(t, time.Since(began) < time.Minute, true)
	want(t, library.Stop(timer), false)

	timer.Reset(later)
	<-timer.C
	want(t, library.Stop(timer), false)
}

func TestHandedTicker(t *testing.T) {
	ticker := time.NewTicker(time.Hour)
	library.ResetTicker(ticker, soon)
	for range 3 {
		select {
		case <-ticker.C:
		case <-time.After(30 * time.Second):
			t.Fatal("a ticker kept its old period")
		}
	}
	library.StopTicker(ticker)
	select {
	case <-ticker.C:
		t.Error("a stopped ticker ticked")
	case <-time.After(later):
	}
}

// A replay checks the result of the last addition, and so the order in which a dependency took the lock.
func TestHandedLock(t *testing.T) {
	var mutex sync.Mutex
	var group sync.WaitGroup
	var hash int64
	for id := range int64(3) {
		group.Go(func() {
			for range 10 {
				guard.With(&mutex, func() { hash = hash*31 + id })
				runtime.Gosched()
			}
		})
	}
	group.Wait()
	new(atomic.Int64).Add(hash)
}
