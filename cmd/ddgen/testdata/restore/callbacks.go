package main

import (
	"bufio"
	"container/heap"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"sort"
	"strings"

	"example.com/restore/employer"
)

// The loops in this file change state that their own source does not name.

var calls int

// A head cannot name a variable in a function that the package's variables refer to, unless Go sees that dependency too.
func init() {
	maps.Copy(scenarios, map[string]func() any{
		"decoded": decoded, "described": described, "buffered": buffered, "sorted": sorted, "heaped": heaped, "promoted": promoted,
		"handler": handler, "teed": teed, "level": level, "flags": flags, "delivered": delivered, "captured": captured, "environment": environment,
	})
}

type record struct{}

func (*record) UnmarshalJSON([]byte) error { calls++; return nil }

func decoded() any {
	for range numbers(rounds, 0) {
		round()
		var nested struct{ Records []record }
		json.Unmarshal([]byte(`{"Records": [1, 2]}`), &nested)
	}
	return calls
}

type label struct{ shown *int }

func (l label) String() string { *l.shown++; return "" }

func described() any {
	shown := new(int)
	var value any = label{shown}
	for range numbers(rounds, 0) {
		round()
		_ = fmt.Sprint(value)
	}
	return *shown
}

type counter struct{ writes int }

func (c *counter) Write(p []byte) (int, error) { c.writes++; return len(p), nil }

func buffered() any {
	c := new(counter)
	out := bufio.NewWriterSize(c, 16)
	for range numbers(rounds, 0) {
		round()
		out.WriteString("seven b")
	}
	return fmt.Sprint(c.writes, out.Buffered())
}

var search = func(i int) bool { calls++; return i > 2 }

func sorted() any {
	for range numbers(rounds, 0) {
		round()
		sort.Search(8, search)
	}
	return calls
}

type queue struct{ sort.IntSlice }

func (q *queue) Push(x any) { q.IntSlice = append(q.IntSlice, x.(int)); calls++ }
func (q *queue) Pop() any   { return nil }

func heaped() any {
	q := new(queue)
	for n := range numbers(rounds, 0) {
		round()
		heap.Push(q, -n)
	}
	return fmt.Sprint(calls, q.IntSlice[0], q.Len())
}

type report struct{ strings.Builder }

// promoted reaches a field only through the method that it promotes.
func promoted() any {
	r := new(report)
	var out io.ByteWriter = r
	for range numbers(rounds, 0) {
		round()
		out.WriteByte('x')
	}
	return r.Len()
}

// handler has a writer that the type of its logger does not show.
func handler() any {
	c := new(counter)
	logger := slog.New(slog.NewTextHandler(c, nil))
	for range numbers(rounds, 0) {
		round()
		logger.Info("")
	}
	return c.writes
}

func teed() any {
	c := new(counter)
	in := io.TeeReader(strings.NewReader(strings.Repeat("x", rounds)), c)
	for range numbers(rounds, 0) {
		round()
		in.Read(make([]byte, 1))
	}
	return c.writes
}

func level() any {
	for n := range numbers(rounds, 0) {
		if round(); n == rounds/2 {
			slog.SetLogLoggerLevel(slog.LevelDebug)
		}
	}
	return slog.SetLogLoggerLevel(0)
}

func flags() any {
	for n := range numbers(rounds, 0) {
		round()
		flag.Int(fmt.Sprint("f", n), 0, "")
	}
	return flag.Lookup("f200") != nil
}

// environment reads what the loop of another goroutine sets.
func environment() any {
	turns, seen := make(chan int), 0
	go func() {
		for i := 0; i < rounds; i++ {
			os.Setenv(fmt.Sprint("ROUND_", i), "x")
			turns <- i
		}
		close(turns)
	}()
	for i := range turns {
		seen += len(os.Getenv(fmt.Sprint("ROUND_", i)))
	}
	return seen
}

func delivered() any { return employer.Deliver(rounds) }
func captured() any  { return employer.Capture(rounds, os.Args[2]) }
