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
		p.reportKnots()
		p.noteHopeful()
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

// leaders returns the stuck goroutines that keep the process from ending: main and the tests.
func (p *process) leaders() []*history.Goroutine {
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
		leaders := p.leaders()
		if !slices.ContainsFunc(graph.knots, func(k *knot) bool { return k.cycle }) {
			graph = p.newWaitGraph(true)
		}
		needed := graph.behind(leaders)
		for _, k := range graph.knots {
			switch {
			case k.cycle, k.root == k && (needed[k] || len(leaders) == 0):
				core, cycle = append(core, k.members...), cycle || k.cycle
			case needed[k]:
				behind = append(behind, k.members...)
			default:
				others = append(others, k.members...)
			}
		}
		if cycle { // the rest only suffer from it
			inCycle := func(g *history.Goroutine) bool { return graph.knotOf[graph.nodes[g]].cycle }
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
			if holders := holdersOf(p.walk.State(g.Block.Wants[0].Object)); len(holders) > 0 && p.actor(holders[0].Goroutine).standing == gone {
				identity = append(identity, "held since "+Identify(holders[0].Site))
				continue
			}
		}
		others = append(others, g)
	}
	return append(identity, blockSites(others)...)
}

// A tangle is the alike knots that others come down to, with those others.
type tangle struct {
	cycle        bool
	knots        int
	core, behind []*history.Goroutine
}

// reportKnots reports the cycles and leaks of a process in which some goroutines could go on.
func (p *process) reportKnots() {
	var tangles []*tangle
	byLikeness, byRoot := map[string]*tangle{}, map[*knot]*tangle{}
	for _, k := range p.newWaitGraph(p.ending == stopped).knots {
		switch {
		case k.root == k:
			key := fmt.Sprint(k.cycle, blockSites(k.members))
			if byLikeness[key] == nil {
				byLikeness[key] = &tangle{cycle: k.cycle}
				tangles = append(tangles, byLikeness[key])
			}
			t := byLikeness[key]
			byRoot[k], t.core, t.knots = t, append(t.core, k.members...), t.knots+1
		case k.root != nil:
			byRoot[k.root].behind = append(byRoot[k.root].behind, k.members...)
		}
	}
	for _, t := range tangles {
		if t.cycle {
			p.reportCycle(t)
		}
	}
	idle := 0
	for _, t := range tangles {
		if !t.cycle && p.ending == finished {
			idle += p.reportLeak(t)
		}
	}
	if idle > 0 {
		p.note("not counted as leaks: %s, apparently meant to last as long as the process", display.Count(idle, "waiting goroutine"))
	}
}

func (p *process) reportCycle(t *tangle) {
	lockOnly := !slices.ContainsFunc(t.core, func(g *history.Goroutine) bool { return !waitsForLock(g) })
	if !lockOnly && p.ending != finished && p.stackOf == nil {
		return // the process was cut short, and nothing tells what uninstrumented code was doing
	}
	title := cycleTitle(len(t.core) / t.knots)
	if t.knots > 1 {
		title += ", " + display.Number(t.knots) + " times over"
	}
	d := p.draft(Deadlock, title, blockSites(t.core)...)
	d.addWaiters(t.core, t.behind, nil)
	if p.ending == unfinished {
		d.Doubts = append(d.Doubts, "the process may still be running, and its trace was read as it changed")
	}
	d.addTo(&p.report.Findings)
}
