package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// The first line of the crash file of a process that ddgen ends for a deadlock. A goroutine dump follows it.
const (
	AllAsleep      = "ddgen: deadlock: all goroutines are asleep"
	TestDeadlocked = "ddgen: deadlock: a test waits for goroutines that wait for each other"
)

// A Hang is what looks like a deadlock in a process that still runs.
type Hang struct {
	// Proved says that a test waits for something that nothing alive can release. Otherwise the
	// goroutines that go on were merely never seen to do what is awaited.
	Proved bool
	// Asleep says that no goroutine or recorded timer goes on.
	Asleep bool
	// Progress counts the events of the goroutines concerned. The trace and
	// the dump are of different moments, so a Hang holds only if a dump that is
	// taken after it leads to the same one.
	Progress uint64
}

// MayHang reports whether a dump is worth holding against the trace, which costs far more.
func MayHang(dump stacks.Dump) bool {
	testWaits := func(g *stacks.Goroutine) bool {
		return g.WaitsForOthers() && g.Calls("testing.tRunner") && !g.Top().In("testing.")
	}
	goesOn := func(g *stacks.Goroutine) bool { return !g.WaitsForOthers() }
	return dump.Err == nil && len(dump.Goroutines) > 0 &&
		(slices.ContainsFunc(dump.Goroutines, testWaits) || !slices.ContainsFunc(dump.Goroutines, goesOn))
}

// AwaitsTimer reports whether a recorded timer or deadline of a running process is yet to wake a goroutine of the user's or start one.
// Those of libraries do not count, since some library nearly always has one for its housekeeping.
// A trace that cannot be read shows none.
func AwaitsTimer(run *history.Run) bool {
	a := newAnalysis(run, Options{SkipWarnings: true})
	p := a.processes[0]
	if a.gather() != nil || p.waits == nil {
		return false
	}
	timed := func(want history.Want) bool {
		return want.Object.Exists() && want.Object.Made() && (want.Object.Class() == trace.ClassTimer || want.Object.Class() == trace.ClassContext)
	}
	for _, pending := range p.waits.callbacks {
		if !pending.armed.Site.Library {
			return true
		}
	}
	return slices.ContainsFunc(p.Goroutines, func(g *history.Goroutine) bool {
		return slices.ContainsFunc(wantsOf(g), timed) && (!g.Block.Site.Library || isMainOrTest(g)) && p.walk.EndState(g) == history.Wakeable
	})
}

// A HangFinder looks at one running process again and again. Its zero value is ready.
type HangFinder struct {
	packages packages // the source is read only once
}

// Find holds the trace of the process against a dump of all its goroutines. It returns nil if the process can go on.
func (f *HangFinder) Find(run *history.Run, dump stacks.Dump) (*Hang, error) {
	a := newAnalysis(run, Options{SkipWarnings: true})
	p := a.processes[0]
	if p.ending != unfinished || !p.Trace.Whole() || dump.Err != nil {
		return nil, nil
	}
	if f.packages == nil {
		f.packages = packages{}
	}
	p.dump, p.sources.packages = dump, f.packages
	p.indexStacks()
	if err := a.gather(); err != nil {
		return nil, err
	}
	p.findLiveness()
	mainAndTests := p.stuckMainAndTests()
	if len(mainAndTests) == 0 {
		return nil, nil
	}
	hang, proved := &Hang{Asleep: !p.anyLive}, p.provedStuck()
	hang.Proved = slices.ContainsFunc(mainAndTests, func(g *history.Goroutine) bool { return g.Origin == history.Test && proved[g] })
	if !hang.Proved && p.anyLive && !p.isBehindCycle(mainAndTests) {
		return nil, nil
	}
	for _, g := range p.stuck {
		if proved[g] || !hang.Proved {
			hang.Progress += g.Events
		}
	}
	return hang, nil
}

func (p *process) isBehindCycle(mainAndTests []*history.Goroutine) bool {
	// A guess may lead from a test to a cycle, but must not close one.
	seen, guessed := p.newWaitGraph(p.stuck, false), p.newWaitGraph(p.stuck, true)
	needed := guessed.awaitedBy(mainAndTests)
	return slices.ContainsFunc(seen.components, func(c *component) bool { return c.cycle && needed[guessed.componentOf[seen.nodes[c.goroutines[0]]]] })
}
