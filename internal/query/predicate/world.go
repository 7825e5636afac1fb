package predicate

import (
	"go/token"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/lattice"
)

// A world is what a predicate is grounded in: a recorded run, or one state.
type world interface {
	actors() []actor
	// messages returns those that are ever in transit, on the channels of that name or on all.
	messages(channel string) ([]*message, error)
	// linked returns the conditions, of which one holds once an event of each stage has led to one of the next.
	linked(stages [][]lattice.Local) ([]*term, error)
	// variableNames returns those that any goroutine shows.
	variableNames() []string
	// isWhole reports whether a name that the world lacks is a mistake, rather than yet to come.
	isWhole() bool
}

// An actor is a goroutine. Its terms are constants in a state, and locals in a run.
type actor interface {
	identity() (id, function, process string)
	variable(name string) (*term, error)
	ask(question) (*term, error)
}

// A question is a call of one of the methods that depend on a goroutine's state.
type question struct{ method, first, second string }

// An event is a value with the eventFields.
type event interface{ field(name string) any }

var eventFields = []string{"id", "goroutine", "kind", "name", "object", "file", "line", "value", "vars"}

// variables are those that a goroutine showed at an event.
type variables interface{ variable(name string) any }

// A message is in transit from the state in which its sender has sent it to that in which its receiver has got it.
type message struct {
	send           event
	sent, received mark
	unsure         *doubt // why it may have left the channel unseen
}

// A mark is a state of a goroutine. With noLane, a send has always happened and a receive never does.
type mark struct {
	lane  int
	state uint32
}

// A directory finds goroutines by name.
type directory map[string][]actor

func newDirectory(actors []actor) directory {
	d := directory{}
	for _, a := range actors {
		id, function, process := a.identity()
		names := []string{id, strings.TrimPrefix(id, process+"/")}
		for _, name := range spellings(function) {
			names = append(names, name, process+"/"+name)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			d[name] = append(d[name], a)
		}
	}
	return d
}

// names returns all that can be looked up, or only what can be written without quotes.
func (d directory) names(onlyIdentifiers bool) (names []string) {
	for name := range d {
		if !onlyIdentifiers || token.IsIdentifier(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// spellings returns a name, and if it is a selector such as pool.run, also its last part.
func spellings(name string) []string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && token.IsIdentifier(name[dot+1:]) {
		return []string{name, name[dot+1:]}
	}
	return []string{name}
}
