// Command control has the scenes in which a search and the console meet libraries. Its argument names one.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"time"
)

var scenes = map[string]func(){"serve": serve, "retry": retry, "cleaner": cleaner, "handlers": handlers}

func main() { scenes[os.Args[1]]() }

func get(client *http.Client, url string) (string, error) {
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// serve is right, and has timeouts on both sides that neither a search nor a halt may fire.
func serve() {
	visits := make(chan string, 2)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits <- r.URL.Path
		fmt.Fprint(w, "hello ", r.URL.Path)
	}))
	server.Config.ReadTimeout, server.Config.WriteTimeout = time.Second, time.Second
	server.Start()
	defer server.Close()
	client := &http.Client{Timeout: time.Second}
	for _, path := range []string{"/a", "/b"} {
		body, err := get(client, server.URL+path)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(body, <-visits)
	}
}

// retry books twice if the client's timeout beats the handler.
func retry() {
	bookings := make(chan bool, 2)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { bookings <- true }))
	client := &http.Client{Timeout: 100 * time.Millisecond}
	if _, err := get(client, server.URL); err != nil {
		_, _ = get(client, server.URL)
	}
	server.Close()
	if len(bookings) > 1 {
		log.Fatal("booked twice")
	}
}

type connection struct{ driver.Conn }

func (connection) Connect(context.Context) (driver.Conn, error) { return &connection{}, nil }
func (connection) Driver() driver.Driver                        { return nil }
func (connection) Close() error                                 { return nil }

// cleaner deadlocks if the goroutine gets the pool's one connection first, while the pool's cleaner ticks on.
func cleaner() {
	db := sql.OpenDB(connection{})
	db.SetMaxOpenConns(1)
	db.SetConnMaxLifetime(time.Second)
	first := db.Ping() // which starts the cleaner
	var mu sync.Mutex
	var group sync.WaitGroup
	group.Go(func() {
		conn, _ := db.Conn(context.Background())
		mu.Lock()
		mu.Unlock()
		conn.Close()
	})
	mu.Lock()
	err := db.Ping()
	mu.Unlock()
	group.Wait()
	if err := errors.Join(first, err, db.Close()); err != nil {
		log.Fatal(err)
	}
}

// handlers deadlocks if its two requests overlap, while the server still listens.
func handlers() {
	var locks [2]sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		first := len(r.URL.Path) % 2
		locks[first].Lock()
		defer locks[first].Unlock()
		locks[1-first].Lock()
		defer locks[1-first].Unlock()
	}))
	defer server.Close()
	var group sync.WaitGroup
	for _, path := range []string{"/a", "/ab"} {
		group.Go(func() { _, _ = get(server.Client(), server.URL+path) })
	}
	group.Wait()
}
