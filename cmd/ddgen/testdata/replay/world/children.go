//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"
)

func shell(script string) string {
	return strings.TrimSpace(string(must(exec.Command("sh", "-c", script).Output())))
}

func children() {
	together(3, func(int) any { return shell("echo ran >>children; echo $$") })
	command := exec.Command("sh", "-c", "cat; echo $$ >&2; exit 3")
	command.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	output, err := command.CombinedOutput()
	fmt.Println(len(output), string(output[1<<20:]), err, command.ProcessState.UserTime())
	fmt.Println(exec.Command("./absent").Run())
}

func killed() {
	together(3, func(id int) any {
		ctx, cancel := context.WithTimeout(context.Background(), time.Duration(id)*time.Millisecond)
		defer cancel()
		return exec.CommandContext(ctx, "sh", "-c", "sleep 0.001").Run()
	})
}

func pipes() {
	r, w, err := os.Pipe()
	check(err)
	together(3, func(id int) any {
		if id == 0 {
			defer r.Close()
			return must(io.ReadFull(r, make([]byte, 100_000)))
		}
		n, err := w.Write(make([]byte, 100_000))
		return fmt.Sprint(n, err)
	})
}

func raise() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	check(syscall.Kill(os.Getpid(), syscall.SIGUSR1))
	fmt.Println(<-signals)
}

// preempted starts its first child while Go keeps asking its goroutine to yield. Go first starts one of its own, which must not heed that.
func preempted() {
	go func() {
		for {
			runtime.GC()
		}
	}()
	time.Sleep(time.Millisecond)
	check(exec.Command("true").Run())
}
