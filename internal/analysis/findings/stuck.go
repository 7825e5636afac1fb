package findings

import (
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// reportStuck reports deadlocks and leaks.
func (p *process) reportStuck() {
	switch {
	case p.hangs():
		p.reportHang()
	case p.waits == nil && p.Trace.Damage == "": // a wait stays in the trace even if its epoch is dropped
	case !p.Trace.Whole():
		p.report.partial = append(p.report.partial, p.ID)
		p.note("part of the trace is missing, so deadlocks and leaks were not looked for")
	default:
		p.reportComponents()
		p.noteReleasable()
	}
}

// hangs reports whether the process was ended when none of its goroutines could go on.
func (p *process) hangs() bool {
	if p.ending == asleep {
		return true
	}
	// With GOTRACEBACK=none, Go's own deadlock error leaves only its status.
	silent := p.ending == quit && p.status == 2 && p.Quit == nil
	return (silent || p.ending == timedOut || p.ending == stopped) && !p.anyLive && len(p.stuck) > 0 && p.Trace.Whole()
}

// stuckMainAndTests returns the stuck goroutines that keep the process from ending: main and the tests.
func (p *process) stuckMainAndTests() []*history.Goroutine {
	return slices.DeleteFunc(slices.Clone(p.stuck), func(g *history.Goroutine) bool { return !isMainOrTest(g) })
}

// reportHang reports a deadlock of the whole process. Its core is what main and the tests come down to.
func (p *process) reportHang() {
	var core, behind, others []*history.Goroutine
	cycle := false
	if len(p.stuck) > 0 {
		graph, mainAndTests := p.newWaitGraph(p.stuck, false), p.stuckMainAndTests()
		if !graph.hasCycle() {
			graph = p.newWaitGraph(p.stuck, true)
		}
		needed := graph.awaitedBy(mainAndTests)
		cycle = graph.hasCycle()
		for _, c := range graph.components {
			switch isRoot := c.root == c && (needed[c] || len(mainAndTests) == 0); {
			case c.cycle, isRoot && !cycle: // beside a cycle, the rest only suffer from it
				core = append(core, c.goroutines...)
			case isRoot, needed[c]:
				behind = append(behind, c.goroutines...)
			case slices.ContainsFunc(c.goroutines, p.concernsUser):
				others = append(others, c.goroutines...)
			}
		}
	}
	title := "no goroutine can go on"
	if cycle {
		title = p.titleOfCycle(core, 1)
	} else if len(core) == 1 {
		title = p.who(core[0]) + " waits, and no goroutine can go on"
	}
	outside := p.blockedOutside()
	identity := p.causeSites(core)
	if len(core) == 0 {
		for _, party := range outside {
			identity = append(identity, party.site.Function)
		}
	}
	d := p.draft(Deadlock, title, identity...)
	d.addWaiters(core, behind, others)
	for _, party := range outside {
		d.party(nil, party.site, party.fact).Func = party.name
	}
	if p.ending == timedOut && !p.seesAll() {
		d.Doubts = append(d.Doubts, "the test timed out; a timer that uninstrumented code has set cannot be seen")
	}
	if !p.Trace.Whole() {
		d.Doubts = append(d.Doubts, "part of the trace is missing, so goroutines may have got further than this says")
	}
	d.addTo(&p.report.Findings)
}

// titleOfCycle is for goroutines that form so many alike cycles.
func (p *process) titleOfCycle(goroutines []*history.Goroutine, cycles int) string {
	if len(goroutines) == cycles && p.waitsBehindEarlierCall(goroutines[0]) {
		return "a lock was never released"
	}
	return cycleTitle(len(goroutines) / cycles)
}

func cycleTitle(size int) string {
	if size == 1 {
		return "a goroutine waits for itself"
	}
	return display.Number(size) + " goroutines wait for each other"
}

// placeOf returns the site that stands for g's wait. That of a goroutine which waits for a body is where the user got it.
func (a *analysis) placeOf(g *history.Goroutine) *trace.Site {
	if lent := a.processOf[g.Process].loans.lentBy(g); lent != nil {
		return lent.Site
	}
	return g.Block.Site
}

// blockSites identifies the sites at which goroutines wait, in sorted order.
func (a *analysis) blockSites(goroutines []*history.Goroutine) (identity []string) {
	for _, alike := range display.Fold(goroutines, a.placeOf) {
		identity = append(identity, Identify(a.placeOf(alike[0])))
	}
	slices.Sort(identity)
	return identity
}

// causeSites is blockSites, but a lock or a connection that was never released is one fault whoever comes to wait for it.
func (p *process) causeSites(goroutines []*history.Goroutine) (identity []string) {
	var others []*history.Goroutine
	for _, g := range goroutines {
		var holder history.Ref
		if lent := p.loansBefore(g); len(lent) > 0 {
			holder = lent[0].Ref
		} else if waitsForLock(g) {
			holder = firstWhere(p.walk.State(g.Block.Wants[0].Object).Holders(), history.Ref.Exists)
		}
		if holder.Exists() && (p.info(holder.Goroutine).liveness == exited || !mayBeInUserCode(holder.Goroutine) || p.hasReturned(holder)) {
			identity = append(identity, "held since "+Identify(holder.Site))
		} else {
			others = append(others, g)
		}
	}
	return append(identity, p.blockSites(others)...)
}

// A stuckGroup is the alike components that others come down to, with those others.
type stuckGroup struct {
	cycle        bool
	components   int
	core, behind []*history.Goroutine
}

// reportComponents reports the cycles and leaks of a process in which some goroutines could go on.
func (p *process) reportComponents() {
	var groups []*stuckGroup
	bySites, byRoot := map[string]*stuckGroup{}, map[*component]*stuckGroup{}
	for _, c := range p.newWaitGraph(p.stuck, p.ending == stopped).components {
		switch {
		case c.root == c:
			key := fmt.Sprint(c.cycle, p.blockSites(c.goroutines))
			if bySites[key] == nil {
				bySites[key] = &stuckGroup{cycle: c.cycle}
				groups = append(groups, bySites[key])
			}
			group := bySites[key]
			byRoot[c], group.core, group.components = group, append(group.core, c.goroutines...), group.components+1
		case c.root != nil:
			byRoot[c.root].behind = append(byRoot[c.root].behind, c.goroutines...)
		}
	}
	groups = slices.DeleteFunc(groups, func(group *stuckGroup) bool {
		return !slices.ContainsFunc(group.core, p.concernsUser) && !slices.ContainsFunc(group.behind, p.concernsUser)
	})
	for _, group := range groups {
		if group.cycle {
			p.reportCycle(group)
		}
	}
	lasting := 0
	for _, group := range groups {
		if !group.cycle && p.ending == finished {
			lasting += p.reportLeak(group)
		}
	}
	if lasting > 0 {
		p.note("not counted as leaks: %s, apparently meant to last as long as the process", display.Count(lasting, "waiting goroutine"))
	}
}

func (p *process) reportCycle(group *stuckGroup) {
	lockOnly := !slices.ContainsFunc(group.core, func(g *history.Goroutine) bool { return !p.waitsForHolder(g) })
	if !lockOnly && p.ending != finished && p.stackOf == nil && (p.ending != signalled || !p.seesAll()) {
		return // the process was cut short, and goroutines that the trace lacks may have been at work
	}
	title := p.titleOfCycle(group.core, group.components)
	if group.components > 1 {
		title += ", " + display.Number(group.components) + " times over"
	}
	d := p.draft(Deadlock, title, p.blockSites(group.core)...)
	d.addWaiters(group.core, group.behind, nil)
	if p.ending == unfinished {
		d.Doubts = append(d.Doubts, "the process may still be running, and its trace was read as it changed")
	}
	d.addTo(&p.report.Findings)
}
