package history

import (
	"slices"
	"sort"

	"github.com/ddgen/ddgen/logging/trace"
)

// A library may run several of the user's functions on one goroutine, as net/http runs the handlers of a connection's requests.
// The trace does not mark where each is called and returns. But between two the library has events with none of the
// user's code on the stack, and those divide the goroutine's events into turns.

// A turn is a goroutine's events from first up to the next turn.
type turn struct {
	first  uint64
	seenAt *trace.Site // as [Goroutine.seenAt], within the turn; nil between handlers
}

// A Handler is one of several functions of the user's that a library ran in turn on one goroutine.
type Handler struct {
	Function, Package string
	First             uint64 // the Seq of its first event
	HasOwnEvents      bool   // and not only events under its calls into libraries
}

// Handlers returns the functions of the user's that a library ran on g, in the order of their first events. It returns nil unless there are several.
func (g *Goroutine) Handlers() []Handler {
	var handlers []Handler
	var sites []*trace.Site
	for _, t := range g.turns {
		if t.seenAt == nil {
			continue
		}
		i := slices.IndexFunc(sites, func(at *trace.Site) bool { return inOneFunction(at, t.seenAt) })
		if i < 0 {
			i, sites = len(sites), append(sites, t.seenAt)
			handlers = append(handlers, Handler{Function: g.handlerName(t.seenAt), Package: t.seenAt.Package, First: t.first})
		}
		handlers[i].HasOwnEvents = handlers[i].HasOwnEvents || !t.seenAt.Library
	}
	return handlers
}

// HasHandlers reports whether g has [Goroutine.Handlers].
func (g *Goroutine) HasHandlers() bool { return g.turns != nil }

// FunctionAt returns the handler that g is in at its event seq, or else [Goroutine.Function]. With g.Events for seq it is about the end of the trace.
func (g *Goroutine) FunctionAt(seq uint64) string {
	if at := g.handlerAt(seq); at != nil {
		return g.handlerName(at)
	}
	return g.Function()
}

// PackageAt returns the import path of the code that [Goroutine.FunctionAt] is named from, or "".
func (g *Goroutine) PackageAt(seq uint64) string {
	if at := g.handlerAt(seq); at != nil {
		return at.Package
	}
	return g.Package()
}

// Function returns the name of who had the event; see [Goroutine.FunctionAt].
func (r Ref) Function() string { return r.Goroutine.FunctionAt(r.Seq) }

// handlerAt returns the site that names the handler of an event, or nil.
func (g *Goroutine) handlerAt(seq uint64) *trace.Site {
	next := sort.Search(len(g.turns), func(i int) bool { return g.turns[i].first > seq })
	if next == 0 {
		return nil
	}
	return g.turns[next-1].seenAt
}

func inOneFunction(a, b *trace.Site) bool { return a.Function == b.Function && a.Package == b.Package }

// noteTurn notes that the goroutine being read has come to a site with its event seq.
func (s *scanner) noteTurn(seq uint64, site *trace.Site) {
	last := len(s.turns) - 1
	inHandler := last >= 0 && s.turns[last].seenAt != nil
	switch {
	case !site.HasUserFrame():
		s.endTurn(seq)
	case site.Function == "":
	case !inHandler:
		s.turns = append(s.turns, turn{seq, site})
	case s.turns[last].seenAt.Library && !site.Library:
		s.turns[last].seenAt = site
	}
}

// endTurn notes that no handler is running at the event seq.
func (s *scanner) endTurn(seq uint64) {
	if last := len(s.turns) - 1; last >= 0 && s.turns[last].seenAt != nil {
		s.turns = append(s.turns, turn{first: seq})
	}
}

// keepTurns gives g the turns that have been noted, if they have several handlers.
func (s *scanner) keepTurns(g *Goroutine) {
	isOther := func(t turn) bool { return t.seenAt != nil && !inOneFunction(t.seenAt, g.seenAt) }
	if slices.ContainsFunc(s.turns, isOther) {
		g.turns = slices.Clone(s.turns)
	}
	s.turns = s.turns[:0]
}
