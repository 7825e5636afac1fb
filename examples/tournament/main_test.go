package main

import "testing"

func TestTournament(t *testing.T) {
	for empty, want := range map[int]string{-1: "sorted 640 of 640 numbers", 36: "sorted 600 of 630 numbers"} {
		if got := tournament(empty); got != want {
			t.Errorf("with shard %d empty: got %q, want %q", empty, got, want)
		}
	}
}
