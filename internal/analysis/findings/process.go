package findings

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// An ending is how a process ended.
type ending uint8

const (
	unfinished ending = iota // it still runs, or nobody saw its end
	finished                 // main returned or the tests ended, whether or not they passed
	quit                     // it gave up with a status other than 0
	crashed                  // by a panic or a fatal error
	signalled
	timedOut // package testing ended it
	stopped  // ddgen ended it while some goroutines could go on
	asleep   // Go or ddgen ended it because none could
)

// A process is the work on one trace.
type process struct {
	*analysis
	*history.Process
	ending   ending
	status   int
	testing  bool
	dump     stacks.Dump
	stackOf  map[uint64]*stacks.Goroutine // by Go's id, if the dump has every goroutine
	reported map[string]bool              // fingerprints
	sources  *sources

	// What the walk gathers. Each is nil if the process has no use for it.
	waits      *waits
	suspects   *suspects
	nearMisses *nearMisses
	loans      *loans

	ownFolders map[string]bool // of the user's code; made on demand

	stuck   []*history.Goroutine // but for the idle goroutines of libraries
	anyLive bool                 // some goroutine, recorded or not, or some timer could go on

	byTimers   objectSet                   // see [process.timersReach]
	unprompted objectSet                   // see [process.unpromptedReach]
	timedTests map[*history.Goroutine]bool // the top-level tests, or nil for none, that have an AfterFunc of the user's pending
}

func newProcess(a *analysis, recorded *history.Process, options Options) *process {
	p := &process{analysis: a, Process: recorded, reported: map[string]bool{}, sources: newSources(recorded)}
	p.testing = strings.HasSuffix(p.Program(), ".test") ||
		slices.ContainsFunc(p.Goroutines, func(g *history.Goroutine) bool { return g.Origin == history.Test })
	p.dump = stacks.Parse(p.Trace.Crash())
	p.classify()
	if p.ending == timedOut || p.ending == stopped || p.ending == asleep {
		p.indexStacks()
	}
	matters := mayLeak
	if p.ending != finished || a.requests != nil { // any wait may be part of another's explanation
		matters = func(g *history.Goroutine) bool { return g.Block != nil }
	}
	if slices.ContainsFunc(p.Goroutines, matters) {
		p.waits = newWaits(p)
	}
	if p.status != 0 || p.ending == crashed || slices.ContainsFunc(p.Goroutines, func(g *history.Goroutine) bool { return g.Failed }) {
		p.suspects = newSuspects(p)
	}
	if !options.SkipWarnings && p.status == 0 && (p.ending == finished || p.ending == unfinished) {
		p.nearMisses = newNearMisses(p)
	}
	return p
}

func (p *process) classify() {
	exit, message := p.Trace.Exit, p.dump.Message
	if exit != nil {
		p.status = exit.Status
	} else if p.Quit != nil {
		p.status = *p.Quit
	}
	switch byDdgen := strings.HasPrefix(message, "ddgen: "); {
	case p.dump.Asleep(), byDdgen && message != TestDeadlocked && (strings.Contains(message, "deadlock") || strings.Contains(message, "asleep")):
		p.ending = asleep
	case byDdgen:
		p.ending = stopped
	case strings.HasPrefix(message, "panic: test timed out"):
		p.ending = timedOut
	case message != "" || len(p.dump.Goroutines) > 0:
		p.ending = crashed
	case exit != nil && exit.Signal != "":
		p.ending = signalled
	case exit == nil && p.Quit == nil:
		p.ending = unfinished
	case p.status == 0, p.testing && p.status == 1 && !slices.ContainsFunc(p.Goroutines, isRunningTest):
		p.ending = finished
	default:
		p.ending = quit
	}
}

// failsOnPurpose reports whether the process failed, the program started it, and all that ddgen started passed.
// Tests of crashes and exit statuses do that.
func (p *process) failsOnPurpose() bool {
	if p.Trace.Exit != nil || p.ending == unfinished || p.ending == finished && p.status == 0 {
		return false
	}
	started := func(other *process) bool { return other.Trace.Exit != nil }
	failed := func(other *process) bool { return started(other) && other.status != 0 }
	return slices.ContainsFunc(p.processes, started) && !slices.ContainsFunc(p.processes, failed)
}

func isMainOrTest(g *history.Goroutine) bool {
	return g.Origin == history.Main || g.Origin == history.Test
}

func isRunningTest(g *history.Goroutine) bool {
	return g.Origin == history.Test && g.Last.Kind != trace.End && g.Last.Kind != trace.TestEnd
}

func (p *process) indexStacks() {
	if len(p.dump.Goroutines) > 0 && p.dump.Err == nil {
		p.stackOf = p.dump.ByID()
	}
}

func (p *process) needsWalk() bool { return p.waits != nil || p.suspects != nil || p.nearMisses != nil }

func (p *process) observe(e *history.Event) {
	switch own := p.info(e.Goroutine); {
	case e.Child != nil:
		p.info(e.Child).test, own.subtest = own.test, e.Child
	case e.Kind == trace.Start:
		own.test = p.testOf(e)
	}
	if p.waits != nil {
		p.waits.observe(e)
	}
	if p.suspects != nil {
		p.suspects.observe(e)
	}
	if p.nearMisses != nil {
		p.nearMisses.observe(e)
	}
}

// testOf returns the test that a starting goroutine works for.
func (p *process) testOf(start *history.Event) *history.Goroutine {
	switch g := start.Goroutine; {
	case g.Origin == history.Test:
		return g
	case g.Origin == history.Fired && len(start.Synced) > 0:
		return p.info(start.Synced[0].Goroutine).test
	case g.Origin == history.Adopted && g.Parent != nil:
		return p.info(g.Parent).test
	}
	return p.info(start.Goroutine).test
}

// seesAll reports whether the whole program was instrumented.
func (p *process) seesAll() bool { return p.Trace.Header.Narrowed == "" }

// topLevelTest returns the top-level test that g works for, or nil.
func (p *process) topLevelTest(g *history.Goroutine) *history.Goroutine {
	test := p.info(g).test
	for range maxNesting {
		if test == nil || test.Parent == nil || p.info(test.Parent).test == nil {
			break
		}
		test = p.info(test.Parent).test
	}
	return test
}

// maxNesting bounds a climb through subtests, which in a damaged trace may go round.
const maxNesting = 64

// firstWhere returns the first of items that meets a condition, or else the zero value.
func firstWhere[T any](items []T, wanted func(T) bool) (found T) {
	if at := slices.IndexFunc(items, wanted); at >= 0 {
		return items[at]
	}
	return found
}
