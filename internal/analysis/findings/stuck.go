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
	return slices.DeleteFunc(slices.Clone(p.stuck), func(g *history.Goroutine) bool {
		return g.Origin != history.Main && g.Origin != history.Test
	})
}

// reportHang reports a deadlock of the whole process. Its core is what main and the tests come down to.
func (p *process) reportHang() {
	var core, behind, others []*history.Goroutine
	cycle := false
	if len(p.stuck) > 0 {
		graph := p.newWaitGraph(false)
		mainAndTests := p.stuckMainAndTests()
		if !slices.ContainsFunc(graph.components, func(k *component) bool { return k.cycle }) {
			graph = p.newWaitGraph(true)
		}
		needed := graph.awaitedBy(mainAndTests)
		for _, k := range graph.components {
			switch {
			case k.cycle, k.root == k && (needed[k] || len(mainAndTests) == 0):
				core, cycle = append(core, k.goroutines...), cycle || k.cycle
			case needed[k]:
				behind = append(behind, k.goroutines...)
			default:
				others = append(others, k.goroutines...)
			}
		}
		if cycle { // the rest only suffer from it
			inCycle := func(g *history.Goroutine) bool { return graph.componentOf[graph.nodes[g]].cycle }
			behind = append(behind, slices.DeleteFunc(slices.Clone(core), inCycle)...)
			core = slices.DeleteFunc(core, func(g *history.Goroutine) bool { return !inCycle(g) })
		}
	}
	title := "no goroutine can go on"
	if cycle {
		title = cycleTitle(len(core))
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
		d.blame(party.site)
	}
	if p.ending == timedOut {
		d.Doubts = append(d.Doubts, "the test timed out; a timer that uninstrumented code has set cannot be seen")
	}
	if !p.Trace.Whole() {
		d.Doubts = append(d.Doubts, "part of the trace is missing, so goroutines may have got further than this says")
	}
	d.addTo(&p.report.Findings)
}

func cycleTitle(size int) string {
	if size == 1 {
		return "a goroutine waits for itself"
	}
	return display.Number(size) + " goroutines wait for each other"
}

func blockSites(goroutines []*history.Goroutine) (identity []string) {
	seen := map[*trace.Site]bool{}
	for _, g := range goroutines {
		if !seen[g.Block.Site] {
			seen[g.Block.Site], identity = true, append(identity, Identify(g.Block.Site))
		}
	}
	slices.Sort(identity)
	return identity
}

// causeSites is blockSites, but a lock that was never released is one fault whoever comes to wait for it.
func (p *process) causeSites(goroutines []*history.Goroutine) (identity []string) {
	var others []*history.Goroutine
	for _, g := range goroutines {
		if waitsForLock(g) {
			if holders := p.walk.State(g.Block.Wants[0].Object).Holders(); len(holders) > 0 && p.info(holders[0].Goroutine).liveness == exited {
				identity = append(identity, "held since "+Identify(holders[0].Site))
				continue
			}
		}
		others = append(others, g)
	}
	return append(identity, blockSites(others)...)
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
	for _, k := range p.newWaitGraph(p.ending == stopped).components {
		switch {
		case k.root == k:
			key := fmt.Sprint(k.cycle, blockSites(k.goroutines))
			if bySites[key] == nil {
				bySites[key] = &stuckGroup{cycle: k.cycle}
				groups = append(groups, bySites[key])
			}
			t := bySites[key]
			byRoot[k], t.core, t.components = t, append(t.core, k.goroutines...), t.components+1
		case k.root != nil:
			byRoot[k.root].behind = append(byRoot[k.root].behind, k.goroutines...)
		}
	}
	for _, t := range groups {
		if t.cycle {
			p.reportCycle(t)
		}
	}
	idle := 0
	for _, t := range groups {
		if !t.cycle && p.ending == finished {
			idle += p.reportLeak(t)
		}
	}
	if idle > 0 {
		p.note("not counted as leaks: %s, apparently meant to last as long as the process", display.Count(idle, "waiting goroutine"))
	}
}

func (p *process) reportCycle(t *stuckGroup) {
	lockOnly := !slices.ContainsFunc(t.core, func(g *history.Goroutine) bool { return !waitsForLock(g) })
	if !lockOnly && p.ending != finished && p.stackOf == nil {
		return // the process was cut short, and nothing tells what uninstrumented code was doing
	}
	title := cycleTitle(len(t.core) / t.components)
	if t.components > 1 {
		title += ", " + display.Number(t.components) + " times over"
	}
	d := p.draft(Deadlock, title, blockSites(t.core)...)
	d.addWaiters(t.core, t.behind, nil)
	if p.ending == unfinished {
		d.Doubts = append(d.Doubts, "the process may still be running, and its trace was read as it changed")
	}
	d.addTo(&p.report.Findings)
}
