// Services runs a program that talks to itself. One in a file NAME_NAME.go has a bug, and with a second argument is its fixed twin.
// The lines marked as culprits, which a finding must blame, are model-labelled.
package main

import (
	"fmt"
	"net"
	"os"
)

var fixed = len(os.Args) > 2

func main() {
	map[string]func(){
		"both_read":       bothRead,
		"closed_queue":    closedQueue,
		"dropped_signal":  droppedSignal,
		"lost_answer":     lostAnswer,
		"no_redial":       noRedial,
		"short_read":      shortRead,
		"timeout_handler": timeoutHandler,

		"child":     child,
		"dial":      func() { must(net.Dial("tcp", os.Args[2])).Close() },
		"fixedport": fixedPort,
		"http1":     func() { request(false, false) },
		"http2":     func() { request(true, true) },
		"pipes":     pipes,
		"sockets":   sockets,
		"tls":       func() { request(true, false) },
	}[os.Args[1]]()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fail(words ...any) {
	fmt.Println(words...)
	os.Exit(1)
}

// connect returns both ends of a new connection.
func connect(network, address string) (dialed, accepted net.Conn) {
	listener := must(net.Listen(network, address))
	defer listener.Close()
	dialed = must(net.Dial(network, listener.Addr().String()))
	return dialed, must(listener.Accept())
}
