package main

import (
	"fmt"
	"io"
)

// library has goroutines that wait for each other in one.
func library() {
	reader, writer := io.Pipe()
	done := make(chan bool)
	go func() {
		writer.Write([]byte("x"))
		done <- true
	}()
	text := make([]byte, 1)
	reader.Read(text)
	<-done
	fmt.Println(string(text))
	awaitEnds()
}
