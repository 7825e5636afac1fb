package trace

import (
	"encoding/binary"
	"iter"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/site"
)

// A Record is an event, or a note between a goroutine's events.
// Fields that do not apply to its [Kind] are zero.
type Record struct {
	Kind      Kind
	Flags     Flags
	Site      uint32        // see [File.Site]
	Goroutine uint64        // from 1
	Seq       uint64        // the number of the goroutine's earlier events
	Lamport   clock.Lamport // a note has the time that its goroutine had reached
	Color     uint64        // the latest snapshot that the goroutine has joined
	Era       uint64        // how many sleeps and timers had ended in the process
	Epoch     uint64        // the process's at that moment, from 0. No event is of an earlier epoch than its causes
	Time      int64         // nanoseconds since the process began, or 0 where not recorded
	Object    uint64        // from 1
	Order     uint64        // the event's place among those of Object, from 1
	Cause     Ref
	Value     int64
	Payload   []byte
	Waits     []Want // of a Block
}

// Observed yields the objects that r looked at without being one of their events: the channels of a
// Default, and the context of an Err that found it alive. r's Lamport time places it among their events.
// A trace of format version 1 names none.
func (r *Record) Observed() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if r.Kind != Default && r.Kind != Err {
			return
		}
		for rest := r.Payload; len(rest) > 0; {
			object, n := binary.Uvarint(rest)
			if n <= 0 || object != 0 && !yield(object) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Callers returns the sites of a Callers note, the nearest first.
func (r *Record) Callers() (sites []uint32) {
	for rest := r.Payload; r.Kind == Callers; {
		number, n := binary.Uvarint(rest)
		if n <= 0 {
			break
		}
		sites, rest = append(sites, uint32(number)), rest[n:]
	}
	return sites
}

// A Ref names an event by its object. The zero Ref names none.
type Ref struct{ Object, Order uint64 }

// A Want is an operation that a blocked goroutine is ready to do.
type Want struct {
	Kind   Kind
	Site   uint32
	Object uint64 // 0 for a nil channel or a sleep
}

// Flags qualify a [Record].
type Flags uint8

// The flags.
const (
	Foreign  Flags = 1 << iota // the other party is uninstrumented code
	Unsure                     // uninstrumented code also uses the channel, so Cause may be wrong
	Direct                     // a send on an unbuffered channel, logged together with its receive
	Closed                     // a receive found the channel closed
	Panicked                   // the operation panicked instead of taking effect
	Expired                    // the context's deadline had passed
	Bubbled                    // on a Start: the goroutine is in a testing/synctest bubble
	Periodic                   // on an Arm: it is a ticker
)

// A Site is an operation in the original source.
// [Site.ID] identifies it from build to build.
//
// An operation in a library has a site for each call of the user's that leads to it. Package, Function, File and Line
// are then the call's, and so is Source where that is known. Name and Operation are the library's, and Inner has all of its site.
type Site struct {
	Package  string // import path
	Function string // enclosing top-level declaration
	Ordinal  int    // counts the sites of Function from 0
	File     string // as the program's stack traces spell it
	Line     int
	Column   int
	Name     string // the operand, the variable that a make fills, or the function that a go starts
	Source   string // the text of the line, trimmed

	// Operation is the method of package sync/atomic or of sync.Map that it calls, such as "Add", or "".
	// A trace of format version 1 has none. See [Kind.Action].
	Operation string

	// Library says that the operation is not in the user's code. If no call of the user's is known, Inner is nil and all else is the library's.
	Library bool
	Inner   *Site
	Callee  string // what the user's code called, such as "http.Get"
	// Background says that the call was not on the stack, but had started the goroutine, directly or not.
	Background bool
}

// SiteOf returns a site as the rewriter described it, with no call.
func SiteOf(s site.Site) Site {
	return Site{
		Package: s.Package, Function: s.Function, Ordinal: s.Ordinal, File: s.File, Line: s.Line, Column: s.Column,
		Name: s.Name, Source: s.Source, Operation: s.Operation, Library: s.Library,
	}
}

// PlainSite is the inverse of [SiteOf]. It leaves out the call.
func PlainSite(s *Site) site.Site {
	a := s.Actual()
	return site.Site{
		Package: a.Package, Function: a.Function, Ordinal: a.Ordinal, File: a.File, Line: a.Line, Column: a.Column,
		Name: a.Name, Source: a.Source, Operation: a.Operation, Library: a.Library,
	}
}

// Actual returns the site at which the operation itself stands.
func (s *Site) Actual() *Site {
	if s.Inner != nil {
		return s.Inner
	}
	return s
}

// HasUserFrame reports whether the user's code was on the stack: it has the operation, or had called the library that does.
func (s *Site) HasUserFrame() bool { return !s.Library || s.Inner != nil && !s.Background }

// A SiteID is the part of a site that stays the same when lines move.
type SiteID struct {
	Package, Function string
	Ordinal           int
}

// ID returns the identity of the operation, whichever call led to it.
func (s Site) ID() SiteID {
	actual := s.Actual()
	return SiteID{actual.Package, actual.Function, actual.Ordinal}
}
