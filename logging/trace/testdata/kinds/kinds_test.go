// Package kinds is the program that wrote the run in ../version1. It was built by
//
//	ddgen test -c -trimpath
//
// and run from / with a line on its standard input, and with no environment but
// DDGEN_OUT, DDGEN_CLOCK=vector and DDGEN_KEEP_PROGRAM=0.
package kinds

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestMain(m *testing.M) { os.Exit(m.Run()) }

//ddgen:ignore
func unseen(f func()) { go f() }

func TestChannels(*testing.T) {
	direct, buffered := make(chan int), make(chan int, 1)
	buffered <- 7
	go func() { direct <- len(buffered) }()
	waiting := <-direct
	//ddgen:snapshot
	select {
	case buffered <- waiting:
	default:
	}
	<-buffered
	unseen(func() { close(direct) })
	<-direct
	defer func() { recover() }()
	close(direct)
}

func TestLocks(*testing.T) {
	var mutex sync.RWMutex
	var group sync.WaitGroup
	changed := sync.NewCond(&mutex)
	mutex.Lock()
	mutex.TryRLock()
	group.Go(func() {
		mutex.RLock()
		changed.Signal()
		mutex.RUnlock()
		changed.Broadcast()
	})
	changed.Wait()
	mutex.Unlock()
	group.Wait()
}

func TestValues(*testing.T) {
	var once sync.Once
	var count atomic.Int64
	var table sync.Map
	var pool sync.Pool
	once.Do(func() { count.Add(-3) })
	once.Do(nil)
	table.Store("key", count.Load())
	pool.Put(&count)
	pool.Get()
	io.ReadAll(os.Stdin)
	for key := range map[int]bool{1: true, 2: true} {
		rand.IntN(100 * key)
	}
}

func TestTime(t *testing.T) {
	t.Run("real", func(t *testing.T) {
		t.Parallel()
		ctx, cancel := context.WithDeadline(context.Background(), time.Now().Add(5*time.Millisecond))
		<-ctx.Done()
		cancel()
		_ = ctx.Err()
	})
	synctest.Test(t, func(*testing.T) {
		ticker := time.NewTicker(time.Second)
		time.AfterFunc(time.Minute, ticker.Stop)
		<-ticker.C
		time.Sleep(time.Hour)
	})
}
