package trace

import (
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Fact is something that a process learnt from outside, and that belongs to none of its goroutines. A trace never drops one.
type Fact struct{ Key, Value string }

// The keys of facts, or how they begin.
const (
	// UnclosedFact says why a replay cannot do without the real world.
	UnclosedFact = "unclosed"
	// VariableFact is followed by the name of an environment variable. The value is "=" and what the process was given.
	// It is empty if that was nothing, or if the program has read only a value of its own.
	VariableFact = "env "
	// OnceFact is followed by a hash that stands for a request made under a sync.Once that is not recorded. The value is the answer.
	OnceFact = "once "
)

func (f *File) defineFact(s *wire.Scanner) {
	s.Byte()
	if key, value := s.Bytes(), s.Bytes(); !s.Failed {
		f.Facts = append(f.Facts, Fact{string(key), string(value)})
	}
}

// Variables returns the environment variables that the process read, each with what it was given, or nil; see [VariableFact].
// Before format version 4 there are none; see [Header.Environment].
func (f *File) Variables() map[string]*string {
	variables := map[string]*string{}
	for _, fact := range f.Facts {
		if name, ok := strings.CutPrefix(fact.Key, VariableFact); ok {
			if value, set := strings.CutPrefix(fact.Value, "="); set {
				variables[name] = &value
			} else if variables[name] == nil {
				variables[name] = nil
			}
		}
	}
	return variables
}

// Unclosed returns "" if the trace holds all that its process got from the system, so that a replay needs nothing real and changes nothing.
// Otherwise it says why not, as a clause such as "it called C code in package sqlite3".
func (f *File) Unclosed() string {
	switch {
	case f.Version < 4:
		return fmt.Sprintf("an earlier release of ddgen recorded it, in format version %d, which has no files", f.Version)
	case f.Header.Narrowed == Twins:
		return "a plain go command built it, from twins or a rewritten tree, and only ddgen's own builds record files"
	}
	for _, fact := range f.Facts {
		if fact.Key == UnclosedFact {
			return fact.Value
		}
	}
	return ""
}
