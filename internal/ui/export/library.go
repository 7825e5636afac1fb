package export

import (
	"slices"
	"sort"

	"github.com/ddgen/ddgen/internal/history"
)

// onlyFolds reports whether all that is hidden between two kept events is the inner workings of libraries.
func (s *subset) onlyFolds() bool { return s.selection.Folds() && !s.selection.Picks() }

// isCall reports whether e is exported for the whole call into a library that it ends.
func (s *subset) isCall(e *history.Event) bool { return e.Call != nil && !s.selection.Unfolds(e) }

// kindOf returns the word for what sort of event e is.
func (s *subset) kindOf(e *history.Event) string {
	if s.isCall(e) {
		return string(library)
	}
	return e.Kind.String()
}

// keptUpTo returns the latest event that has been exported of a goroutine, up to one of its own, or none.
// A call is exported at its end, and so after the events that a message sent within it has led to.
func (s *subset) keptUpTo(r history.Ref) history.Ref {
	kept := s.kept[r.Goroutine.Index]
	if after := sort.Search(len(kept), func(i int) bool { return kept[i].Seq > r.Seq }); after > 0 {
		return kept[after-1]
	}
	return history.Ref{}
}

// lastShown returns the Seq of the last event that is not folded away, for each goroutine that still waited at the end.
func (s *subset) lastShown() (map[*history.Goroutine]uint64, error) {
	waits := func(g *history.Goroutine) bool { return g.Block != nil && !g.IsIdle() }
	if !s.selection.Folds() || !slices.ContainsFunc(s.run.Goroutines, waits) {
		return nil, nil
	}
	last := map[*history.Goroutine]uint64{}
	for e, err := range s.run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		if waits(e.Goroutine) && (e.IsShown() || s.selection.Unfolds(e)) {
			last[e.Goroutine] = e.Seq
		}
	}
	return last, nil
}

// innerOf returns the library's own line of an event that is exported as itself, or "".
func (s *subset) innerOf(e *history.Event) string {
	if e.Site.Inner == nil || s.isCall(e) {
		return ""
	}
	return s.names.Inner(e.Site)
}
