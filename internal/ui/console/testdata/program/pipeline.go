package main

import (
	"fmt"
	"strings"
)

func produce(numbers chan<- int) {
	for i := 1; i <= 3; i++ {
		numbers <- i
	}
	close(numbers)
}

func square(numbers <-chan int, squares chan<- int) {
	for n := range numbers {
		//ddgen:mark got n
		squares <- n * n
	}
	close(squares)
}

func pipeline() {
	numbers := make(chan int)
	squares := make(chan int)
	go produce(numbers)
	go square(numbers, squares)
	sum := 0
	for s := range squares {
		sum += s
		fmt.Println("sum", sum)
	}
	awaitEnds()
}

// pipe has a dependency that the trace does not show.
func pipe() {
	unseen := newUnseenPipe()
	steps := make(chan int, 2)
	done := make(chan string, 1)
	go func() {
		steps <- 1
		steps <- 2
		unseen.write("x\n")
	}()
	line := unseen.read()
	text := strings.TrimSpace(line)
	done <- text
	fmt.Println(<-done)
	awaitEnds()
}

// relay has a reader whose events are early in Lamport time, though they follow all of the writer's.
func relay() {
	steps, done := make(chan int, 9), make(chan int, 1)
	unseen := newUnseenPipe()
	go func() {
		for i := range 9 {
			steps <- i
		}
		unseen.write("")
	}()
	unseen.read()
	done <- 1
	awaitEnds()
}
