// Package export writes a run in the formats of other tools.
//
// Every format has the events that a selection keeps, and keeps their order
// through the events that it hides. Names and values come from the recorded
// program, so each format escapes them in its own way.
package export

import (
	"cmp"
	"iter"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// A subset is the part of a run that is exported.
type subset struct {
	run       *history.Run
	selection *filter.Selection
	names     *display.Names
	lines     source.Lines
	limited   bool // the user said how many events they want
	warn      func(string)

	// These are only kept while libraries are folded.
	kept [][]history.Ref               // by Goroutine.Index: its events so far
	last map[*history.Goroutine]uint64 // see lastShown
}

// newSubset returns the events of run that pass a filter. warn is told of anything that an export leaves out.
func newSubset(run *history.Run, wanted filter.Filter, warn func(string)) (*subset, error) {
	selection, err := wanted.Select(run)
	if err != nil {
		return nil, err
	}
	s := &subset{run: run, selection: selection, names: display.NewNames(run), limited: wanted.Limit > 0, warn: warn}
	s.last, err = s.lastShown()
	return s, err
}

// events yields the kept events, causes first.
func (s *subset) events() iter.Seq2[*history.Event, error] {
	return func(yield func(*history.Event, error) bool) {
		s.kept = make([][]history.Ref, len(s.run.Goroutines))
		for e, err := range s.selection.Restricted(s.run.Walk(history.Options{})) {
			if !yield(e, err) {
				return
			}
			if err == nil && s.onlyFolds() {
				s.kept[e.Goroutine.Index] = append(s.kept[e.Goroutine.Index], history.Ref{Goroutine: e.Goroutine, Seq: e.Seq, Kind: e.Kind, Site: e.Site})
			}
		}
	}
}

// A relation says what an edge stands for.
type relation string

const (
	message   relation = "message" // a value, or bytes on a connection or a pipe
	spawn     relation = "spawn"
	after     relation = "after"     // any other direct cause
	handshake relation = "handshake" // a receive made room in a buffer, or completed an unbuffered send
	library   relation = "library"   // libraries brought a message from the user's code on that goroutine
	through   relation = "through"   // it leads through hidden events
)

// causes yields the kept events that have an edge to e, apart from its goroutine's own unless they sent it a message.
func (s *subset) causes(e *history.Event) iter.Seq2[history.Ref, relation] {
	return func(yield func(history.Ref, relation) bool) {
		brought := map[*history.Goroutine]uint64{} // the Seq after each sender's
		for _, cause := range e.Via {
			if sender := s.keptUpTo(cause); sender.Exists() {
				brought[sender.Goroutine] = sender.Seq + 1
				if !yield(sender, library) {
					return
				}
			}
		}
		// The edges of a call's last event say nothing of the call, except what it follows.
		add := func(cause history.Ref, direct relation) bool {
			if s.isCall(e) || cause.Folded && s.onlyFolds() {
				direct = through
			}
			return direct == through && cause.Seq < brought[cause.Goroutine] || yield(cause, direct)
		}
		if e.From.Exists() && s.selection.Kept(e.From) && !add(e.From, message) {
			return
		}
		for _, cause := range e.After {
			if cause.Goroutine != e.Goroutine && s.selection.Kept(cause) && !add(cause, relationOf(cause, e)) {
				return
			}
		}
		for _, cause := range e.Through {
			if !add(cause, through) {
				return
			}
		}
	}
}

func relationOf(cause history.Ref, e *history.Event) relation {
	switch cause.Kind {
	case trace.Go:
		return spawn
	case trace.Recv:
		return handshake
	case trace.NetWrite:
		return message
	case trace.PipeWrite:
		if e.Kind == trace.PipeRead {
			return message
		}
	}
	return after
}

func (s *subset) id(r history.Ref) string { return s.names.ID(r.Goroutine.Process, r.ID()) }

// action says what an event did, as in "recv jobs". It is the same for alike events.
func (s *subset) action(e *history.Event) string {
	switch {
	case s.isCall(e):
		return s.names.Callee(e.Site)
	case e.Child != nil:
		return "go " + s.names.Function(e.Child)
	case e.Kind == trace.Call, e.Kind == trace.Return, e.Kind == trace.Mark:
		return e.Kind.String() + " " + display.Clean(e.Site.Name)
	case !e.Object.Exists() || e.Object.Class() == trace.ClassTests:
		return e.Action()
	}
	return e.Action() + " " + s.names.Object(e.Object)
}

// value returns what the trace holds of the value or the bytes that e carried, or "".
func (s *subset) value(e *history.Event) string {
	switch {
	case s.isCall(e):
	case e.Logging == history.Logged:
		return captured.Logged(e).Short(s.names)
	case e.Kind == trace.Mark && len(e.Payload) > 0:
		return string(display.MarkValues(e.Payload))
	case (e.Kind == trace.NetRead || e.Kind == trace.NetWrite) && e.Value > 0:
		return display.Bytes(e.Payload, uint64(e.Value))
	}
	return ""
}

// flagsOf returns the words that `ddgen events --json` has as flags of e.
func (s *subset) flagsOf(e *history.Event) (words []string) {
	if s.isCall(e) {
		return nil
	}
	add := func(word string, applies bool) {
		if applies {
			words = append(words, word)
		}
	}
	add("closed", e.Has(trace.Closed))
	add("panicked", e.Has(trace.Panicked))
	add("foreign", e.Has(trace.Foreign))
	add("unsure", e.IsUnsure())
	add("lost", e.Lost)
	return words
}

// details returns e's value and flags, to follow its action.
func (s *subset) details(e *history.Event) (text string) {
	if value := s.value(e); value != "" {
		text = " = " + value
	}
	if words := s.flagsOf(e); len(words) > 0 {
		text += " (" + strings.Join(words, ", ") + ")"
	}
	return text
}

// sentence says what an event did, and where.
func (s *subset) sentence(e *history.Event) string {
	return s.action(e) + s.details(e) + s.at(e.Site)
}

// at returns the words that end a sentence with a position, if site has one.
func (s *subset) at(site *trace.Site) string {
	if site.File == "" {
		return ""
	}
	return " at " + s.names.Position(site)
}

// waitingAtEnd returns what e's goroutine went on to wait for until the trace ended, or "" if e is not its last or it did not.
func (s *subset) waitingAtEnd(e *history.Event) string {
	if last, known := s.last[e.Goroutine]; known && e.Seq != last || !known && e.Seq+1 != e.Goroutine.Events {
		return ""
	}
	return s.waiting(e.Goroutine)
}

// waiting returns what g waited for until the trace ended, or "".
func (s *subset) waiting(g *history.Goroutine) string {
	block := g.Block
	switch {
	case block == nil:
		return ""
	case s.onlyFolds() && g.IsIdle():
		return ""
	case s.onlyFolds() && block.Site.Library && block.Site.HasUserFrame():
		return "waits at the end: in " + s.names.Callee(block.Site) + s.at(block.Site)
	}
	var wants []string
	for _, want := range block.Wants[:min(len(block.Wants), 3)] {
		name := s.objectName(want.Object)
		if name == "" && (want.Kind == trace.Send || want.Kind == trace.Recv) {
			name = "nil"
		}
		wants = append(wants, strings.TrimSpace(want.Kind.String()+" "+name))
	}
	if len(block.Wants) > len(wants) {
		wants = append(wants, "more")
	}
	return "waits at the end: " + cmp.Or(strings.Join(wants, " or "), "nothing") + s.at(block.Site)
}

func (s *subset) objectName(o history.Object) string {
	if !o.Exists() || o.Class() == trace.ClassTests {
		return ""
	}
	return s.names.Object(o)
}
