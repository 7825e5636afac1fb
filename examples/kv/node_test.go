package main

import (
	"net"
	"slices"
	"testing"
)

// The copies may differ, which is the planted bug. Each must still hold a value that was written, and the leader a last one.
func TestEveryNodeEndsWithAWrittenValue(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	copies := make(chan map[string]string)
	for _, name := range []string{"a", "b"} {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		go func() { copies <- follow(conn, name, 1) }()
	}
	if x := lead(listener)["x"]; x != "a1" && x != "b1" {
		t.Errorf("the leader has x = %q", x)
	}
	for range followers {
		if x := (<-copies)["x"]; !slices.Contains([]string{"a0", "a1", "b0", "b1"}, x) {
			t.Errorf("a follower has x = %q", x)
		}
	}
}
