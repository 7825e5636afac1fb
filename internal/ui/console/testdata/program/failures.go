package main

import "sync"

func deadlock() {
	var a, b sync.Mutex
	var group sync.WaitGroup
	held := make(chan bool)
	group.Add(1)
	a.Lock()
	go func() {
		b.Lock()
		held <- true
		a.Lock()
		group.Done()
	}()
	<-held
	b.Lock()
	group.Wait()
}

func crash() {
	divisors := make(chan int)
	go func() { println(1 / <-divisors) }()
	divisors <- 0
	select {}
}

func fatal() {
	reasons := make(chan string, 1)
	reasons <- "no luck"
	die(<-reasons)
}
