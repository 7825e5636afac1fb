// Package netfault names what a search can do to a connection within the program.
//
// A [Fault] is one number in a schedule, in a journal and in a trace.
package netfault

import (
	"math"
	"time"
)

// A Kind is a way in which a connection may go otherwise than at once and whole. Its number is part of the trace format.
type Kind uint8

// The kinds.
const (
	ShortRead  Kind = 1 + iota // a read gets only some of the bytes that have come
	Delay                      // a dial or a write takes a moment to arrive
	Refusal                    // a dial is refused
	Reset                      // a write fails, and both ends find the connection reset
	Stall                      // a dial or a write takes long to arrive
	LostAnswer                 // a server's answer seems to be written, but the connection is reset before it arrives
	Partition                  // for a time nothing passes between one party and the rest
	OneWay                     // for a time nothing that one party sends arrives
	numKinds
)

var names = [numKinds]string{
	ShortRead: "short read", Delay: "delay", Refusal: "refused", Reset: "reset", Stall: "stall",
	LostAnswer: "lost answer", Partition: "partition", OneWay: "one-way partition",
}

func (k Kind) String() string {
	if k == 0 || k >= numKinds {
		return "fault"
	}
	return names[k]
}

// A Set has a bit for each kind.
type Set uint16

const (
	// Jitter is what a sound network does too.
	Jitter Set = 1<<ShortRead | 1<<Delay
	// Failures is what --faults net adds.
	Failures Set = 1<<Refusal | 1<<Reset | 1<<Stall | 1<<LostAnswer | 1<<Partition | 1<<OneWay
)

// Has reports whether k is in s.
func (s Set) Has(k Kind) bool { return s&(1<<k) != 0 }

// Pick returns the kind of s that a random number selects, or 0 if s is empty.
func (s Set) Pick(random uint64) Kind {
	var kinds [numKinds]Kind
	count := uint64(0)
	for k := range numKinds {
		if s.Has(k) {
			kinds[count] = k
			count++
		}
	}
	return kinds[random%max(count, 1)]
}

// A Fault is a kind in the low byte, and above that 32 random bits from which its size follows. The zero Fault is none.
type Fault uint64

// New returns the fault of a kind that a random number selects.
func New(k Kind, random uint32) Fault { return Fault(random)<<8 | Fault(k) }

// Kind returns 0 for no fault.
func (f Fault) Kind() Kind { return Kind(f & 0xff) }

// Among returns a number from 0 to below count, such as how many bytes get through.
func (f Fault) Among(count int) int { return int(f>>24&0xffff) % max(count, 1) }

// Duration returns how long the fault lasts, to two digits, or 0 if it takes no time. Each order of magnitude is as likely as another.
func (f Fault) Duration() time.Duration {
	var least, most time.Duration
	switch f.Kind() {
	case Delay:
		least, most = 100*time.Microsecond, 300*time.Millisecond
	case Stall, Partition, OneWay:
		least, most = 50*time.Millisecond, time.Minute
	default:
		return 0
	}
	share := float64(f>>8&0xffff) / 0xffff
	exact := time.Duration(float64(least) * math.Pow(float64(most)/float64(least), share))
	unit := time.Microsecond
	for exact/unit >= 100 {
		unit *= 10
	}
	return exact.Round(unit)
}

// String returns the kind, and the duration if there is one.
func (f Fault) String() string {
	if f.Duration() == 0 {
		return f.Kind().String()
	}
	return f.Kind().String() + " of " + f.Duration().String()
}
