package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

func counter() http.Handler {
	var count atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto, " ", r.RemoteAddr, " ", count.Add(1))
	})
}

func body(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return fmt.Sprint(string(text), " ", err)
}

func get(ctx context.Context, client *http.Client, url string) string {
	return body(client.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))))
}

func crowd(server *httptest.Server) {
	defer server.Close()
	together(4, func(int) any { return body(server.Client().Get(server.URL)) + body(server.Client().Get(server.URL)) })
}

func keepAlive() { crowd(httptest.NewServer(counter())) }

func secure() {
	server := httptest.NewUnstartedServer(counter())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	crowd(server)
}

func http2() {
	server := httptest.NewUnstartedServer(counter())
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	crowd(server)
}

// timeouts lets deadlines and cancels race with dials and answers.
func timeouts() {
	slow := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
		case <-time.After(3 * time.Millisecond):
			fmt.Fprint(w, "in time")
		}
	})
	server := httptest.NewServer(http.TimeoutHandler(slow, 4*time.Millisecond, "too slow"))
	defer server.Close()
	together(9, func(id int) any {
		client, limit := *server.Client(), time.Duration(1+id)*time.Millisecond
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		switch id % 3 {
		case 0:
			client.Timeout = limit
		case 1:
			ctx, cancel = context.WithTimeout(ctx, limit)
			defer cancel()
		default:
			defer time.AfterFunc(limit, cancel).Stop()
		}
		return get(ctx, &client, server.URL)
	})
}

func shutdown() {
	listener, arrived := must(net.Listen("tcp", "127.0.0.1:0")), make(chan bool, 4)
	server := &http.Server{ReadTimeout: time.Minute, IdleTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived <- true
		fmt.Fprint(w, "served")
	})}
	together(6, func(id int) any {
		switch id {
		case 0:
			return server.Serve(listener)
		case 1:
			<-arrived
			ctx, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
			defer cancel()
			return server.Shutdown(ctx)
		}
		return body(http.Get("http://" + listener.Addr().String()))
	})
}

func proxy() {
	backend := httptest.NewServer(counter())
	defer backend.Close()
	reverse := httputil.NewSingleHostReverseProxy(must(url.Parse(backend.URL)))
	reverse.FlushInterval = time.Millisecond
	crowd(httptest.NewServer(reverse))
}

func upload() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, header, err := r.FormFile("file")
		fmt.Fprint(w, must(header, err).Size, r.Header.Get("Content-Type"))
	}))
	defer server.Close()
	together(2, func(int) any {
		reader, writer := io.Pipe()
		form := multipart.NewWriter(writer)
		go func() {
			io.WriteString(must(form.CreateFormFile("file", "a.txt")), strings.Repeat("x", 100000))
			writer.CloseWithError(form.Close())
		}()
		return body(server.Client().Post(server.URL, form.FormDataContentType(), reader))
	})
}
