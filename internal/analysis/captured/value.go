// Package captured is the tool's one form of a program's value: a variable, a message or the values of a mark.
//
// The program writes a value as the JSON that package valuejson describes. [Parse] reads that,
// [Value.Format] prints it for people, and [Value.AppendJSON] for other programs.
// Conditions see it through expression.Decode.
package captured

import (
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/history"
)

// A Value is one of the program's, as far as the program wrote it down.
type Value struct {
	Kind    Kind
	Text    string
	Keys    []string // of a Record
	Items   []*Value // of a List, a Record or Pairs
	Channel history.Object
	Type    *Type // or nil, if the program did not write it
}

// A Kind says which fields of a [Value] count. Those that begin with $ are the tags of package valuejson.
type Kind string

// The kinds.
const (
	Literal   Kind = "literal" // Text is a number, a boolean or null
	String    Kind = "string"
	List      Kind = "list"
	Record    Kind = "record" // a struct, a goroutine's variables, or a map with plain keys
	Pairs     Kind = "$map"   // any other map: each item is a List of key and value, or Omitted
	Channel   Kind = "$chan"  // Channel is none if the trace does not know it
	Described Kind = "$text"  // Text stands for what JSON lacks, such as NaN, a time or a function
	Unread    Kind = "$deep"  // Text is its type
	Omitted   Kind = "$cut"   // Text says what a limit left out
	Alias     Kind = "$ref"   // Text is the path at which the same thing was written
)

// A Type is what the program has written of a value's Go type.
type Type struct {
	Kind      string   // as package reflect spells it
	Name      string   // or ""
	Elem      *Type    // of what a pointer or an interface holds, if that was written
	Zero, Key *Value   // the zero element and the zero key of a map; a list of numbers has the first
	Embedded  []string // the names of a struct's embedded fields
}

// HasUnread reports whether v, which may be nil, has a part that only a replay can read.
func (v *Value) HasUnread() bool {
	return v != nil && (v.Kind == Unread || slices.ContainsFunc(v.Items, (*Value).HasUnread))
}

// Equal reports whether v and w read the same.
func (v *Value) Equal(w *Value) bool {
	return v.Kind == w.Kind && v.Text == w.Text && v.Channel == w.Channel &&
		slices.Equal(v.Keys, w.Keys) && slices.EqualFunc(v.Items, w.Items, (*Value).Equal)
}

// Child returns the element of a list with an index, or the item of a record with a key, or nil.
func (v *Value) Child(key string) *Value {
	if i := slices.Index(v.Keys, key); i >= 0 {
		return v.Items[i]
	}
	if i, err := strconv.Atoi(key); v.Kind == List && err == nil && 0 <= i && i < len(v.Items) {
		return v.Items[i]
	}
	return nil
}
