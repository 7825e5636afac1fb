package main

import (
	"encoding/json"
	"log"
	"net"
	"strconv"
	"sync"
	"time"
)

// lead orders the followers' writes until both have left, and returns the store.
func lead(listener net.Listener) map[string]string {
	var conns []net.Conn
	for range followers {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		defer conn.Close()
		conns = append(conns, conn)
	}
	writes := make(chan update)
	go receive(writes, conns...)

	store, version := map[string]string{}, 0
	for write := range writes {
		version++
		write.Version, store[write.Key] = version, write.Value
		for _, conn := range conns {
			go send(conn, write) // so that a slow follower holds up nobody
		}
	}
	return store
}

// follow writes for some rounds, applies the leader's updates, and returns its copy of the store.
func follow(leader net.Conn, name string, rounds int) map[string]string {
	defer leader.Close()
	updates := make(chan update)
	go receive(updates, leader)
	go func() {
		for i := range rounds * burst {
			send(leader, update{Key: "x", Value: name + strconv.Itoa(i)})
			if i%burst == burst-1 {
				time.Sleep(20 * time.Millisecond)
			}
		}
	}()

	store, version := map[string]string{}, 0
	for range followers * rounds * burst {
		next, ok := <-updates
		if !ok {
			log.Fatal("the leader is gone, after version ", version)
		}
		store[next.Key], version = next.Value, next.Version
	}
	return store
}

func send(conn net.Conn, u update) {
	if err := json.NewEncoder(conn).Encode(u); err != nil {
		log.Print(err)
	}
}

// receive passes on what comes from conns, and closes to when all have ended.
func receive(to chan<- update, conns ...net.Conn) {
	var readers sync.WaitGroup
	for _, conn := range conns {
		readers.Go(func() {
			for decoder := json.NewDecoder(conn); ; {
				var u update
				if decoder.Decode(&u) != nil {
					return
				}
				to <- u
			}
		})
	}
	readers.Wait()
	close(to)
}
