package main

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"
)

func request(secure, second bool) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Write(append(must(io.ReadAll(r.Body)), r.Proto...))
	}))
	if server.EnableHTTP2 = second; secure {
		server.StartTLS()
	} else {
		server.Start()
	}
	defer server.Close()
	response := must(server.Client().Post(server.URL, "text/plain", strings.NewReader("over ")))
	defer response.Body.Close()
	if text := string(must(io.ReadAll(response.Body))); text != map[bool]string{false: "over HTTP/1.1", true: "over HTTP/2.0"}[second] {
		fail(text)
	}
}

// fixedPort listens where its second argument says, and dials that port by name.
func fixedPort() {
	listener := must(net.Listen("tcp", os.Args[2]))
	defer listener.Close()
	_, port, _ := net.SplitHostPort(os.Args[2])
	defer must(net.DialTimeout("tcp", "localhost:"+port, time.Minute)).Close()
	must(listener.Accept()).Close()
}

// child has another process dial it.
func child() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	if err := exec.Command(must(os.Executable()), "dial", listener.Addr().String()).Run(); err != nil {
		fail(err)
	}
	must(listener.Accept()).Close()
}

// pipes waits for hours, by deadlines.
func pipes() {
	began := time.Now()
	r, w, _ := os.Pipe()
	defer r.Close()
	r.SetReadDeadline(began.Add(time.Hour))
	_, readErr := r.Read(make([]byte, 1))
	w.SetWriteDeadline(began.Add(2 * time.Hour))
	_, writeErr := w.Write(make([]byte, 8<<20))
	dialed, accepted := connect("tcp", "127.0.0.1:0")
	defer accepted.Close()
	dialed.SetDeadline(began.Add(3 * time.Hour))
	_, connErr := dialed.Read(make([]byte, 1))
	for _, err := range []error{readErr, writeErr, connErr} {
		if !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(began).Round(time.Hour) != 3*time.Hour {
			fail(err, time.Since(began))
		}
	}
}
