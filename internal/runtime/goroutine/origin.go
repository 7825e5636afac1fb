package goroutine

import (
	"runtime"
	"strings"
)

// An Origin is what a goroutine's stack trace says of where it comes from.
type Origin struct {
	ID       uint64
	Bubble   uint64
	Creator  string // the function whose go statement started it
	ParentID uint64
}

// ReadOrigin reads the calling goroutine's stack trace, which takes
// microseconds. Creator and ParentID come at its end, and only if whole is set.
func ReadOrigin(whole bool) Origin {
	buffer := make([]byte, 160)
	n := runtime.Stack(buffer, false)
	for whole && n == len(buffer) {
		buffer = make([]byte, 16*n)
		n = runtime.Stack(buffer, false)
	}
	heading, frames, _ := strings.Cut(string(buffer[:n]), "\n")
	origin := Origin{ID: numberAfter(heading, "goroutine "), Bubble: numberAfter(heading, "synctest bubble ")}
	if _, creation, found := strings.Cut(frames, "\ncreated by "); found && whole {
		creation, _, _ = strings.Cut(creation, "\n")
		origin.Creator, _, _ = strings.Cut(creation, " in goroutine ")
		origin.ParentID = numberAfter(creation, " in goroutine ")
	}
	return origin
}

// readID keeps the variables of [ReadOrigin] out of its caller's frame.
//
//go:noinline
func readID() uint64 { return ReadOrigin(false).ID }

func numberAfter(text, prefix string) (number uint64) {
	_, digits, _ := strings.Cut(text, prefix)
	for _, digit := range []byte(digits) {
		if digit < '0' || digit > '9' {
			break
		}
		number = 10*number + uint64(digit-'0')
	}
	return number
}
