package stacks

import (
	"runtime"
	"strings"
)

// AllText returns Go's dump of all goroutines but the caller, whole. It stops the world.
func AllText() string {
	_, others, _ := strings.Cut(take(true, 32<<10+1<<10*runtime.NumGoroutine()), "\n\n") // the caller comes first
	return others
}

// All is [AllText], parsed.
func All() Dump { return Parse(AllText()) }

// Own returns the calling goroutine. That takes microseconds.
func Own() *Goroutine { return first(take(false, 4<<10)) }

// OwnHeading is [Own] without the frames and the creator, and is faster.
func OwnHeading() *Goroutine {
	buffer := make([]byte, 160)
	heading, _, whole := strings.Cut(string(buffer[:runtime.Stack(buffer, false)]), "\n")
	if !whole { // labels can make it any length
		return Own()
	}
	return first(heading + "\n")
}

// first returns the first goroutine of text, or only its id if the rest of its heading cannot be read.
func first(text string) *Goroutine {
	if dump := Parse(text); len(dump.Goroutines) > 0 {
		return dump.Goroutines[0]
	}
	return &Goroutine{ID: leadingNumber(strings.TrimPrefix(text, "goroutine "))}
}

func take(all bool, size int) string {
	for ; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, all); n < size {
			return string(buffer[:n])
		}
	}
}
