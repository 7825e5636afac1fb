package main

import (
	"log"
	"log/slog"

	"example.com/memo"
)

func logs() any {
	hash := 0
	for n := range numbers(rounds, 0) {
		round()
		log.Print(n)
		slog.Info("got", "n", n)
		hash = mix(hash, n)
	}
	return hash
}

func cached() any {
	hash := 0
	for n := range numbers(rounds, 0) {
		round()
		hash = mix(hash, memo.Square(n%50))
	}
	return hash
}
