// World is the program that wrote the run in ../version4-world. It was built by
//
//	ddgen build -trimpath
//
// and run from / with no environment but DDGEN_KEEP_PROGRAM=0, DDGEN_OUT, DDGEN_VALUES=none, DRINK=tea and UNREAD=coffee.
package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	menu := must(os.CreateTemp("/tmp", "menu"))
	must(menu.WriteString(strings.Repeat(os.Getenv("DRINK")+os.Getenv("FOOD")+" ", 150)))
	for range 2 {
		fmt.Println(len(must(os.ReadFile(menu.Name()))))
	}
	fmt.Printf("%s", must(exec.Command("/bin/echo", "served").Output()))
	must(net.Listen("tcp", "127.0.0.1:0")).Close()
	fmt.Println(os.Remove(menu.Name()))
	must(syscall.Mmap(int(menu.Fd()), 0, 1, syscall.PROT_WRITE, syscall.MAP_SHARED))
}
