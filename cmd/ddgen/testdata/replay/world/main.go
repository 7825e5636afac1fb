//go:build linux

// World gets its input from the system, and leaves marks there. Its arguments name the scenarios to run, in the current folder.
package main

import (
	"fmt"
	"os"
	"sync"
)

var scenarios = map[string]func(){
	"files": files, "folders": folders, "appenders": appenders, "closed": closedMeanwhile, "copies": copies, "watch": watch, "mapped": mapped,
	"environment": environment, "stdin": standardInput, "facts": facts, "lazy": lazy, "hashes": hashes, "metrics": statistics, "streams": streams,
	"children": children, "killed": killed, "pipes": pipes, "raise": raise, "sockets": sockets, "passing": passing,
	"writable": writable, "unknown": unknown, "tampered": tampered, "large": large, "racy": racy, "racy-file": racyFile, "racy-socket": racySocket,
	"racy-panic": racyPanic, "racy-child": racyChild, "racy-dial": racyDial, "settings": settings, "profiles": profiles, "cleanups": cleanups, "frugal": frugal,
	"preempted": preempted,
}

func main() {
	for _, name := range os.Args[1:] {
		fmt.Println(name + ":")
		scenarios[name]()
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// together runs n calls of work at once, and prints their results in the order in which they ended.
func together(n int, work func(id int) any) {
	results := make(chan string, n)
	var group sync.WaitGroup
	for id := range n {
		group.Go(func() { results <- fmt.Sprint(id, " ", work(id)) })
	}
	group.Wait()
	for range n {
		fmt.Println(<-results)
	}
}
