package readout

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"sort"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

// Options say which values are wanted, and how they may be got.
type Options struct {
	rerun.Consent
	Variables    []string // by name
	AllVariables bool     // the others too, each cut to about 200 values
	Messages     bool
	NoReplay     bool                             // use only what is kept
	Note         func(format string, args ...any) // tells the user something; may be nil
}

// A Store is the values of a run at each event. It must be used by one goroutine at a time.
type Store struct {
	run       *history.Run
	options   Options
	request   valuefile.Request
	processes map[*history.Process]*cache
	failures  map[*history.Process]error // of the replays that differed
}

// Open returns a store that has loaded nothing yet.
func Open(run *history.Run, options Options) *Store {
	if options.Note == nil {
		options.Note = func(string, ...any) {}
	}
	names := slices.DeleteFunc(slices.Clone(options.Variables), func(name string) bool { return !token.IsIdentifier(name) })
	return &Store{
		run: run, options: options, processes: map[*history.Process]*cache{}, failures: map[*history.Process]error{},
		request: valuefile.Request{Variables: names, AllVariables: options.AllVariables, Messages: options.Messages},
	}
}

// statesHeading ties a file to one recording, to how far that had got, and to the mode of its replay.
func statesHeading(p *history.Process, consent rerun.Consent) string {
	var events uint64
	for _, g := range p.Goroutines {
		events += g.Events
	}
	return fmt.Sprintf("ddgen states 2 %s %d %q %d ", consent.Mode(), p.Trace.Header.Started.UnixNano(), p.Trace.Header.BuildID, events)
}

// Load gets the values of a process, by a replay unless they are kept. It does nothing the second time.
// If there can be no replay, the user is told and the values are unread. One that differs from
// the recording gives no value at all, and an error that wraps its [rerun.Failure].
func (s *Store) Load(p *history.Process) error {
	if s.processes[p] != nil || s.failures[p] != nil {
		return s.failures[p]
	}
	const maxHeading = 1 << 20
	c := openCache(s.run, p, wire.StatesSuffix, statesHeading(p, s.options.Consent), valuefile.MaxBytes+maxHeading)
	defer c.Close()
	switch request := s.request.With(c.request); {
	case c.size > 0 && request.String() == c.request.String():
	case s.options.NoReplay:
		c.contents, c.unread = contents{}, noReplay
	default:
		c.contents = contents{}
		why, err := s.replay(c, request)
		if err != nil {
			return err
		} else if why != "" {
			c.unread, _, _ = strings.Cut(why, "\n")
			s.options.Note("warning: values of %s stay unread: %s", display.Clean(p.ID), why)
		}
	}
	s.processes[p] = c
	return nil
}

// replay returns why it did not read everything, or else keeps what it read.
func (s *Store) replay(c *cache, request valuefile.Request) (why string, err error) {
	options := rerun.Options{Consent: s.options.Consent}
	if _, err := rerun.Program(c.process, options); err != nil {
		return err.Error(), nil
	}
	s.options.Note("replaying %s to read %s", display.Clean(c.process.ID), describe(s.request))
	failure, err := c.replay(job.Values{Request: request}, strings.NewReader(c.heading+request.String()+"\n"), options)
	if err != nil {
		return "", err
	}
	err = c.load(c.draft)
	differed, _ := errors.AsType[*rerun.Failure](failure)
	switch {
	case differed != nil && (differed.Reported || !c.full):
		s.failures[c.process] = fmt.Errorf("cannot read the values of %s: %w", display.Clean(c.process.ID), failure)
		return "", s.failures[c.process]
	case err != nil:
		return "", fmt.Errorf("cannot read what the replay wrote: %w", err)
	case c.full:
		return fmt.Sprintf("the values take more than %d MiB; name fewer or smaller variables", valuefile.MaxBytes>>20), nil
	case failure != nil:
		c.contents = contents{}
		return strings.TrimSpace(failure.Error()), nil
	case len(c.layouts) == 0:
		return "the program cannot write its values; record it again with this version of ddgen", nil
	}
	c.keep(s.options.Note)
	return "", nil
}

