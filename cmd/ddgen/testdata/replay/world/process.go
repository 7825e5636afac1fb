//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io"
	"mime"
	"os"
	"os/signal"
	"os/user"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"syscall"
	"testing"
	"time"
)

func environment() {
	_, set := os.LookupEnv("WORLD_UNSET")
	fmt.Println(os.Getenv("WORLD_READ"), set)
	check(os.Setenv("WORLD_OVERWRITTEN", "own"))
	fmt.Println(os.ExpandEnv("$WORLD_OVERWRITTEN"), shell("echo ${#WORLD_UNREAD}"))
}

func standardInput() {
	fmt.Printf("%q %v\n", must(io.ReadAll(must(os.Open("/dev/stdin")))), must(os.Stdin.Stat()).Mode())
}

func facts() {
	fmt.Println(os.Getpid(), os.Getppid(), os.Getuid(), must(os.Hostname()), must(os.Getwd()), must(os.Executable()), os.Args[0])
	fmt.Println(user.Current())
	fmt.Println(user.Lookup("no-such-user"))
	var now syscall.Timeval
	var usage syscall.Rusage
	fmt.Println(syscall.Gettimeofday(&now), now, syscall.Getrusage(syscall.RUSAGE_SELF, &usage), usage.Maxrss)
	fmt.Println(slices.Contains(os.Environ(), "WORLD_READ=monday"))
}

// lazy has goroutines race to be the first that needs what the standard library reads once.
func lazy() {
	together(4, func(int) any { return fmt.Sprint(time.Unix(0, 0), mime.TypeByExtension(".css")) })
}

var seed = maphash.MakeSeed()

func hashes() { fmt.Println(maphash.String(seed, "text"), maphash.Comparable(maphash.MakeSeed(), 7)) }

func statistics() {
	runtime.GC()
	var memory runtime.MemStats
	var collections debug.GCStats
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/allocs-by-size:bytes"}}
	runtime.ReadMemStats(&memory)
	debug.ReadGCStats(&collections)
	metrics.Read(samples)
	fmt.Println(memory.Mallocs, collections.Pause, samples[0].Value.Uint64(), samples[1].Value.Float64Histogram().Counts)
	fmt.Printf("%s", debug.Stack())
	fmt.Fprintf(os.Stderr, "%p\n", &memory)
}

// streams prints by other descriptors than the usual.
func streams() {
	fmt.Fprintln(must(os.OpenFile("/dev/stdout", os.O_WRONLY|os.O_APPEND, 0)), "opened", os.Getpid())
	duplicate := os.NewFile(uintptr(must(syscall.Dup(1))), "duplicate")
	must(duplicate.Seek(0, io.SeekEnd))
	fmt.Fprintln(duplicate, "duplicated")
	check(duplicate.Close())
	fmt.Fprintln(must(os.Create("streams")), "not printed")
}

func unknown() {
	_, _, errno := syscall.RawSyscall(syscall.SYS_PERSONALITY, 0xffffffff, 0, 0)
	fmt.Println(errno == 0)
}

func settings() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	later, cancel := context.WithTimeout(ctx, 2*time.Hour)
	defer cancel()
	fmt.Println(later, debug.SetMemoryLimit(-1), signal.Ignored(syscall.SIGHUP))
}

func profiles() {
	var profile bytes.Buffer
	check(pprof.StartCPUProfile(&profile))
	check(pprof.Lookup("heap").WriteTo(&profile, 0))
	pprof.StopCPUProfile()
	fmt.Println(crc32.ChecksumIEEE(profile.Bytes()))
}

// cleanups use files, one after another on a goroutine of Go's.
func cleanups() {
	removed := make(chan error, 4)
	for range cap(removed) {
		runtime.AddCleanup(new([32]byte), func(name string) { removed <- os.Remove(name) }, "absent")
	}
	runtime.GC()
	for range cap(removed) {
		fmt.Println(<-removed)
	}
}

// frugal counts the allocations of calls that natively have none.
func frugal() {
	file := must(os.Create("frugal"))
	fmt.Println(testing.AllocsPerRun(100, func() {
		var buffer [100]byte
		must(file.WriteString("a line of text\n"))
		must(file.ReadAt(buffer[:5], 0))
	}))
}
