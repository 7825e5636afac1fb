package explore

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// neverEnds returns the finding for an abandoned trial that would never have ended. Being long is no
// proof of that, so it takes other schedules of the target that are far shorter, or a loop that changes nothing.
//
// Where such a schedule is cut off is chance, so a target has one fingerprint for them all.
func (t *trial) neverEnds(run *history.Run, report *findings.Report) []findings.Finding {
	process := run.Processes[0]
	var witnesses []findings.Witness
	switch {
	case t.abandoned == spun, t.abandoned == tooLong && t.outlasts():
		witnesses = pollers(run, t.abandoned == spun)
	case t.abandoned == timedOut && t.target.longest > 0 && t.took > 10*t.target.longest:
		for _, stack := range stacks.Parse(process.Trace.Crash()).Goroutines {
			if site := ownFrame(process, stack.Frames); site != nil && strings.HasPrefix(stack.State, "runn") {
				witnesses = append(witnesses, findings.Witness{Site: site, Fact: "keeps running, with no recorded operation"})
			}
		}
	case t.abandoned != stuck && t.abandoned != ticking || t.target.longest == 0:
		return nil
	}
	f := t.target.finding(run, Spin, "the program keeps running and never ends", t.target.Name, witnesses)
	// The trace's own account of a process that was stopped says what main or the test waited for.
	var waiting findings.Finding
	if i := slices.IndexFunc(report.Findings, func(f findings.Finding) bool { return strings.HasSuffix(f.Title, t.abandoned) }); i >= 0 {
		waiting = report.Findings[i]
	}
	loops := func(p findings.Party) bool {
		return slices.ContainsFunc(f.Parties, func(own findings.Party) bool {
			return own.Pos == p.Pos || own.Goroutine != "" && own.Goroutine == p.Goroutine
		})
	}
	switch {
	case len(witnesses) == 0:
		f.Kind, f.Title, f.Parties, f.Positions = Hang, "the program waits and never ends", append(f.Parties, waiting.Parties...), merge(waiting.Positions)
		rescuer := "I/O or uninstrumented code"
		if t.abandoned == ticking {
			rescuer = "a library's timer"
		}
		f.Doubts = []string{rescuer + " might end this wait at last; other schedules took a small part of the time"}
	case len(waiting.Parties) == 0 || slices.ContainsFunc(waiting.Parties, loops):
	case slices.ContainsFunc(witnesses, func(w findings.Witness) bool { return w.Fact == paced }):
		f.Kind, f.Title = Hang, "the program waits for ever, while timers keep other goroutines going"
		f.Parties, f.Positions = append(waiting.Parties, f.Parties...), merge(waiting.Positions, f.Positions)
	default:
		f.Parties, f.Positions = append(f.Parties, waiting.Parties...), merge(f.Positions, waiting.Positions)
	}
	return []findings.Finding{f}
}

// paced is the fact of a loop that a timer drives.
const paced = "goes round and round, by a timer"

// pollers returns the sites of the loops in which a process spent its last events,
// and then those at which the variables that they poll were last changed.
func pollers(run *history.Run, idle bool) (witnesses []findings.Witness) {
	const window = 1000
	var latest [window]struct {
		history.Ref
		object history.Object
	}
	stores, count := map[history.Object]history.Ref{}, 0
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			break
		}
		if (e.Kind == trace.Store || e.Kind == trace.Close) && !e.Folded {
			stores[e.Object] = e.Ref
		}
		if e.Site.HasUserFrame() {
			latest[count%window].Ref, latest[count%window].object = e.Ref, e.Object
			count++
		}
	}
	repeats := map[*trace.Site]int{}
	var writers []findings.Witness
	for _, e := range latest[:min(count, window)] {
		repeats[e.Site]++
		if repeats[e.Site] != 10 || isRelease(e.Kind) {
			continue
		}
		w := findings.Witness{Goroutine: e.Goroutine, Site: e.Site, Fact: "goes round and round"}
		if idle {
			w.Fact = "polls, and nothing is left that could change the answer"
		} else if e.Kind == trace.Sleep || e.object.Exists() && e.object.Class() == trace.ClassTimer {
			w.Fact = paced
		}
		witnesses = append(witnesses, w)
		if store := stores[e.object]; store.Exists() && e.Kind != trace.Store {
			writers = append(writers, findings.Witness{Goroutine: store.Goroutine, Site: store.Site, Fact: "was the last to change what is polled"})
		}
	}
	witnesses = onePerCall(witnesses)
	slices.SortFunc(witnesses, func(a, b findings.Witness) int { return a.Site.Line - b.Site.Line })
	for _, w := range writers {
		if !slices.ContainsFunc(witnesses, func(other findings.Witness) bool { return other.Site == w.Site }) {
			witnesses = append(witnesses, w)
		}
	}
	return witnesses
}

