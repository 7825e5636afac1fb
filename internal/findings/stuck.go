package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// reportStuck reports deadlocks and leaks.
func (p *process) reportStuck() {
	switch {
	case p.hangs():
		p.reportHang()
	case p.waits == nil:
	case p.Trace.Damage != "":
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
	return (silent || p.ending == timedOut || p.ending == stopped) && !p.anyLive && len(p.stuck) > 0 && p.Trace.Damage == ""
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
	identity := blockSites(core)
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
	if p.Trace.Damage != "" {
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
			seen[g.Block.Site], identity = true, append(identity, identify(g.Block.Site))
		}
	}
	slices.Sort(identity)
	return identity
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

// reportLeak returns how many of the goroutines it leaves out because they are idle by design.
func (p *process) reportLeak(t *tangle) (idle int) {
	excused := func(g *history.Goroutine) bool {
		if p.isIdle(g) {
			idle++
			return true
		}
		test := p.actor(g).test // one that failed may have stopped before it tidied up
		return g.Origin == history.Main || test != nil && test.Failed
	}
	core, behind := slices.DeleteFunc(t.core, excused), slices.DeleteFunc(t.behind, excused)
	if len(core) == 0 {
		if core, behind = behind, nil; len(core) == 0 {
			return idle
		}
	}
	title := "a goroutine is blocked for good"
	if count := len(core) + len(behind); count > 1 {
		title = display.Number(count) + " goroutines are blocked for good"
	}
	d := p.draft(Leak, title, blockSites(core)...)
	d.addWaiters(core, behind, nil)
	for _, want := range core[0].Block.Wants {
		object := p.waits.awaited[want.Object]
		if object != nil && want.Object.Class() == trace.ClassChannel && len(object.roster(counterparts[want.Kind]).refs) == 0 &&
			!p.leftBy(want).Exists() {
			d.Doubts = append(d.Doubts, "if "+p.names.Object(want.Object)+" was handed to uninstrumented code, that may yet use it")
			break
		}
	}
	d.addTo(&p.report.Findings)
	return idle
}

// isIdle reports whether g is parked on purpose, or serves for as long as the
// process lasts: it only waits for work, and it or its channel belongs to the package and not to a call.
func (p *process) isIdle(g *history.Goroutine) bool {
	if len(g.Block.Wants) == 0 {
		return true
	}
	permanent := g.Site.Function == "init" || p.testing && p.actor(g).test == nil && g.Parent != nil && g.Parent.Origin == history.Main &&
		g.Site.Function == "TestMain"
	for _, want := range g.Block.Wants {
		if want.Kind != trace.Recv && want.Kind != trace.CondWake {
			return false
		}
		if o := want.Object; o.Exists() && o.Made() {
			site := o.Site()
			permanent = permanent || site.Function == "init" || p.testing && o.Creator().Origin == history.Main && !isExample(site) ||
				site.Name != "" && site.Function == site.Name && !strings.Contains(site.Source, ":=") // the initialiser of a package's variable
		}
	}
	return permanent
}

// isExample reports whether site is in an example, which package testing runs on the main goroutine.
func isExample(site *trace.Site) bool { return strings.HasPrefix(site.Function, "Example") }

// noteHopeful says which waits were not judged.
func (p *process) noteHopeful() {
	var first *history.Goroutine
	count := 0
	for _, g := range p.Goroutines {
		if p.actor(g).standing == hopeful && g.Block != nil {
			first, count = cmp.Or(first, g), count+1
		}
	}
	if count > 0 && p.ending == finished {
		p.note("not counted as leaks: %s that others, still at work, might have released (such as %s at %s)",
			display.Count(count, "waiting goroutine"), p.who(first), p.at(first.Block.Site))
	}
}

// maxParties bounds the groups of goroutines that a finding lists beside its core.
const maxParties = 6

// addWaiters adds the goroutines at the core of a finding, those that wait for them, and any others.
func (d *draft) addWaiters(core, behind, others []*history.Goroutine) {
	var causes []*trace.Site
	for _, group := range d.fold(core) {
		d.blame(group[0].Block.Site)
		causes = append(causes, d.addGroup(group)...)
	}
	d.blame(causes...)
	rest := slices.Concat(d.fold(behind), d.fold(others))
	for i, group := range rest {
		if i == maxParties {
			d.party(nil, new(trace.Site), "and goroutines in "+display.Count(len(rest)-i, "more place")+"; 'ddgen show --all' lists them")
			break
		}
		if !waitsTo(group[0], trace.Join) {
			d.blame(group[0].Block.Site)
			d.addGroup(group)
		}
	}
	for _, g := range core {
		d.blameTest(g)
	}
}

func (d *draft) addGroup(group []*history.Goroutine) (causes []*trace.Site) {
	g := group[0]
	facts, causes := d.explain(g)
	if g.Origin == history.Spawned && d.Kind == Leak {
		facts = append(facts, "started at "+d.at(g.Site))
	}
	d.party(g, g.Block.Site, facts...).Count = len(group)
	return causes
}

// fold groups the goroutines that run one function and wait in one place, in the order of the source.
func (p *process) fold(goroutines []*history.Goroutine) (groups [][]*history.Goroutine) {
	type likeness struct {
		site     *trace.Site
		function string
	}
	places := map[likeness]int{}
	for _, g := range goroutines {
		key := likeness{g.Block.Site, g.Function()}
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], g)
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b *history.Goroutine) int { return a.Index - b.Index })
	}
	slices.SortStableFunc(groups, func(a, b []*history.Goroutine) int {
		x, y := a[0].Block.Site, b[0].Block.Site
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), a[0].Index-b[0].Index)
	})
	return groups
}
