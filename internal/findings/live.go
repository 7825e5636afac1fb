package findings

import (
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/stacks"
)

// The first line of the crash file of a process that ddgen ends for a deadlock. A goroutine dump follows it.
const (
	AllAsleep      = "ddgen: deadlock: all goroutines are asleep"
	TestDeadlocked = "ddgen: deadlock: a test waits for goroutines that wait for each other"
)

// A Hang is a deadlock in a process that still runs.
type Hang struct {
	Message string // AllAsleep or TestDeadlocked
	// Certain says that locks hold a test, or main, so that no timer of uninstrumented code can end the wait.
	Certain bool
	// Progress counts the events of the goroutines concerned. The trace and
	// the dump are of different moments, so a Hang holds only if a dump that is
	// taken after it leads to the same one.
	Progress uint64
}

// MayHang reports whether a dump is worth holding against the trace, which costs far more.
func MayHang(dump stacks.Dump) bool {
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
	if p.ending != unfinished || p.Trace.Damage != "" {
		return nil, nil
	}
	p.dump = dump
	p.indexStacks()
	if err := a.gather(); err != nil {
		return nil, err
	}
	p.settle()
	hang, behindCycle := new(Hang), false
	if len(p.stuck) > 0 {
		// A guess may lead from a test to a cycle, but must not close one.
		seen, guessed := p.newWaitGraph(false), p.newWaitGraph(true)
		needed := guessed.behind(p.leaders())
		for node, g := range p.stuck {
			if seen.knotOf[node].cycle && needed[guessed.knotOf[node]] {
				behindCycle, hang.Certain = true, hang.Certain || waitsForLock(g)
			}
		}
	}
	concerned := p.Goroutines
	switch {
	case !p.anyLive:
		hang.Message = AllAsleep
	case p.testing && (hang.Certain || behindCycle && p.outsider == nil):
		hang.Message, concerned = TestDeadlocked, p.stuck
	default:
		return nil, nil
	}
	for _, g := range concerned {
		hang.Progress += g.Events
	}
	return hang, nil
}
