package main

import (
	"bufio"
	secure "crypto/rand"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"math/big"
	"math/rand"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing/iotest"
	"time"
)

type node struct{ id int }

func nodes(yield func(*node, int) bool) {
	for id := 0; id < 12 && yield(&node{id}, id); id++ {
	}
}

func mapOrder() {
	mixed := map[any]int{nil: -1, math.NaN(): -2, "text": -3, int8(1): -4, uint8(1): -5}
	for i := range 10 {
		mixed[&node{i}], mixed[make(chan int)], mixed[[1]*int{&i}] = i, 10+i, 20+i
	}
	for key, value := range mixed {
		if fmt.Print(value, " "); value%3 == 0 {
			delete(mixed, key)
			mixed[new(int)] = 100
		}
	}
	collected := maps.Collect(nodes)
	maps.Insert(collected, nodes)
	copied := maps.Clone(collected)
	maps.Copy(copied, maps.Collect(nodes))
	maps.DeleteFunc(copied, func(n *node, _ int) bool { fmt.Print(n.id, ","); return n.id%2 == 0 })
	fmt.Println(slices.Collect(maps.Values(copied)))

	// Printers of values look for cycles in this way. The padding moves the addresses from run to run.
	padding, seen := make([]*node, os.Getpid()%97), map[uintptr]int{7: -1}
	for i := range padding {
		padding[i] = new(node)
	}
	for key, value := range collected {
		padding = append(padding, &node{key.id})
		seen[reflect.ValueOf(padding[len(padding)-1]).Pointer()] = value
	}
	fmt.Println(slices.Collect(maps.Values(seen)))
	runtime.KeepAlive(padding)
}

func reflected() {
	m := reflect.ValueOf(map[*node]int{})
	for key, value := range nodes {
		m.SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(value))
	}
	for _, key := range m.MapKeys() {
		fmt.Print(m.MapIndex(key), " ")
	}
	for it := m.MapRange(); it.Next(); {
		fmt.Print(it.Value(), ",")
	}
	for _, value := range m.Seq2() {
		fmt.Print(value, ";")
	}
	fmt.Println()
}

func random() {
	number, _ := secure.Int(secure.Reader, big.NewInt(1<<60))
	var filled, read [4]byte
	io.ReadFull(secure.Reader, filled[:])
	secure.Reader.Read(read[:])
	fmt.Println(number, filled, read, secure.Text(), rand.Perm(5), rand.New(rand.NewSource(time.Now().UnixNano())).Int())
}

//ddgen:ignore
func startUnseen(f func()) { go f() }

func foreign() {
	results := make(chan int)
	var mutex sync.Mutex
	count := 0
	for range 5 {
		startUnseen(func() {
			mutex.Lock()
			count++
			mine := count
			mutex.Unlock()
			results <- mine
		})
	}
	fmt.Println(<-results, <-results, <-results, <-results, <-results)
}

func firstBytes(r io.Reader) string {
	buffer := make([]byte, 3)
	n, _ := r.Read(buffer)
	return string(buffer[:n])
}

func stdin() {
	info, _ := os.Stdin.Stat()
	var word string
	fmt.Print(info.Mode()&os.ModeCharDevice == 0, " ", firstBytes(os.Stdin))
	fmt.Scan(&word)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		word += "|" + lines.Text()
	}
	fmt.Println("|" + word)
}

// unseen has a package that is not instrumented read the standard input.
func unseen() {
	text, _ := io.ReadAll(iotest.HalfReader(os.Stdin))
	fmt.Printf("%q\n", text)
}

func duration(variable string) time.Duration {
	d, _ := time.ParseDuration(os.Getenv(variable))
	return d
}

func switched() {
	c := make(chan int, 1)
	if os.Getenv("SCENARIO_SWITCH") == "" {
		c <- 1
	} else {
		close(c)
	}
	fmt.Println(<-c)
}

//ddgen:ignore
func pauseUnseen() { time.Sleep(duration("PAUSE")) }

func wait() {
	c := make(chan int)
	go func() {
		pauseUnseen()
		c <- 1
	}()
	fmt.Println(<-c)
}

// busy leaves goroutines running, and returns once they have had some events.
func busy() {
	c := make(chan int)
	for id := range 3 {
		go func() {
			for {
				c <- id
			}
		}()
	}
	for range 20 {
		fmt.Print(<-c)
	}
	fmt.Println()
}

func exit()  { busy(); go os.Exit(7); select {} }
func fatal() { busy(); log.Fatal("fatal") }
func kill()  { busy(); syscall.Kill(os.Getpid(), syscall.SIGKILL); select {} }

func panics() {
	busy()
	c := make(chan int)
	close(c)
	go func() { c <- 1 }()
	select {}
}

func deadlock() {
	busy()
	var mutex sync.Mutex
	mutex.Lock()
	mutex.Lock()
}
