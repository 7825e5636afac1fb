package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// reportFailures reports the tests that failed, or else why the process ended with a status other than 0.
func (p *process) reportFailures() {
	explained := slices.ContainsFunc(p.report.Findings, func(f Finding) bool { return f.Process == p.ID && f.Kind == Deadlock })
	switch {
	case (p.ending == timedOut || p.ending == stopped) && !explained:
		p.reportStop()
	case p.ending == signalled && !slices.Contains([]string{"interrupt", "terminated", "hangup", "killed", "broken pipe"}, p.Trace.Exit.Signal):
		d := p.draft(Exit, p.ID+" was ended by a signal ("+display.Clean(p.Trace.Exit.Signal)+")", p.Program(), p.Trace.Exit.Signal)
		d.addsNothing = true
		d.addTo(&p.report.Findings)
	}
	tests := p.failedTests()
	for _, test := range tests {
		d := p.draft(Exit, p.who(test)+" failed", test.Site.Package, test.Function())
		d.Tests, d.addsNothing = []string{test.Function()}, !d.addSuspects(test)
		d.blame(test.Site)
		d.addTo(&p.report.Findings)
	}
	if p.ending == quit && !p.hangs() || p.ending == finished && p.status != 0 && len(tests) == 0 {
		p.reportQuit()
	}
}

// failedTests leaves out those that failed because a subtest did, and the one that panicked.
func (p *process) failedTests() []*history.Goroutine {
	excused := map[*history.Goroutine]bool{}
	for _, g := range p.Goroutines {
		if g.Failed && g.Parent != nil {
			excused[p.info(g.Parent).test] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Goroutines), func(g *history.Goroutine) bool {
		return !g.Failed || excused[g] || p.walk.EndState(g) == history.Panicked
	})
}

func (p *process) reportQuit() {
	g, site := firstWhere(p.Goroutines, func(g *history.Goroutine) bool { return g.Last.Kind == trace.Quit }), new(trace.Site)
	if g != nil {
		site = g.Last.Site
	}
	g = cmp.Or(g, firstWhere(p.Goroutines, func(g *history.Goroutine) bool { return isRunningTest(g) && g.Block == nil }),
		firstWhere(p.Goroutines, func(g *history.Goroutine) bool { return g.Origin == history.Main }))
	d := p.draft(Exit, fmt.Sprintf("%s exited with status %d", p.ID, p.status), p.Program(), Identify(site), fmt.Sprint("status ", p.status))
	d.addsNothing = true
	if g != nil {
		if site.File != "" {
			d.party(g, site, "ended the program here")
		}
		d.blameTest(g)
		d.addsNothing = !d.addSuspects(g)
	}
	d.addTo(&p.report.Findings)
}

// awaitedBy returns the waiting goroutines that the waits of main and the tests come down to, apart from those themselves.
// They need not be stuck: beside a goroutine that keeps going, few waits are known to be for good.
func (p *process) awaitedBy(mainAndTests []*history.Goroutine) (awaited []*history.Goroutine) {
	if p.waits == nil {
		return nil
	}
	goesOn := func(g *history.Goroutine) bool {
		liveness := p.info(g).liveness
		return g.Block == nil || liveness != stuck && liveness != releasable || p.isIdleInLibrary(g)
	}
	graph := p.newWaitGraph(slices.DeleteFunc(slices.Clone(p.Goroutines), goesOn), true)
	needed := graph.awaitedBy(slices.DeleteFunc(slices.Clone(mainAndTests), goesOn))
	for _, c := range graph.components {
		if needed[c] && c.root == c {
			awaited = append(awaited, c.goroutines...)
		}
	}
	// A wait in a library may be for a callback, as a client's or a server's is for a handler, in ways that the graph lacks.
	inLibrary := slices.DeleteFunc(slices.Clone(mainAndTests), func(g *history.Goroutine) bool { return g.Block == nil || !g.Block.Site.Library })
	for _, g := range graph.waiters {
		sameTest := func(waiter *history.Goroutine) bool { return p.topLevelTest(waiter) == p.topLevelTest(g) }
		worksForUser := !g.Site.HasUserFrame() && waitsForUser(g) || !waitsForUser(g) && waitsOnUsersPipe(g)
		if worksForUser && !needed[graph.componentOf[graph.nodes[g]]] && slices.ContainsFunc(inLibrary, sameTest) {
			awaited = append(awaited, g)
		}
	}
	awaited = slices.DeleteFunc(awaited, func(g *history.Goroutine) bool {
		return slices.Contains(mainAndTests, g) || !waitsForUser(g) && !waitsOnUsersPipe(g)
	})
	groups := p.fold(awaited)
	return slices.Concat(groups[:min(len(groups), maxParties)]...)
}

// reportStop reports a process that a timeout ended, with what its tests were waiting for.
func (p *process) reportStop() {
	title, _, _ := strings.Cut(p.dump.Message, "\n")
	kind, title := Exit, display.Clip(strings.TrimPrefix(title, "ddgen: "), maxTitle)
	if p.ending == timedOut {
		kind, title = Panic, strings.TrimPrefix(title, "panic: ")
	}
	waiting := slices.DeleteFunc(slices.Clone(p.Goroutines), func(g *history.Goroutine) bool {
		return !isRunningTest(g) && (p.testing || g.Origin != history.Main) || waitsTo(g, trace.Join) || waitsTo(g, trace.Resume)
	})
	identity := []string{p.Program(), varying.ReplaceAllString(title, "N")}
	for _, g := range waiting {
		identity = append(identity, g.FunctionAt(g.Events))
	}
	d := p.draft(kind, title, identity...)
	if awaited := p.awaitedBy(waiting); len(awaited) > 0 {
		d.addWaiters(awaited, nil, nil)
	}
	for _, g := range waiting[:min(len(waiting), maxParties)] {
		if stack := p.stackOf[uint64(g.GoID)]; g.Block != nil {
			d.addWaiters([]*history.Goroutine{g}, nil, nil)
		} else if stack != nil && !stack.Top().In("testing.") {
			site := p.ownFrame(stack)
			d.party(g, site, "was here ("+display.Clean(stack.State)+")")
			d.blameTest(g)
		}
	}
	d.Doubts = append(d.Doubts, "this is not known to be a deadlock: a goroutine, a timer or I/O could still go on")
	d.addTo(&p.report.Findings)
}
