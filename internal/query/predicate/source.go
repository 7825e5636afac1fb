package predicate

import (
	"go/token"
	"slices"
	"strings"
)

// A goroutine gives the terms for what a predicate asks of one. They are constants in a single state, and locals in a run.
type goroutine interface {
	identity() (id, function, process string)
	callMethod(methodCall) (*term, error)
}

// A methodCall is a call of one of the methods that depend on a goroutine's state.
// With no method, it asks for the variable whose name is in first.
type methodCall struct{ method, first, second string }

// An event is a value with the eventFields.
type event interface{ field(name string) any }

var eventFields = []string{"id", "goroutine", "kind", "name", "object", "file", "line", "value", "vars"}

// variables are those that a goroutine showed at an event.
type variables interface{ variable(name string) any }

// A message is in transit from the state in which its sender has sent it to that in which its receiver has got it.
type message struct {
	send           event
	sent, received localState
	unsure         *unknownValue // why it may have left the channel unseen
}

// A localState is a goroutine after so many events. One with noGoroutine stands for
// a send that happened before every state, or for a receive that never happens.
type localState struct {
	owner int // the goroutine's Index
	state uint32
}

// A goroutineIndex finds goroutines by name.
type goroutineIndex map[string][]goroutine

func newGoroutineIndex(goroutines []goroutine) goroutineIndex {
	d := goroutineIndex{}
	for _, a := range goroutines {
		id, function, process := a.identity()
		names := []string{id, strings.TrimPrefix(id, process+"/")}
		for _, name := range functionNames(a, function) {
			names = append(names, name, process+"/"+name)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			d[name] = append(d[name], a)
		}
	}
	return d
}

// functionNames returns the names of a goroutine's function, or else that of the library's function and those of the handlers that it ran.
func functionNames(a goroutine, function string) []string {
	recorded, ok := a.(recordedGoroutine)
	if !ok || !recorded.g.HasHandlers() {
		return aliases(function)
	}
	names := []string{function}
	for _, h := range recorded.g.Handlers() {
		names = append(names, aliases(h.Function)...)
	}
	return names
}

// aliases returns a name, and if it is a selector such as pool.run, also its last part.
func aliases(name string) []string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && token.IsIdentifier(name[dot+1:]) {
		return []string{name, name[dot+1:]}
	}
	return []string{name}
}
