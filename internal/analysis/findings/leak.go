package findings

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// reportLeak returns how many of the goroutines it leaves out because they are idle by design.
func (p *process) reportLeak(group *stuckGroup) (lasting int) {
	excused := func(g *history.Goroutine) bool {
		if serves(g) && waitsForUser(g) {
			return true
		}
		if p.loans.lentBy(g) == nil && p.isIdle(g) {
			lasting++
			return true
		}
		test := p.info(p.answerableFor(g)).test // one that failed may have stopped before it tidied up
		return g.Origin == history.Main || test != nil && test.Failed
	}
	core, behind := slices.DeleteFunc(group.core, excused), slices.DeleteFunc(group.behind, excused)
	if !slices.ContainsFunc(core, p.concernsUser) {
		core, behind = slices.DeleteFunc(behind, func(g *history.Goroutine) bool { return !p.concernsUser(g) }), core
		if len(core) == 0 {
			return lasting
		}
	}
	title := "a goroutine is blocked for good"
	if count := len(core) + len(behind); count > 1 {
		title = display.Number(count) + " goroutines are blocked for good"
	}
	if p.loans.lentBy(core[0]) != nil {
		title = "a response's body was never closed"
	}
	d := p.draft(Leak, title, p.causeSites(core)...)
	d.addWaiters(core, behind, nil)
	for _, want := range core[0].Block.Wants {
		object := p.waits.awaited[want.Object]
		if object != nil && want.Object.Class() == trace.ClassChannel && makerOf(want.Object) == byUser && p.libraryGoesOn() && len(object.uses(counterparts[want.Kind]).refs) == 0 &&
			!p.leftBy(want).Exists() {
			d.Doubts = append(d.Doubts, "if "+p.names.Object(want.Object)+" was handed to a library, that may yet use it")
			break
		}
	}
	d.addTo(&p.report.Findings)
	return lasting
}

// libraryGoesOn reports whether a goroutine of a library could still go on, for all that is known.
func (p *process) libraryGoesOn() bool {
	return !p.seesAll() || slices.ContainsFunc(p.Goroutines, func(g *history.Goroutine) bool { return g.Site.Library && p.info(g).liveness.canGoOn() })
}

// isIdle reports whether g is parked on purpose, or serves for as long as the
// process lasts: it only waits for work, and it or its channel belongs to the package and not to a call.
func (p *process) isIdle(g *history.Goroutine) bool {
	if len(g.Block.Wants) == 0 {
		return true
	}
	if len(p.loansBefore(g)) > 0 {
		return false
	}
	permanent := g.Site.Function == "init" || p.testing && p.info(g).test == nil && g.Parent != nil && g.Parent.Origin == history.Main &&
		g.Site.Function == "TestMain"
	for _, want := range g.Block.Wants {
		if want.Kind != trace.Recv && want.Kind != trace.CondWake && want.Kind != trace.PipeRead {
			return false
		}
		if o := want.Object; o.Exists() && o.Made() {
			site := o.Site()
			permanent = permanent || site.Function == "init" || p.testing && o.Creator().Origin == history.Main && !isExample(site) ||
				isOfVariable(o)
		}
	}
	return permanent
}

// isOfVariable reports whether o was made by the initialiser of a package's variable. A library's has no call of the user's above it.
func isOfVariable(o history.Object) bool {
	site := o.Site()
	if site.Library {
		return site.Inner == nil && o.Creator().Origin == history.Main
	}
	return site.Name != "" && site.Function == site.Name && !strings.Contains(site.Source, ":=")
}

// isExample reports whether site is in an example, which package testing runs on the main goroutine.
func isExample(site *trace.Site) bool { return strings.HasPrefix(site.Function, "Example") }

// noteReleasable says which waits were not judged.
func (p *process) noteReleasable() {
	waiting := slices.DeleteFunc(slices.Clone(p.Goroutines), func(g *history.Goroutine) bool {
		return p.info(g).liveness != releasable || p.info(g).acrossCycle || g.Block == nil || !waitsForUser(g) || serves(g)
	})
	if len(waiting) > 0 && p.ending == finished {
		p.note("not counted as leaks: %s that others, still at work, might have released (such as %s at %s)",
			display.Count(len(waiting), "waiting goroutine"), p.who(waiting[0]), p.at(waiting[0].Block.Site))
	}
}
