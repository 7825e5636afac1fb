package replay

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// A replay can be told to leave some packages to themselves. Their operations that only guard memory then pass as
// in a recording, and their recorded ones are passed over. No other code may use those objects, since they have no order.

// unfollowed says which packages those are. The zero value has none.
type unfollowed struct {
	packages []string
	sites    []bool // by number
}

func newUnfollowed(file *trace.File, packages []string) unfollowed {
	u := unfollowed{packages: packages}
	for number := uint32(0); len(packages) > 0; number++ {
		site := file.Site(number)
		if number > 0 && site == (trace.Site{}) {
			break
		}
		u.sites = append(u.sites, site.Library && slices.Contains(packages, site.Actual().Package))
	}
	return u
}

// has reports whether r is such an event, or the wait for one.
//
//go:norace
func (u *unfollowed) has(r *trace.Record) bool {
	if int(r.Site) >= len(u.sites) || !u.sites[r.Site] {
		return false
	}
	return r.Kind.GuardsMemory() || r.Kind == trace.Block && len(r.Waits) == 1 && r.Waits[0].Kind.GuardsMemory()
}

// A followed gives the records of a source that a replay follows.
type followed struct {
	source
	unfollowed *unfollowed
}

func (f followed) Next() *trace.Record {
	r := f.source.Next()
	for r != nil && f.unfollowed.has(r) {
		r = f.source.Next()
	}
	return r
}

// Ignores reports whether the operation of a kind at a library's site is not to be followed. If so, g does it with neither Arrive nor Ready.
//
//go:norace
func (g *Goroutine) Ignores(at *trace.SiteID, kind trace.Kind) bool {
	for _, path := range g.replay.unfollowed.packages {
		if path == at.Package && kind.GuardsMemory() {
			g.replay.Progress++
			return true
		}
	}
	return false
}

// PassTo passes over g's events before seq. It reports false unless g has had all of those that are followed, and no later one.
func (g *Goroutine) PassTo(seq uint64) bool {
	for g.Seq < seq {
		r := g.cursor.Next()
		if r == nil || !g.replay.unfollowed.has(r) && (r.Kind.IsEvent() || r.Kind == trace.Key) {
			return false
		}
		if r.Kind.IsEvent() {
			g.Seq = r.Seq + 1
		}
	}
	return g.Seq == seq
}
