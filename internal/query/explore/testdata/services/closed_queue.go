// A queue is closed under a handler. Package http recovers the panic, and the client gets no answer.

package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
)

func closedQueue() {
	log.SetOutput(io.Discard)
	queue, arrived := make(chan string, 1), make(chan bool)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		close(arrived)
		queue <- "order" // culprit
	}))
	defer server.Close()
	go func() {
		if <-arrived; !fixed {
			close(queue) // culprit
		}
	}()
	response, err := http.Post(server.URL, "", nil)
	if err != nil {
		fail("the order was dropped")
	}
	response.Body.Close()
}
