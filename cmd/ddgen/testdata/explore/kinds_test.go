package suite

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// count adds one twice at once, and may lose an update.
func count() int32 {
	var n atomic.Int32
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { n.Store(n.Load() + 1) })
	}
	wg.Wait()
	return n.Load()
}

func TestTable(t *testing.T) {
	for _, name := range []string{"one", "two"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if count() != 2 {
				t.Error("lost an update")
			}
		})
	}
	t.Run("sound", func(*testing.T) { count() })
}

var setting atomic.Int32

func use(t *testing.T, value int32) {
	t.Parallel()
	if setting.Store(value); setting.Load() != value {
		t.Error("another test changed the setting")
	}
}

func TestParallelOne(t *testing.T) { use(t, 1) }
func TestParallelTwo(t *testing.T) { use(t, 2) }

func Example_count() {
	fmt.Println(count())
	// Output: 2
}

func TestBubbleLoses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if time.Sleep(time.Hour); count() != 2 {
			t.Error("lost an update")
		}
	})
}

func TestSoundBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n atomic.Int32
		began, done := time.Now(), make(chan int)
		for range 2 {
			go func() {
				n.Add(1)
				time.Sleep(time.Hour)
				done <- 1
			}()
		}
		if synctest.Wait(); n.Load() != 2 {
			t.Error("Wait returned early")
		}
		if _, _ = <-done, <-done; time.Since(began) != time.Hour {
			t.Error("the bubble's time is off")
		}
	})
}

// With real time, this would run into --timeout.
func TestSoundHour(t *testing.T) {
	began := time.Now()
	<-time.After(time.Hour)
	if took := time.Since(began); took < time.Hour || took > time.Hour+time.Second {
		t.Errorf("an hour took %v", took)
	}
}

func TestSoundWatchdog(t *testing.T) {
	time.AfterFunc(time.Minute, func() { panic("the test hangs") })
	count()
}

func TestSoundStraggler(*testing.T) {
	c := make(chan int)
	go func() { <-c }()
	go func() {
		for range 30 {
			time.Sleep(time.Second)
		}
		close(c)
	}()
}

func TestSoundPoll(*testing.T) {
	var done atomic.Bool
	time.AfterFunc(10*time.Millisecond, func() { done.Store(true) })
	for !done.Load() {
		runtime.Gosched()
	}
}

func TestSoundLongPoll(*testing.T) {
	var done atomic.Bool
	time.AfterFunc(time.Second, func() { done.Store(true) })
	for !done.Load() {
		runtime.Gosched()
	}
}

func TestSoundMemStats(*testing.T) {
	done := background(func() { runtime.GC() })
	runtime.ReadMemStats(new(runtime.MemStats))
	<-done
}

func TestLeakAfterSleep(*testing.T) {
	c := make(chan int)
	go func() {
		time.Sleep(time.Minute)
		c <- 1
	}()
}

// A watchdog that the end of the test outruns must not hide the leak.
func TestLeakBeforeWatchdog(*testing.T) {
	time.AfterFunc(time.Minute, func() { panic("the test hangs") })
	c := make(chan int)
	go func() { c <- 1 }()
}

func TestDelay(t *testing.T) {
	select {
	case <-background(func() { count() }):
	case <-time.After(200 * time.Millisecond):
		t.Error("too slow")
	}
}

func TestSpinRecorded(*testing.T) {
	var n atomic.Int32
	for n.Store(count()); n.Load() != 2; {
	}
}

func TestSpinUnrecorded(*testing.T) {
	for n := count(); n != 2; {
	}
}

func TestSpinAlways(*testing.T) {
	done := make(chan int)
	close(done)
	for {
		select {
		case <-done:
			break
		}
	}
}

func TestRaceRare(*testing.T) {
	var ready atomic.Bool
	shared := 0
	done := background(func() {
		if !ready.Load() {
			shared++
		}
	})
	shared++
	ready.Store(true)
	<-done
}

// Neither the turns nor the timers that part these accesses may order them.
func TestRaceAcrossSleep(*testing.T) {
	shared := 0
	done := background(func() {
		time.Sleep(time.Second)
		shared++
	})
	shared++
	<-done
}

func TestSoundHandovers(*testing.T) {
	var mu sync.Mutex
	shared, c, cond := 0, make(chan int), sync.NewCond(&mu)
	shared++
	time.AfterFunc(time.Millisecond, func() {
		shared++
		c <- 1
	})
	<-c
	ticker := time.NewTicker(time.Millisecond)
	defer ticker.Stop()
	for range 2 {
		go func() {
			<-ticker.C
			mu.Lock()
			defer mu.Unlock()
			shared++
			cond.Broadcast()
		}()
	}
	mu.Lock()
	defer mu.Unlock()
	for shared < 4 {
		cond.Wait()
	}
}

// What a loop does under a lock cannot be seen, so it looks like polling.
func TestSoundLongLoop(t *testing.T) {
	var mu sync.Mutex
	sum := 0
	select {
	case <-background(func() {
		for range 4000 {
			mu.Lock()
			sum++
			mu.Unlock()
		}
	}):
	case <-time.After(time.Minute):
		t.Error("timed out")
	}
}

func TestSoundBusyHelper(*testing.T) {
	var stop atomic.Bool
	var n atomic.Int64
	done := background(func() {
		for !stop.Load() {
			n.Add(1)
		}
	})
	time.Sleep(2 * time.Second)
	stop.Store(true)
	<-done
}