// onePerCall keeps one of the witnesses in each call into a library, that of a timer if there is one.
// It keeps none of those if the loop has an operation in the user's code, which the calls then only accompany.
func onePerCall(witnesses []findings.Witness) (kept []findings.Witness) {
	hasOwn := slices.ContainsFunc(witnesses, func(w findings.Witness) bool { return !w.Site.Library })
	for _, w := range witnesses {
		same := slices.IndexFunc(kept, func(k findings.Witness) bool { return history.Position(k.Site) == history.Position(w.Site) })
		switch {
		case !w.Site.Library, same < 0 && (!hasOwn || w.Fact == paced):
			kept = append(kept, w)
		case w.Fact == paced:
			kept[same] = w
		}
	}
	return kept
}

// freeRun is how long a loop that ddgen sees change nothing gets to end at full speed.
const freeRun = 5 * time.Second

// endsFreely reports whether a target ends when nothing controls or records it.
// A loop may only count up a plain variable, and that cannot be seen.
func (s *explorer) endsFreely(ctx context.Context, target *Target) (bool, error) {
	_, stopped, err := supervise(ctx, s.task(target, false, job.Job{Out: os.DevNull}), min(s.Timeout, freeRun))
	return !stopped, err
}

// endlessLoops notes the goroutines that kept going after the program's end.
// Each is a leak if a test has left it, or if another schedule left none of its go statement behind; otherwise it may be meant to last.
// A loop that a library keeps up for itself is none, unless a test's call has started it.
func (t *trial) endlessLoops(run *history.Run) (leaks []findings.Finding) {
	for _, party := range t.journal.Endless {
		timer := party.Location()
		for _, g := range run.Processes[0].Goroutines {
			at, loops := cmp.Or(g.Last.Site, g.Site), g.Number() == party.Goroutine
			if party.Goroutine == 0 && g.Block != nil {
				at, loops = g.Block.Site, slices.ContainsFunc(g.Block.Wants, func(want history.Want) bool {
					if want.Object.Exists() {
						want.Site = want.Object.Site()
					}
					return want.Site.ID() == timer.ID()
				})
			}
			start := findings.Identify(g.Site)
			isUsers := at.HasUserFrame() || g.Site.HasUserFrame() && isTests(g)
			if !loops || g.Origin != history.Spawned || !isUsers || slices.Contains(t.loops, start) {
				continue
			}
			t.loops = append(t.loops, start)
			title := "a goroutine goes on for ever, which in other schedules does not"
			if t.target.loops[start] >= t.target.rests {
				if !isTests(g) {
					continue
				}
				title = "a goroutine goes on for ever after its test"
			}
			leak := findings.New(run, findings.Leak, title, []findings.Witness{
				{Goroutine: g, Site: at, Identity: start, Fact: "still goes round and round when all else has ended"},
				{Goroutine: g.Parent, Site: g.Site, Identity: start, Fact: "started it"},
			})
			if t.target.test != "" {
				leak.Tests = []string{t.target.test}
			}
			leaks = append(leaks, leak)
		}
	}
	return leaks
}

// isTests reports whether a test has started g, perhaps by way of other goroutines.
func isTests(g *history.Goroutine) bool {
	for range len(g.Process.Goroutines) { // parents go round only in a damaged trace
		if g.Origin == history.Test || g.Parent == nil {
			break
		}
		g = g.Parent
	}
	return g.Origin == history.Test
}
