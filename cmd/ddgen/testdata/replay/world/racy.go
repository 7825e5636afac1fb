//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	_ "unsafe" // for go:linkname
)

// nanotime is read past ddgen. It stands for a data race, which changes data in the same way but not on every run.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

func racy() {
	total, done := nanotime(), make(chan bool)
	go close(done)
	<-done
	fmt.Println("total", total)
}

func racyFile() {
	check(os.WriteFile("total", fmt.Append(nil, strings.Repeat("x", 1000), nanotime()), 0o600))
}

func racySocket() {
	dialed, _ := connect("tcp", "127.0.0.1:0")
	fmt.Fprint(dialed, strings.Repeat("x", 1000), nanotime())
}

func racyPanic() { panic(fmt.Sprint("total ", nanotime())) }

func racyChild() {
	command := exec.Command("true")
	command.Env = []string{fmt.Sprint("TOTAL=", nanotime())}
	check(command.Run())
}

func racyDial() { net.Dial("unix", fmt.Sprint("absent", nanotime())) }
