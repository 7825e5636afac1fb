package readout

import (
	"slices"
	"strings"
)

// The first letters of the lines.
const (
	NamesLine   = 'n'
	StateLine   = 's'
	MessageLine = 'm'
	ChannelLine = 'c'
	FullLine    = 'f'
)

// MaxBytes bounds what one replay writes.
const MaxBytes = 512 << 20

// A Request says which values are wanted.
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
