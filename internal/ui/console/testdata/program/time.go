package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

func timeout() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	began, timer := time.Now(), time.After(2*time.Second)
	asked, answer := make(chan bool, 1), make(chan int)
	go func() {
		asked <- true
		time.Sleep(100 * time.Millisecond)
		answer <- 42
	}()
	select {
	case <-answer:
		fmt.Println("answered in time:", time.Since(began) < 2*time.Second)
	case <-timer:
		fmt.Println("timed out")
	case <-ctx.Done():
		fmt.Println("timed out")
	}
}

func nap() {
	began := time.Now()
	time.Sleep(time.Hour)
	fmt.Println("slept an hour:", time.Since(began) >= time.Hour)
}

// forever counts until a console makes it stop.
func forever() {
	ticks := make(chan int, 1)
	stop := make(chan int, 1)
	fmt.Println("counting")
	for count := 0; ; count++ {
		select {
		case status := <-stop:
			os.Exit(status)
		case ticks <- count:
			<-ticks
			time.Sleep(time.Millisecond)
		}
	}
}
