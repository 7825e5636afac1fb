package main

import "fmt"

func choice() {
	left := make(chan string, 1)
	right := make(chan string, 1)
	never := make(chan string)
	left <- "l"
	right <- "r"
	for round := range 2 {
		select {
		case v := <-left:
			fmt.Println(round, v)
		case v := <-right:
			fmt.Println(round, v)
		case <-never:
		}
	}
}

func offer(names chan<- string, name string) { names <- name }

func senders() {
	names := make(chan string)
	go offer(names, "first")
	go offer(names, "second")
	fmt.Println(<-names)
	<-names
}
