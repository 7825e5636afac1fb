// Scenarios prints something else on nearly every run. Its arguments name the scenarios to run.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
)

var scenarios = map[string]func(){
	"channels": channels, "locks": locks, "cond": cond, "once": once, "pool": pool, "atomics": atomics, "mapped": mapped,
	"contexts": contexts, "causes": causes, "timers": timers, "sleeps": sleeps, "deadline": deadline, "unheeded": unheeded,
	"maps": mapOrder, "evictions": evictions, "reflect": reflected, "random": random, "foreign": foreign,
	"stdin": stdin, "unseen": unseen, "long": long, "race": race, "switch": switched, "wait": wait,
	"exit": exit, "fatal": fatal, "panic": panics, "deadlock": deadlock, "kill": kill,
}

func main() {
	for _, name := range os.Args[1:] {
		fmt.Print(name, ": ")
		scenarios[name]()
	}
}

// together runs n calls of work at once. Each has its own log, so that logging orders nothing.
func together(n int, work func(id int, log func(...any))) {
	logs := make([][]any, n)
	var group sync.WaitGroup
	for id := range n {
		group.Go(func() {
			work(id, func(values ...any) {
				logs[id] = append(logs[id], values...)
				runtime.Gosched()
			})
		})
	}
	group.Wait()
	for _, values := range logs {
		fmt.Println(values...)
	}
}
