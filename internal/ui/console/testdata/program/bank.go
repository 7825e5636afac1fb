package main

import (
	"fmt"
	"os"
	"strconv"
)

func withdraw(balance, amount int) int { return balance - amount }

func teller(amounts <-chan int, receipts chan<- int) {
	balance := 10
	for amount := range amounts {
		balance = withdraw(balance, amount)
		receipts <- balance
	}
}

func bank() {
	amounts, receipts := make(chan int), make(chan int)
	go teller(amounts, receipts)
	for _, amount := range []int{4, 8, -20, 30} {
		amounts <- amount
		fmt.Println("balance", <-receipts)
	}
}

func bounce(ping <-chan int, pong chan<- int) {
	total := 0
	for n := range ping {
		total += n
		pong <- total
	}
}

// rally sends as many messages as its second argument says.
func rally() {
	messages, _ := strconv.Atoi(os.Args[2])
	ping := make(chan int)
	pong := make(chan int)
	go bounce(ping, pong)
	last := 0
	for i := 0; i < messages/2; i++ {
		ping <- i
		last = <-pong
	}
	close(ping)
	fmt.Println(last)
}
