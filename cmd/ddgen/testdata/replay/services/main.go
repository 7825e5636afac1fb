// Services uses the standard library as a service does, and prints something else on nearly every run. Its arguments name the scenarios to run.
package main

import (
	"fmt"
	"os"
	"sync"
)

var scenarios = map[string]func(){
	"keepalive": keepAlive, "timeouts": timeouts, "shutdown": shutdown, "proxy": proxy, "multipart": upload, "tls": secure, "http2": http2,
	"localhost": localhost, "control": control, "resolver": resolver, "udp": udp, "unix": unix, "idle": idle, "locked": locked, "stale": stale,
	"sql": database, "log": logs, "exec": child, "leakcheck": leakCheck, "keys": keys, "ignored": ignored, "finalizers": finalizers, "weak": weakPointers,
}

func main() {
	for _, name := range os.Args[1:] {
		fmt.Println(name + ":")
		scenarios[name]()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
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
