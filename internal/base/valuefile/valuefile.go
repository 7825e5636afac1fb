// Package valuefile is what the two halves of the reader of values tell each other: the
// [Request] or the plan of [Cut]s that run/readout gives a replay, and the lines that modes/readout appends to a file.
//
// A line is fields that tabs separate. Goroutines and events are named as in the recording, and values are as package valuejson writes them.
//
//	n  3  id &total            layout 3 has these variables, spelled as for rt.With. Each replay begins with an empty layout 0
//	s  2  17  3  4  990        goroutine 2 comes to its event 17 with layout 3, and these values for the variables that are
//	                           wanted. An empty one is the same as when the goroutine last showed that name
//	m  2  17  {"Amount":5}     that event sent this
//	k  5  2 {"a":1}  2@17 [1]  at the cut of snapshot 5, goroutine 2 has these variables, and this message is in transit
//	x  6                       the program could not be brought to the cut of snapshot 6
//	c  7  1  4                 channel 7 of this replay is the object of goroutine 1's event 4
//	f                          the file is full
//
// Each line is written at once, since a replay may end at any moment. A stored run holds its binary, so none of this may change.
package valuefile

import (
	"slices"
	"strings"
)

// The first letters of the lines.
const (
	LayoutLine  = 'n'
	StateLine   = 's'
	MessageLine = 'm'
	CutLine     = 'k'
	MissedLine  = 'x'
	ChannelLine = 'c'
	FullLine    = 'f'
)

// MaxBytes bounds what a replay writes for a [Request].
const MaxBytes = 512 << 20

// A Request says which values are wanted at every operation.
type Request struct {
	Variables    []string // these are read in full
	AllVariables bool     // the others are read too, but less deeply
	Messages     bool
}

// Words that no variable can have for its name.
const allWord, messagesWord = "+all", "+messages"

// String returns the request as words.
func (r Request) String() string {
	words := slices.Compact(slices.Sorted(slices.Values(r.Variables)))
	if r.AllVariables {
		words = append(words, allWord)
	}
	if r.Messages {
		words = append(words, messagesWord)
	}
	return strings.Join(words, " ")
}

// ParseRequest is the inverse of [Request.String].
func ParseRequest(text string) (r Request) {
	for _, word := range strings.Fields(text) {
		switch word {
		case allWord:
			r.AllVariables = true
		case messagesWord:
			r.Messages = true
		default:
			r.Variables = append(r.Variables, word)
		}
	}
	return r
}

// Reads reports whether a variable's value is written.
func (r Request) Reads(name string) bool { return r.AllVariables || slices.Contains(r.Variables, name) }

// With returns the request for all that r or other asks for.
func (r Request) With(other Request) Request {
	return ParseRequest(r.String() + " " + other.String())
}
