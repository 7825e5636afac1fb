package suite

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"suite/foreign"
)

// await fails the test if time is skipped while uninstrumented code works.
func await[T any](t *testing.T, c <-chan T) {
	select {
	case <-c:
	case <-time.After(time.Minute):
		t.Error("timed out")
	}
}

func background(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

func TestForeignHTTP(t *testing.T) {
	var served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		served.Add(1)
		time.Sleep(time.Millisecond)
		io.WriteString(w, "hello")
	}))
	defer server.Close()
	get := func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		request, _ := http.NewRequestWithContext(ctx, "GET", server.URL, nil)
		response, err := server.Client().Do(request)
		if err != nil {
			t.Error(err)
			return
		}
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	other := background(get)
	get()
	if await(t, other); served.Load() != 2 {
		t.Error("a request was not served")
	}
}

func TestForeignPipe(t *testing.T) {
	r, w := io.Pipe()
	go func() {
		time.Sleep(time.Second)
		io.WriteString(w, "hello")
		w.Close()
	}()
	await(t, background(func() { io.ReadAll(r) }))
}

func TestForeignSleep(t *testing.T) {
	await(t, background(func() { foreign.Sleep(10 * time.Millisecond) }))
}

func TestForeignTimer(t *testing.T) { await(t, foreign.After(10*time.Millisecond)) }

func TestForeignSender(t *testing.T) {
	c := make(chan int)
	foreign.SendAfterSleep(c, 150*time.Millisecond)
	<-c
}

func TestForeignCallback(t *testing.T) {
	first, second := make(chan int), make(chan int)
	foreign.CallLater(10*time.Millisecond, func() { close(first) })
	<-first
	foreign.CallLater(10*time.Millisecond, func() { close(second) })
	await(t, second)
}

func TestForeignPolled(t *testing.T) {
	var called atomic.Bool
	foreign.CallLater(20*time.Millisecond, func() { called.Store(true) })
	for deadline := time.Now().Add(time.Minute); !called.Load(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out")
		}
	}
}

func TestForeignChild(t *testing.T) {
	await(t, background(func() {
		child := exec.Command(os.Args[0], "-test.run=^TestChild$")
		child.Env = append(os.Environ(), "CHILD=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	}))
}

func TestChild(*testing.T) {
	if os.Getenv("CHILD") != "" {
		time.Sleep(20 * time.Millisecond)
	}
}

func TestHangBesideForeign(*testing.T) {
	foreign.Tick()
	<-make(chan int)
}

func TestHangRarely(*testing.T) {
	if foreign.Tick(); count() != 2 {
		<-make(chan int)
	}
}
