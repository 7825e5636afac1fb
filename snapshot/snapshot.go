// Package snapshot lets a test, or any program, look at its own global state:
// every goroutine's position and variables and every message in transit, at one consistent instant.
//
//	state, err := snapshot.Take()
//	if errors.Is(err, snapshot.ErrNotInstrumented) {
//		t.Skip("run this with ddgen test")
//	}
//
// It works in a program that ddgen has rewritten. Each snapshot also goes into
// the run, where 'ddgen snapshots' shows it. docs/snapshots.md has the rest.
package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/snapshotter"
	_ "github.com/ddgen/ddgen/rt/snapshots" // makes the runtime ready for Take from the start
)

// ErrNotInstrumented is returned in a program that was built without ddgen.
var ErrNotInstrumented = errors.New("snapshot: the program was not built by ddgen")

// A State is a consistent global state: whatever a goroutine has received in it has been sent in it.
// It leaves out the goroutines and the messages that libraries have for themselves.
type State struct {
	Goroutines []Goroutine // in the order in which they were started
	InTransit  []Message   // by channel, oldest first

	// Terminated says that nothing is in transit, and that every goroutine has
	// ended or waits to receive on a channel that only the others could feed.
	// Deadlocked says that some goroutines are left, and that none of them can go on by itself.
	// Neither counts the caller, libraries' idle goroutines or those that wait in package testing, and
	// each stays true until the caller acts.
	Terminated, Deadlocked bool
}

// A Goroutine is the state of one that is alive.
type Goroutine struct {
	Func    string // that it was started with, such as "worker" or "Pool.run"
	Pos     string // file:line of the operation or the call into a library that it is at, or "" if that is not known
	Blocked bool   // it waits there
	// Vars are the variables of the function that has that operation. It is nil
	// if the goroutine came to no operation in time, as in a long computation or a system call.
	// If it waits or communicates in a library, they are those that are the same at its operations before and after that call.
	Vars map[string]Value
}

// A Message has been sent and not yet received.
type Message struct {
	Channel string // the variable or field that the channel was made into
	Pos     string // file:line of the send
	Value   Value
}

// Take returns the program's state. The other goroutines go on meanwhile.
func Take() (*State, error) { return take(nil, nil) }

// HaltIf is Take with a breakpoint. It stops every other goroutine and calls
// predicate on their state. If that returns true it calls whileHalted, and
// reports true. Then all go on as if nothing had happened.
//
// A goroutine stops at the next recorded operation in your code, with any locks that it
// holds, so neither function may wait for one. Libraries run on.
func HaltIf(predicate func(*State) bool, whileHalted func(*State)) (halted bool, err error) {
	if predicate == nil || whileHalted == nil {
		return false, errors.New("snapshot: HaltIf needs both of its functions")
	}
	var state *State
	_, err = take(func(s *snapshotter.Snapshot) bool {
		state = convert(s)
		halted = predicate(state)
		return halted
	}, func(*snapshotter.Snapshot) { whileHalted(state) })
	return halted, err
}

func take(predicate func(*snapshotter.Snapshot) bool, whileHalted func(*snapshotter.Snapshot)) (*State, error) {
	if !gate.Begun() {
		return nil, ErrNotInstrumented
	}
	s, err := snapshotter.Take(predicate, whileHalted)
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	} else if predicate != nil {
		return nil, nil
	}
	return convert(s), nil
}

func convert(s *snapshotter.Snapshot) *State {
	sites := map[uint32]site.Site{}
	siteOf := func(number uint32) site.Site {
		if _, known := sites[number]; !known {
			sites[number], _ = goroutine.SiteText(number).Decode()
		}
		return sites[number]
	}
	position := func(number uint32) string {
		if origin := goroutine.Origin(number); origin.Library {
			number = origin.Call
		}
		if number == 0 {
			return ""
		}
		return fmt.Sprintf("%s:%d", siteOf(number).File, siteOf(number).Line)
	}
	state := &State{Terminated: s.Terminated, Deadlocked: s.Deadlocked}
	for _, g := range s.Goroutines {
		if g.Library {
			continue
		}
		one := Goroutine{Func: siteOf(g.Start).Name, Pos: position(g.Site), Blocked: g.Blocked, Vars: variablesOf(g)}
		if g.Number == 1 {
			one.Func = "main"
		} else if g.Entry != 0 {
			one.Func = siteOf(g.Entry).Function
		} else if one.Func == "" || g.Adopted {
			one.Func = siteOf(g.Start).Function
		}
		state.Goroutines = append(state.Goroutines, one)
	}
	for _, m := range s.Transit {
		if !m.Library {
			state.InTransit = append(state.InTransit, Message{siteOf(m.Made).Name, position(m.Site), Value{string(m.Value)}})
		}
	}
	return state
}

func variablesOf(g snapshotter.Goroutine) map[string]Value {
	if g.Later == nil {
		return parseVariables(g.Vars)
	}
	// One that has changed may have done so before the cut or after it.
	vars, earlier := parseVariables(g.Later), parseVariables(g.Earlier)
	maps.DeleteFunc(vars, func(name string, later Value) bool { return earlier[name] != later })
	return vars
}

func parseVariables(record []byte) map[string]Value {
	var texts map[string]json.RawMessage
	if json.Unmarshal(record, &texts) != nil {
		return nil
	}
	vars := make(map[string]Value, len(texts))
	for name, text := range texts {
		vars[name] = Value{string(text)}
	}
	return vars
}

// A Value is a copy of a variable or a message.
//
// Only its flat parts are there: numbers, booleans, strings, and arrays and
// structs of them. A map, a slice, what lies behind a pointer, and a variable
// that goroutines share cannot be read safely while the program runs. 'ddgen snapshots' gets them from a replay.
type Value struct{ text string }

// ErrNotRead is returned for a value of which the snapshot has nothing.
var ErrNotRead = errors.New("snapshot: the value was not read")

// Decode stores the value in what target points to, as [json.Unmarshal] does,
// except that the JSON has every field of a struct under its Go name. So a
// struct with unexported fields decodes into one with exported fields of the same names.
func (v Value) Decode(target any) error {
	if v.text == "" || strings.HasPrefix(v.text, `{"$deep":`) {
		return ErrNotRead
	}
	if err := json.Unmarshal([]byte(v.text), target); err != nil {
		return fmt.Errorf("snapshot: cannot decode %s: %w", v.text, err)
	}
	return nil
}

// String returns the value as JSON, in which an object whose key begins with $ stands for what was not read.
func (v Value) String() string { return v.text }
