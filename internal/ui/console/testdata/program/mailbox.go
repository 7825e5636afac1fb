package main

import (
	"errors"
	"fmt"
	"os"
	"time"
)

type job struct {
	ID    int
	Name  string
	Tags  []string
	limit time.Duration
}

type settings struct {
	retries int
	weights map[string]int
}

func drain[T any](c chan T) (got []T) {
	close(c)
	for v := range c {
		got = append(got, v)
	}
	return got
}

func mailbox() {
	jobs := make(chan job, 4)
	spare := make(chan job, 1)
	notes := make(chan any, 4)
	done := make(chan int, 1)
	bonus, config := 0, &settings{1, map[string]int{"a": 1}}
	for i := 1; i <= 3; i++ {
		jobs <- job{ID: i}
	}
	notes <- "\x1b[2J"
	notes <- errors.New("late")
	notes <- &job{ID: 9}
	close(done)
	gate := make(chan bool, 1)
	gate <- true
	fmt.Println(drain(jobs), drain(spare), len(drain(notes)), bonus, *config, <-done)
}

func shared() {
	signals := make(chan os.Signal, 1)
	sendUnseen(signals)
	<-signals
	close(signals)
}
