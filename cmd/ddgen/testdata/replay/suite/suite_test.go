package suite

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var tickets atomic.Int32

func TestMain(m *testing.M) {
	status := m.Run()
	fmt.Println("seen: tickets", tickets.Load(), rand.Int())
	os.Exit(status)
}

func TestParallel(t *testing.T) {
	var got [4][2]int32
	t.Cleanup(func() { fmt.Println("seen:", got) })
	for i := range got {
		t.Run("outer", func(t *testing.T) {
			t.Parallel()
			for j := range got[i] {
				t.Run("inner", func(t *testing.T) {
					t.Parallel()
					time.Sleep(rand.N(time.Millisecond))
					got[i][j] = tickets.Add(1)
				})
			}
		})
	}
}

func TestSkipped(t *testing.T) {
	go func() { <-t.Context().Done() }()
	t.Skip(tickets.Add(1))
}

func TestBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		c := make(chan int)
		for id := range 3 {
			go func() {
				for {
					time.Sleep(10 * time.Minute)
					select {
					case c <- id:
					case <-ctx.Done():
						return
					}
				}
			}()
		}
		var order []int
		for ctx.Err() == nil {
			select {
			case id := <-c:
				order = append(order, id)
			case <-ctx.Done():
			}
		}
		time.Sleep(time.Hour)
		synctest.Wait()
		fmt.Println("seen:", order)
	})
}

func TestBadFails(t *testing.T) { t.Fatal("seen:", rand.Int()) }

func TestBadPanics(t *testing.T) {
	t.Run("inner", func(*testing.T) {
		fmt.Println("seen:", rand.Int())
		panic("broken")
	})
}

func TestBadHangs(*testing.T) {
	fmt.Println("seen:", rand.Int())
	for {
		time.Sleep(time.Millisecond)
		tickets.Add(1)
	}
}

func Example() {
	c := make(chan string)
	go func() { c <- "example" }()
	fmt.Println(<-c)
	// Output: example
}

func TestFolder(t *testing.T) {
	deadline, _ := t.Deadline()
	fmt.Println("seen:", deadline)
	t.Chdir(t.TempDir())
	t.Setenv("SUITE_NAME", "note")
	folder, _ := os.Getwd()
	fmt.Println("seen:", folder, os.WriteFile(os.Getenv("SUITE_NAME"), nil, 0o600))
}

func TestSharedFolder(t *testing.T) {
	folders := make(chan string)
	for id := range 4 {
		go func() { folders <- fmt.Sprint(id, t.TempDir()) }()
	}
	fmt.Println("seen:", <-folders, <-folders, <-folders, <-folders)
}

// Package testing reads the corpus and makes the folder on a goroutine that has had no event.
func FuzzSeeds(f *testing.F) {
	fmt.Println("seen:", f.TempDir())
	f.Add(1)
	f.Fuzz(func(t *testing.T, n int) { fmt.Println("seen:", n, t.TempDir()) })
}