func describe(request valuefile.Request) string {
	var parts []string
	if request.AllVariables {
		parts = append(parts, "its variables")
	} else if len(request.Variables) > 0 {
		parts = append(parts, display.Clip(strings.Join(request.Variables, ", "), 80))
	}
	if request.Messages {
		parts = append(parts, "its messages")
	}
	return cmp.Or(strings.Join(parts, " and "), "the names of its variables")
}

// notLoaded stands in for the cache of a process that has not been loaded. It never changes.
var notLoaded = &cache{unread: noReplay}

func (s *Store) cacheOf(p *history.Process) *cache { return cmp.Or(s.processes[p], notLoaded) }

// Unread says why some values of a process are unread, or returns "".
func (s *Store) Unread(p *history.Process) string { return s.cacheOf(p).unread }

// Names returns the names of all variables that the goroutines of a process show, wanted or not.
func (s *Store) Names(p *history.Process) []string {
	var names []string
	for _, l := range s.cacheOf(p).layouts {
		names = append(names, l.names...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Variables returns a record of the wanted variables that g shows as it comes to its event seq.
// That may be one past its last, if it waited there for good. The result is nil if g shows
// none there, and of the kind Unread if the replay did not get so far.
func (s *Store) Variables(g *history.Goroutine, seq uint64) *captured.Value {
	shown, unread := s.cacheOf(g.Process).layoutAt(g, seq)
	if shown == nil {
		return unread
	}
	record := &captured.Value{Kind: captured.Record}
	for _, name := range shown.names {
		if s.request.Reads(name) {
			record.Keys, record.Items = append(record.Keys, name), append(record.Items, s.Variable(g, seq, name))
		}
	}
	return record
}

// Variable is [Store.Variables] for one. While the variable does not change,
// calls in the order of events return the same pointer. Do not change what it points to.
func (s *Store) Variable(g *history.Goroutine, seq uint64, name string) *captured.Value {
	c := s.cacheOf(g.Process)
	shown, unread := c.layoutAt(g, seq)
	if shown == nil || !slices.Contains(shown.names, name) {
		return unread
	}
	values := c.goroutines[g.Number()].variables[name]
	if values == nil {
		return c.unreadValue()
	}
	if i := after(values.changes, seq) - 1; values.parsed == nil || values.index != i {
		values.parsed, values.index = c.value(values.changes[i].text), i
	}
	return values.parsed
}

// Shared reports whether other goroutines can write a variable that g shows at its event seq.
func (s *Store) Shared(g *history.Goroutine, seq uint64, name string) bool {
	shown, _ := s.cacheOf(g.Process).layoutAt(g, seq)
	return shown != nil && slices.Contains(shown.shared, name)
}

// Message returns what g's event seq sent, as it was then. The result is of the kind Unread if that is not known.
func (s *Store) Message(g *history.Goroutine, seq uint64) *captured.Value {
	c := s.cacheOf(g.Process)
	if t := c.goroutines[g.Number()]; t != nil {
		if i := after(t.messages, seq) - 1; i >= 0 && t.messages[i].seq == seq {
			return c.value(t.messages[i].text)
		}
	}
	return c.unreadValue()
}

// layoutAt returns what g shows at an event, or else a value that says why that is not known, or neither.
func (c *cache) layoutAt(g *history.Goroutine, seq uint64) (*layout, *captured.Value) {
	var states []state
	if t := c.goroutines[g.Number()]; t != nil {
		states = t.states
	}
	switch i := sort.Search(len(states), func(i int) bool { return states[i].seq > seq }); {
	case i > 0 && states[i-1].seq == seq:
		return states[i-1].layout, nil
	case i == len(states) && c.unread != "" && seq > 0:
		return nil, c.unreadValue()
	}
	return nil, nil
}

func (c *cache) unreadValue() *captured.Value {
	return &captured.Value{Kind: captured.Unread, Text: cmp.Or(c.unread, "the replay did not read it")}
}

func (c *cache) value(text []byte) *captured.Value {
	if v, err := c.parseValue(text, c.channels); v != nil && err == nil {
		return v
	}
	return &captured.Value{Kind: captured.Unread, Text: "the kept value is damaged"}
}
