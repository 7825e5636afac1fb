package summary

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxLibraries is how many packages the page names.
const maxLibraries = 3

// libraries counts the events that are folded.
type libraries struct {
	events, messages uint64
	bySite           map[*trace.Site]uint64
}

func (l *libraries) add(e *history.Event) {
	l.events++
	l.bySite[e.Site]++
	if e.IsMessage() {
		l.messages++
	}
}

// packages returns the import paths of those that have events, the busiest first.
func (l *libraries) packages() []string {
	events := map[string]uint64{}
	for site, count := range l.bySite {
		events[site.Actual().Package] += count
	}
	return slices.SortedFunc(maps.Keys(events), func(a, b string) int { return cmp.Or(cmp.Compare(events[b], events[a]), cmp.Compare(a, b)) })
}

// libraryLine says how much of the run the tables leave out.
func (p *page) libraryLine() {
	if p.libraries.events == 0 {
		return
	}
	goroutines := 0
	for _, g := range p.run.Goroutines {
		if g.IsLibrary() {
			goroutines++
		}
	}
	p.Printf("\nin libraries: %s, %s, %s (%s); --unfold shows them\n", display.Count(p.libraries.events, "event"),
		display.Count(goroutines, "goroutine"), display.Count(p.libraries.messages, "message"), display.Some(p.Page, p.libraries.packages(), maxLibraries, display.Clean))
}
