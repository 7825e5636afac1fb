package hooked

import (
	"fmt"
	"os"
	"sync/atomic"
	"testing"
)

var (
	jobs   = make(chan func())
	served atomic.Int32
)

func TestMain(m *testing.M) {
	fmt.Println("TestDatabase")
	go func() {
		for job := range jobs {
			job()
		}
	}()
	os.Exit(m.Run())
}

func TestServed(t *testing.T) {
	jobs <- func() { served.Add(1) }
	if served.Load() != 1 {
		t.Error("the job has not run")
	}
}

func TestSound(*testing.T) { jobs <- func() {} }
