// With faults: a payment whose answer is lost is sent again.

package main

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

func lostAnswer() {
	var payments atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if fixed {
			payments.Store(1)
		} else {
			payments.Add(1)
		}
	}))
	for range 3 {
		if response, err := http.Post(server.URL, "", nil); err == nil { // culprit
			response.Body.Close()
			break
		}
	}
	server.CloseClientConnections()
	server.Close()
	if payments.Load() > 1 {
		fail("it has paid twice")
	}
}
