// Package employer decides what the loops of package worker do.
package employer

import (
	"fmt"
	"os"

	"example.com/restore/worker"
)

var runs int

type job int

func (job) Run() { fmt.Println("round"); runs++ }

// Deliver has its method called by a loop that holds no job at any checkpoint.
func Deliver(rounds int) int {
	jobs := make(chan worker.Job)
	go func() {
		for i := 0; i < rounds; i++ {
			jobs <- job(i)
		}
		close(jobs)
	}()
	worker.Work(jobs)
	return runs
}

// Capture returns how much a loop has printed.
func Capture(rounds int, path string) int {
	lines := make(chan string)
	go func() {
		for i := 0; i < rounds; i++ {
			lines <- "round"
		}
		close(lines)
	}()
	original := os.Stdout
	os.Stdout, _ = os.Create(path)
	worker.Print(lines)
	os.Stdout = original
	text, _ := os.ReadFile(path)
	fmt.Print(string(text))
	return len(text)
}
