package findings

import (
	"cmp"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Witness is a party to a finding that was made from other evidence than the trace.
type Witness struct {
	Goroutine *history.Goroutine // nil if it is not known
	Site      *trace.Site
	Identity  string // stands for Site in the fingerprint, where that is only a line of a stack
	Fact      string
}

// SelectOf returns the select that a case of run's first process belongs to, or else the site itself.
func SelectOf(run *history.Run, site *trace.Site) *trace.Site {
	return newSources(run.Processes[0]).selectOf(site)
}

// New returns a finding about the first process of run.
func New(run *history.Run, kind Kind, title string, witnesses []Witness) Finding {
	p := newAnalysis(run, Options{SkipWarnings: true}).processes[0]
	var identity []string
	for _, w := range witnesses {
		identity = append(identity, cmp.Or(w.Identity, Identify(w.Site)))
	}
	d := p.draft(kind, title, identity...)
	for _, w := range witnesses[:min(len(witnesses), maxPositions)] {
		d.party(w.Goroutine, p.sources.withLine(w.Site), w.Fact)
	}
	return d.Finding
}
