// A server's own timeout says that a booking has failed, while the handler goes on to make it.

package main

import (
	"net/http"
	"net/http/httptest"
	"time"
)

func timeoutHandler() {
	booked := make(chan bool, 1)
	book := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		booked <- true // culprit
	})
	server := httptest.NewServer(http.TimeoutHandler(book, 20*time.Millisecond, ""))
	defer server.Close()
	response := must(http.Get(server.URL))
	response.Body.Close()
	if <-booked && response.StatusCode != http.StatusOK && !fixed {
		fail("it was booked, and the client was told otherwise")
	}
}
