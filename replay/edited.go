package replay

import "github.com/ddgen/ddgen/logging/trace"

// An edited program may have gained or lost calls of packages log and log/slog. Their locks, pools and atomic
// variables are theirs alone, so no other event depends on one of theirs. Such an operation repeats the goroutine's
// next recorded event if that is at the same site, which keeps the order of the lines that are still logged.

// An Edit says how an operation stands to the goroutine's next recorded event.
type Edit int

// The edits.
const (
	Unchanged Edit = iota // go on with Arrive or Key
	Added                 // do the operation with neither Arrive nor Ready, and then call Logged
	Removed               // call Ready as ever, then [Goroutine.Skip], and then Align again
)

// Align comes before Arrive and Key in a replay that is Edited. kind is that of the operation at the site.
//
//go:norace
func (g *Goroutine) Align(at *trace.SiteID, kind trace.Kind) (Edit, *Divergence) {
	next := g.peek()
	for next != nil && next.Kind == trace.Block && len(next.Waits) == 1 && g.replay.isLoggingRecord(next.Waits[0].Kind, next.Site) {
		g.peeked = nil
		g.replay.countStep(next.Era, g)
		next = g.peek()
	}
	logged := next != nil && g.replay.isLoggingRecord(next.Kind, next.Site)
	g.logging = isLogging(kind, at)
	switch {
	case g.logging && (!logged || !g.replay.isSite(at, next.Site)):
		g.replay.Progress++
		return Added, nil
	case logged && !g.logging:
		recorded := g.replay.file.Site(next.Site).ID()
		_, _, d := g.Arrive(&recorded, []Option{{Kind: next.Kind, Site: &recorded}})
		return Removed, d
	}
	return Unchanged, nil
}

// Skip counts a Removed event as replayed.
//
//go:norace
func (g *Goroutine) Skip() *Divergence { return g.Logged(&g.next) }

//go:norace
func (r *Replay) isLoggingRecord(kind trace.Kind, site uint32) bool {
	id := r.file.Site(site).ID()
	return isLogging(kind, &id)
}

//go:norace
func isLogging(kind trace.Kind, at *trace.SiteID) bool {
	switch kind {
	case trace.Lock, trace.Unlock, trace.Load, trace.Store, trace.Get, trace.Put, trace.Now:
		return trace.IsLogging(at.Package)
	}
	return false
}
