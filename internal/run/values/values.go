// Package values gives the variables and the messages of a run at each event.
//
// A trace holds few of them, so a replay of each process reads them. What it
// read is kept beside the trace, and serves every later request that it covers.
// Package readout is the counterpart within the program.
package values

import (
	"errors"
	"go/token"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/modes/readout"
)

// Options say which values are wanted, and how they may be got.
type Options struct {
	Variables    []string // by name
	AllVariables bool     // the others too, each cut to about 200 values
	Messages     bool
	NoReplay     bool                             // use only what is kept
	Trust        bool                             // the program may be run even if the user did not record it
	Note         func(format string, args ...any) // tells the user something; may be nil
}

// ErrInterrupted says that the user ended a replay.
var ErrInterrupted = errors.New("interrupted")

// A Store is the values of a run. It must be used by one goroutine at a time.
type Store struct {
	run       *history.Run
	options   Options
	request   readout.Request
	processes map[*history.Process]*reading
}

// Open returns a store that has loaded nothing yet.
func Open(run *history.Run, options Options) *Store {
	if options.Note == nil {
		options.Note = func(string, ...any) {}
	}
	names := slices.DeleteFunc(slices.Clone(options.Variables), func(name string) bool { return !token.IsIdentifier(name) })
	return &Store{
		run: run, options: options, processes: map[*history.Process]*reading{},
		request: readout.Request{Variables: names, AllVariables: options.AllVariables, Messages: options.Messages},
	}
}

// Load gets the values of a process, by a replay unless they are kept. It does nothing the second time.
// A replay that fails is no error: the user is told, and the values that it did not come to are unread.
func (s *Store) Load(p *history.Process) error {
	if s.processes[p] != nil {
		return nil
	}
	r, err := s.load(p)
	if err == nil {
		s.processes[p] = r
	}
	return err
}

// Unread says why some values of a process are unread, or returns "".
func (s *Store) Unread(p *history.Process) string { return s.readingOf(p).unread }

// readingOf stands in for a process that has not been loaded.
func (s *Store) readingOf(p *history.Process) *reading {
	if r := s.processes[p]; r != nil {
		return r
	}
	return &reading{unread: "no replay was made"}
}

// Names returns the names of all variables that the goroutines of a process show, wanted or not.
func (s *Store) Names(p *history.Process) []string {
	var names []string
	for _, l := range s.readingOf(p).layouts {
		names = append(names, l.names...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Variables returns a record of the wanted variables that g shows as it comes to its event seq.
// That may be one past its last, if it waited there for good. The result is nil if g shows
// none there, and of the kind Unread if the replay did not get so far.
func (s *Store) Variables(g *history.Goroutine, seq uint64) *captured.Value {
	r := s.readingOf(g.Process)
	at, unread := r.state(g, seq)
	if at == nil {
		return unread
	}
	record := &captured.Value{Kind: captured.Record}
	for _, name := range at.layout.names {
		if s.request.Reads(name) {
			record.Keys, record.Items = append(record.Keys, name), append(record.Items, s.Variable(g, seq, name))
		}
	}
	return record
}

// Variable is [Store.Variables] for one. While the variable does not change,
// calls in the order of events return the same pointer. Do not change what it points to.
func (s *Store) Variable(g *history.Goroutine, seq uint64, name string) *captured.Value {
	r := s.readingOf(g.Process)
	at, unread := r.state(g, seq)
	if at == nil || !slices.Contains(at.layout.names, name) {
		return unread
	}
	return r.variable(g, seq, name)
}

// Shared reports whether other goroutines can write a variable that g shows at its event seq.
func (s *Store) Shared(g *history.Goroutine, seq uint64, name string) bool {
	at, _ := s.readingOf(g.Process).state(g, seq)
	return at != nil && slices.Contains(at.layout.shared, name)
}

// Message returns what g's event seq sent, as it was then. The result is of the kind Unread if that is not known.
func (s *Store) Message(g *history.Goroutine, seq uint64) *captured.Value {
	return s.readingOf(g.Process).message(g, seq)
}
