package explore

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A stress test's loops may take seconds, while its bug lies in how they begin. So half of the work on a long target goes to brief
// schedules, which are cut off after their first steps. Those show a crash, a race or a cycle of locks by themselves.
// One that leaves goroutines waiting as none has before is run again to its end.

// longTarget is the number of events from which a target is long.
const longTarget = 20_000

// briefs is what a search keeps of a target's brief schedules.
type briefs struct {
	runs, cost int
	waits      map[uint64]bool   // the ways in which they have left goroutines waiting
	promising  []schedule.Config // to run in full
}

// nextIsBrief reports whether it is the turn of a brief schedule. planned and plannedBrief are the cost of those that have yet to run.
func (t *Target) nextIsBrief(planned, plannedBrief int) bool {
	return (t.length > longTarget || t.length == 0 && t.first.abandoned == tooLong) && 2*(t.briefs.cost+plannedBrief) < t.cost+planned
}

// add takes in a schedule that was cut off.
func (b *briefs) add(t *trial) {
	b.runs, b.cost = b.runs+1, b.cost+t.cost()
	if b.waits == nil {
		b.waits = map[uint64]bool{}
	}
	if !b.waits[t.waits] && len(t.findings) == 0 && t.target.length > 0 {
		b.promising = append(b.promising, t.config)
	}
	b.waits[t.waits] = true
}

// waitsOf returns a hash of the sites at which goroutines wait for each other, and for no time.
func waitsOf(process *history.Process) (hash uint64) {
	var sites []uint64
	for _, g := range process.Goroutines {
		if g.Block != nil && g.Block.Site.HasUserFrame() && !slices.ContainsFunc(g.Block.Wants, isTimed) {
			sites = append(sites, schedule.SiteKey(*g.Block.Site))
		}
	}
	for _, site := range merged(sites, nil) {
		hash = wire.Mix(hash, site)
	}
	return hash
}

func isTimed(want history.Want) bool {
	return want.Kind == trace.Sleep || want.Object.Exists() && want.Object.Class() == trace.ClassTimer
}
