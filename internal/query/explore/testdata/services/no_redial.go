// With faults: a reporter whose dial fails never says that it is done.

package main

import (
	"net"
)

func noRedial() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	done := make(chan bool, 1)
	go func() {
		if conn, err := net.Dial("tcp", listener.Addr().String()); err == nil { // culprit
			conn.Close()
		} else if !fixed {
			return
		}
		done <- true
	}()
	<-done // culprit
}
