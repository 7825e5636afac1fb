// Package model reads model files, which say what the goroutines of a program should do.
//
// A model has three levels. A [Pattern] is a regular expression over the events
// of one goroutine. A [Part] lays a pattern on all or some of a set of
// goroutines. The other statements put parts in order, and name the results.
// docs/match.md describes the language, and package match holds a run against it.
package model

import (
	"fmt"
	"math"
	"strconv"

	"github.com/ddgen/ddgen/logging/trace"
)

// Many is the Max of a [Count] that has no upper bound.
const Many = math.MaxInt32

// A Position is a place in a model file. Both count from 1, and Column counts characters.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Errorf returns an [*Error] at p.
func (p Position) Errorf(format string, arguments ...any) error {
	return &Error{p, fmt.Sprintf(format, arguments...)}
}

// An Error is a fault in a model.
type Error struct {
	At      Position
	Message string
}

func (e *Error) Error() string { return e.At.String() + ": " + e.Message }

// A File is a model file whose own names have been resolved.
type File struct {
	Models     []*Model
	Attributes []*Query // let
	Assertions []*Query // assert
	Partitions []*Query // partition

	subjects map[string]Subject
}

// A Subject is the sort of thing that a name in a path or a query stands for.
type Subject uint8

// The subjects.
const (
	Unknown  Subject = iota
	Abstract         // a model, an event or a named part
	Behavior
	Mark
)

// A Query is an expression that is worked out for each instance of Subject.
type Query struct {
	At      Position
	Subject string
	Name    string // of an attribute
	*Expression
}

// A Model is matched against a run on its own.
type Model struct {
	Process  Name // the default for its selectors
	Watched  []*Atom
	Ignored  []*Atom
	Required []*Requirement
	Root     *Statement // an Event

	IgnoresLibraries bool // only a name with its package means a library's
}

// A Requirement says that for each of Atoms, some goroutine of Set has such an event.
type Requirement struct {
	Heading string // the set, as it was written
	Set     *Set
	Atoms   []*Atom
}

// A Form is the kind of a [Statement].
type Form uint8

// The forms.
const (
	Act    Form = iota // Part
	Then               // ends a step
	Event              // Body, which is called Name unless that is empty
	Loop               // Body[0], Count times
	Either             // the first of Body that matches
	use                // the event that is declared as Name; replaced once names are resolved
)

// A Statement is a piece of a model. That of a declared event is shared by all its uses.
type Statement struct {
	At    Position
	Form  Form
	Name  string
	Count Count
	Body  []*Statement
	Part  *Part
}

// A Count is a range of numbers.
type Count struct{ Min, Max int }

// Allows reports whether n is in the range.
func (c Count) Allows(n int) bool { return c.Min <= n && n <= c.Max }

func (c Count) String() string {
	switch {
	case c.Min == c.Max:
		return strconv.Itoa(c.Min)
	case c.Max == Many:
		return "at least " + strconv.Itoa(c.Min)
	}
	return fmt.Sprintf("%d to %d", c.Min, c.Max)
}

// A Part says that goroutines of a set follow a pattern.
type Part struct {
	At      Position
	Name    string // may be empty
	Heading string // its text up to the colon
	All     bool
	Count   Count // of the goroutines that take part, or if All, of those that the set must have
	Set     *Set
	Pattern *Pattern
}

// A Set is the goroutines that some selector of Include chooses, and none of Exclude.
type Set struct{ Include, Exclude []*Selector }

// A Selector chooses goroutines.
type Selector struct {
	Name    Name // a function, test or id
	Process Name
	Place   Place // of the go statement
	Others  bool  // it chooses those that no other part of the model has
	Set     *Set  // that Name is declared as, or nil
}

// A Name is a word or a string that must be found in the run. Its Text is empty if there is none.
type Name struct {
	At     Position
	Text   string
	Quoted bool
}

// A Place is a line of a source file. Its File is any end of the path.
type Place struct {
	File Name
	Line int
}

// An Operator is the kind of a [Pattern].
type Operator uint8

// The operators.
const (
	OneOf    Operator = iota // one event that fits any of Atoms
	NoneOf                   // one event that fits none of Atoms
	Sequence                 // Items, one after another
	Choice                   // any of Items
	Repeat                   // Items[0], Count times
	Prefix                   // any beginning of Items[0]
	Named                    // Items[0], which is the behavior Name
)

// A Pattern is a regular expression. That of a behavior is shared by all its uses.
type Pattern struct {
	At       Position
	Operator Operator
	Name     string
	Count    Count
	Items    []*Pattern
	Atoms    []*Atom
}

// An Atom describes single events.
type Atom struct {
	At     Position
	Text   string // as it was written
	Kind   trace.Kind
	Closed bool // a receive that found the channel closed
	Name   Name
	Peer   *Selector // the sender of a receive, or the receiver of a send
	Place  Place
	Where  *Expression
}
