package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/stacks"
	"github.com/ddgen/ddgen/logging/trace"
)

// The first line of the crash file of a process that ddgen ends for a deadlock. A goroutine dump follows it.
const (
	AllAsleep      = "ddgen: deadlock: all goroutines are asleep"
	TestDeadlocked = "ddgen: deadlock: a test waits for goroutines that wait for each other"
)

// A Hang is a deadlock in a process that still runs.
type Hang struct {
	Message string // AllAsleep or TestDeadlocked
	// Certain says that a test, or main, is behind a cycle that only its own members could break.
	Certain bool
	// Locked says that it is behind a cycle with a lock in it. That is seldom by design,
	// although uninstrumented code could break it, as at a channel or a Cond.
	Locked bool
	// Attended says that a goroutine of uninstrumented code is awake.
	Attended bool
	// Progress counts the events of the goroutines concerned. The trace and
	// the dump are of different moments, so a Hang holds only if a dump that is
	// taken after it leads to the same one.
	Progress uint64
}

// MayHang reports whether a dump is worth holding against the trace, which costs far more.
func MayHang(dump stacks.Dump) bool {
	if dump.Err != nil {
		return false
	}
	quiet := true
	for _, stack := range dump.Goroutines {
		recorded := isWaiting(stack) && stack.Calls(runtimePrefix+"rt.")
		if recorded && stack.Calls("testing.tRunner") && !stack.Top().In("testing.") {
			return true
		}
		quiet = quiet && (recorded || isParked(stack))
	}
	return quiet
}

// FindHang holds the trace of one running process against a dump of all its goroutines. It returns nil if the process can go on.
func FindHang(run *history.Run, dump stacks.Dump) (*Hang, error) {
	a := newAnalysis(run, Options{SkipWarnings: true})
	p := a.processes[0]
	if p.ending != unfinished || !p.Trace.Whole() {
		return nil, nil
	}
	p.dump = dump
	p.indexStacks()
	if err := a.gather(); err != nil {
		return nil, err
	}
	p.settle()
	hang, behindCycle := &Hang{Attended: p.outsider != nil}, false
	if len(p.stuck) > 0 {
		// A guess may lead from a test to a cycle, but must not close one.
		seen, guessed := p.newWaitGraph(false), p.newWaitGraph(true)
		needed := guessed.behind(p.leaders())
		for _, k := range seen.knots {
			if k.cycle && needed[guessed.knotOf[seen.nodes[k.members[0]]]] {
				locked := slices.ContainsFunc(k.members, waitsForLock)
				behindCycle, hang.Locked = true, hang.Locked || locked
				hang.Certain = hang.Certain || locked && !slices.ContainsFunc(k.members, p.waitsForAnyone)
			}
		}
	}
	concerned := p.Goroutines
	switch {
	case !p.anyLive:
		hang.Message = AllAsleep
	case p.testing && (hang.Locked || behindCycle && !hang.Attended):
		hang.Message, concerned = TestDeadlocked, p.stuck
	default:
		return nil, nil
	}
	for _, g := range concerned {
		hang.Progress += g.Events
	}
	return hang, nil
}

// waitsForAnyone reports whether g's wait can be ended by whoever has its object, which may be a goroutine that has no events yet.
func (p *process) waitsForAnyone(g *history.Goroutine) bool {
	if waitsForLock(g) {
		// A function that locks a mutex twice may be using it as a signal, for a callback to unlock.
		holder := p.walk.State(g.Block.Wants[0].Object).Holder
		return holder.Exists() && holder.Goroutine == g && holder.Site != g.Block.Site &&
			holder.Site.Function == g.Block.Site.Function && holder.Site.Package == g.Block.Site.Package
	}
	return !waitsTo(g, trace.Wait) && !waitsTo(g, trace.Join)
}
