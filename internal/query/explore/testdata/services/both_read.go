// A server greets only if its banner is ready, and otherwise waits for a client that waits for the greeting.

package main

import (
	"sync/atomic"
)

func bothRead() {
	var ready atomic.Bool
	client, server := connect("tcp", "127.0.0.1:0")
	go ready.Store(true)
	go func() {
		defer server.Close()
		if ready.Load() || fixed {
			server.Write([]byte{1})
		}
		server.Read(make([]byte, 1)) // culprit
	}()
	client.Read(make([]byte, 1)) // culprit
	client.Close()
}
