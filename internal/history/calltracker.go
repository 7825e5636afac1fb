package history

import (
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
)

// A CallTracker finds in one goroutine's events where a search or a debugger in the process saw calls into libraries begin.
type CallTracker struct {
	calls site.CallTracker[*trace.Site, eventAt]
}

// An eventAt tells apart the events that one operation may have at its site, as a Once does.
type eventAt struct {
	site *trace.Site
	kind trace.Kind
}

// Begins takes each event of a goroutine of p in turn, with its site from [Process.SiteNumbered]. It reports whether that is the first of a call.
func (t *CallTracker) Begins(p *Process, kind trace.Kind, at *trace.Site) bool {
	if !at.Library {
		return t.calls.Begins(nil, eventAt{})
	}
	return t.calls.Begins(p.callOf(kind, at), eventAt{at, kind})
}

// SiteNumbered returns the site that a record names. It is never nil.
func (p *Process) SiteNumbered(number uint32) *trace.Site { return p.site(number) }
