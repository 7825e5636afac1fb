package quiesce

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type openTurn struct{}

func (openTurn) TurnIsOver() bool           { return false }
func (openTurn) LongestCall() time.Duration { return time.Second }

func TestYieldWaitsForAChainOfWakeUps(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	first := make(chan bool, 1)
	last := first
	for range 50 {
		from, to := last, make(chan bool, 1)
		last = to
		go func() {
			token := <-from
			runtime.Gosched()
			to <- token
		}()
	}
	first <- true
	var y Yielder
	if _, gaveUp := y.Yield(openTurn{}); gaveUp || len(last) == 0 {
		t.Errorf("gave up: %t; the token has arrived: %t", gaveUp, len(last) > 0)
	}
}

func TestYieldGivesUpOnceOnALoopOfYields(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var stop atomic.Bool
	var loop sync.WaitGroup
	loop.Go(func() {
		for !stop.Load() {
			runtime.Gosched()
		}
	})
	var y Yielder
	_, first := y.Yield(openTurn{})
	_, second := y.Yield(openTurn{})
	computed := y.AnyComputes()
	stop.Store(true)
	loop.Wait()
	y.Yield(openTurn{})
	if !first || second || !computed || y.AnyComputes() {
		t.Errorf("gave up %t and then %t; saw it compute %t, and after its end %t", first, second, computed, y.AnyComputes())
	}
}
