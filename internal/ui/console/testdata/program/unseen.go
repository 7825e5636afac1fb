//ddgen:ignore the scenes need code whose operations are not recorded

package main

import (
	"fmt"
	"os"
)

// An unseenPipe lets goroutines wait for each other with no event.
type unseenPipe chan string

func newUnseenPipe() unseenPipe { return make(unseenPipe) }

func (p unseenPipe) write(text string) { p <- text }

func (p unseenPipe) read() string { return <-p }

func sendUnseen(signals chan<- os.Signal) { signals <- os.Interrupt }

func die(reason string) {
	fmt.Fprintln(os.Stderr, reason)
	os.Exit(1)
}
