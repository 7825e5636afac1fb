package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

func sleep(milliseconds time.Duration) { time.Sleep(milliseconds * time.Millisecond) }

func moment() time.Duration { return rand.N(400 * time.Microsecond) }

func contexts() {
	together(4, func(_ int, log func(...any)) {
		for range 25 {
			timeout := moment()
			outer, cancelOuter := context.WithTimeoutCause(context.Background(), timeout, errors.New("late"))
			middle, cancelMiddle := context.WithCancelCause(context.WithValue(outer, "key", 1))
			inner, cancelInner := context.WithDeadline(middle, time.Now().Add(moment()))
			ran := make(chan error, 1)
			stop := context.AfterFunc(inner, func() { ran <- context.Cause(inner) })
			time.AfterFunc(timeout, func() { cancelMiddle(errors.New("middle")) })
			select {
			case <-inner.Done():
			case <-time.After(moment()):
				cancelInner()
			}
			late, cancelLate := context.WithCancel(outer)
			if log(inner.Err(), context.Cause(middle), late.Err()); !stop() {
				log(<-ran)
			}
			cancelOuter()
			cancelLate()
			cancelInner()
			log(context.Cause(late), context.Cause(middle), context.Cause(outer))
		}
	})
}

// causes has cancels race along a chain of contexts, with nothing else to order them.
func causes() {
	var chains [40][3]context.Context
	var cancels [40][3]context.CancelCauseFunc
	for i := range chains {
		ctx := context.Background()
		for depth := range chains[i] {
			ctx, cancels[i][depth] = context.WithCancelCause(ctx)
			chains[i][depth] = ctx
		}
	}
	together(6, func(id int, log func(...any)) {
		for i := range chains {
			cancels[i][(id+i)%3](fmt.Errorf("%d", id))
			log()
		}
	})
	for _, chain := range chains {
		fmt.Print(context.Cause(chain[0]), context.Cause(chain[1]), context.Cause(chain[2]), ";")
	}
	fmt.Println()
}

func timers() {
	ticker := time.NewTicker(200 * time.Microsecond)
	defer ticker.Stop()
	fired := make(chan time.Time, 1000)
	shared := time.AfterFunc(moment(), func() { fired <- time.Now() })
	together(3, func(_ int, log func(...any)) {
		timer := time.NewTimer(moment())
		for range 25 {
			select {
			case now := <-timer.C:
				log(now.Nanosecond())
			case now := <-ticker.C:
				log(now.Nanosecond(), shared.Reset(moment()))
			case now := <-fired:
				log(time.Since(now), shared.Stop())
				ticker.Reset(moment() + 1)
			}
			if !timer.Stop() {
				select {
				case <-timer.C:
					log("stale")
				default:
				}
			}
			log(len(timer.C), timer.Reset(moment()))
		}
	})
}

// sleeps prints in an order that only sleeps decide.
func sleeps() {
	var group sync.WaitGroup
	for id, turn := range rand.Perm(4) {
		group.Go(func() {
			sleep(time.Duration(turn) * 100)
			fmt.Print(id)
		})
	}
	group.Wait()
	fmt.Println()
}

// deadline has one that only a callback notices.
func deadline() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	done := make(chan error)
	context.AfterFunc(ctx, func() { done <- ctx.Err() })
	fmt.Println(<-done)
}

// long waits in each way for as long as $LONG says.
func long() {
	wait := duration("LONG")
	time.Sleep(wait)
	<-time.After(wait)
	done := make(chan bool)
	time.AfterFunc(wait, func() { done <- true })
	<-done
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	context.AfterFunc(ctx, func() { done <- true })
	<-done
	fmt.Println(ctx.Err())
}

// unheeded has a deadline that only uninstrumented code waits for, so the replay's watchdog ends it.
func unheeded() {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
	_ = cancel
	fmt.Println(awaitUnrecorded(ctx))
}

//ddgen:ignore
func awaitUnrecorded(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}
