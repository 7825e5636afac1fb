package valuefile

import (
	"fmt"
	"strconv"
	"strings"
)

// A Cut is a snapshot whose values are wanted.
type Cut struct {
	Number uint64
	// Stops has the goroutines that are alive at the cut, and those that have ended since the previous one.
	Stops    []Stop
	Messages []Event // the sends whose values are wanted
}

// An Event is named as in the recording.
type Event struct{ Goroutine, Seq uint64 }

// Key names, in a cut's line, the message that e sent.
func (e Event) Key() string { return fmt.Sprintf("%d@%d", e.Goroutine, e.Seq) }

// A Stop is where a goroutine is held.
type Stop struct {
	Event // the first that it must not have
	Mode  Mode
	Place Place
	Visit uint64 // how often it passes Place first, with no event between
}

// A Mode says what is wanted of a goroutine once it has had its events.
type Mode uint64

// The modes.
const (
	Passive  Mode = iota // nothing, as it runs no more of the program's code
	Anywhere             // that it comes to any operation
	AtPlace              // that it comes to Place
	Reading              // that it writes its variables there
)

// A Place tells apart the sites that a goroutine comes to between two events.
type Place struct{ Line, Column, Ordinal uint64 }

// Append adds the cut to a plan, as a line of numbers.
func (c *Cut) Append(plan []byte) []byte {
	plan = fmt.Append(plan, c.Number, len(c.Stops), len(c.Messages))
	for _, s := range c.Stops {
		plan = fmt.Append(append(plan, ' '), s.Goroutine, s.Seq, s.Mode, s.Place.Line, s.Place.Column, s.Place.Ordinal, s.Visit)
	}
	for _, m := range c.Messages {
		plan = fmt.Append(append(plan, ' '), m.Goroutine, m.Seq)
	}
	return append(plan, '\n')
}

// ParseCut reads a line of a plan.
func ParseCut(line string) (c Cut) {
	line = strings.TrimSuffix(line, "\n")
	next := func() uint64 {
		var word string
		word, line, _ = strings.Cut(line, " ")
		number, _ := strconv.ParseUint(word, 10, 64) // ddgen has just written it
		return number
	}
	c.Number = next()
	stops, messages := next(), next()
	for ; stops > 0 && line != ""; stops-- {
		c.Stops = append(c.Stops, Stop{Event{next(), next()}, Mode(next()), Place{next(), next(), next()}, next()})
	}
	for ; messages > 0 && line != ""; messages-- {
		c.Messages = append(c.Messages, Event{next(), next()})
	}
	return c
}
