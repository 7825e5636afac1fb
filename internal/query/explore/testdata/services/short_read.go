// One Read is taken to get a whole header.

package main

import (
	"io"
	"net"
)

func shortRead() {
	client, server := connect("tcp", "127.0.0.1:0")
	defer client.Close()
	(&net.Buffers{[]byte("he"), append([]byte("ad"), make([]byte, 1000)...)}).WriteTo(server)
	server.Close()
	header := make([]byte, 4)
	if fixed {
		io.ReadFull(client, header)
	} else {
		client.Read(header) // culprit
	}
	if string(header) != "head" {
		fail("half a header")
	}
}
