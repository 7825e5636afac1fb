//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
)

// connect returns both ends of a new connection.
func connect(network, address string) (dialed, accepted net.Conn) {
	listener := must(net.Listen(network, address))
	defer listener.Close()
	return must(net.Dial(network, listener.Addr().String())), must(listener.Accept())
}

// sockets uses descriptors directly.
func sockets() {
	dialed, accepted := connect("unix", "socket")
	raw := must(accepted.(*net.UnixConn).SyscallConn())
	check(raw.Control(func(s uintptr) {
		fmt.Println(syscall.GetsockoptUcred(int(s), syscall.SOL_SOCKET, syscall.SO_PEERCRED))
	}))
	go fmt.Fprint(dialed, os.Getpid())
	check(raw.Read(func(s uintptr) bool {
		buffer := make([]byte, 20)
		n, _, err := syscall.Recvfrom(int(s), buffer, 0)
		if err == nil {
			fmt.Println(string(buffer[:n]))
		}
		return err != syscall.EAGAIN
	}))
	fmt.Println(net.InterfaceAddrs())
	quiet := must((&net.ListenConfig{KeepAlive: -1}).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	must(net.Dial("tcp", quiet.Addr().String()))
	fmt.Println(must(quiet.Accept()).RemoteAddr())
}

// passing sends a descriptor over a pair of sockets.
func passing() {
	pair := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	receiver := must(net.FileConn(os.NewFile(uintptr(pair[1]), "receiver"))).(*net.UnixConn)
	file := must(os.Open("/proc/self/stat"))
	check(syscall.Sendmsg(pair[0], []byte("x"), syscall.UnixRights(int(file.Fd())), nil, 0))
	rights := make([]byte, 64)
	_, n, _, _, err := receiver.ReadMsgUnix(make([]byte, 1), rights)
	check(err)
	passed := must(syscall.ParseUnixRights(&must(syscall.ParseSocketControlMessage(rights[:n]))[0]))
	fmt.Printf("%.20s\n", must(io.ReadAll(os.NewFile(uintptr(passed[0]), "passed"))))
}
