package rerun

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// failure ends a report with the likely causes.
func (a *Attempt) failure(format string, args ...any) *Failure {
	report := fmt.Sprintf(format, args...) + "  likely causes:"
	for _, cause := range a.causes() {
		report += "\n    - " + cause
	}
	return &Failure{report: report}
}

func (a *Attempt) name(goroutine uint64) string {
	g := a.process.GoroutineNumbered(goroutine)
	if g == nil {
		return "a goroutine that the recording does not have"
	}
	return a.names.Goroutine(g)
}

// recorded returns a goroutine's event, or its last record if it has too few.
func recorded(file *trace.File, goroutine, seq uint64) (last trace.Record) {
	cursor := file.Kept(goroutine)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		last = *r
		if r.Seq == seq && r.Kind.IsEvent() {
			break
		}
	}
	return last
}

// at returns "KIND at FILE:LINE", and after it the line's text if withSource is set.
func (a *Attempt) at(kind trace.Kind, site trace.Site, withSource bool) string {
	what := cmp.Or(map[trace.Kind]string{trace.Key: "map key", trace.Block: "blocked", trace.End: "end of the goroutine"}[kind], kind.Action(site.Operation))
	if site.Line == 0 {
		return what
	}
	if kind == trace.End {
		what += " started"
	}
	what += " at " + a.names.Position(&site)
	if withSource {
		what += ":  " + display.Clip(site.Source, 100)
	}
	return what
}

// siteOf decodes a place's site, which names its file without the folder.
func (a *Attempt) siteOf(p job.Place) trace.Site {
	decoded, _ := p.Site.Decode()
	site := trace.SiteOf(decoded)
	site.File = a.process.Locate(site.Package, site.File)
	return site
}

func (a *Attempt) diverged(result job.Result) error {
	if len(result.Places) != 1 {
		return fmt.Errorf("replay diverged: %s", display.Clean(result.Why))
	}
	p, file := result.Places[0], a.process.Trace
	was := recorded(file, p.Goroutine, p.Seq)
	report := fmt.Sprintf("replay diverged in %s, after %s of its own\n  recorded: %s\n  now:      %s\n",
		a.name(p.Goroutine), display.Count(p.Seq, "event"), a.at(was.Kind, file.Site(was.Site), true), a.at(p.Kind, a.siteOf(p), true))
	if result.Why != "" {
		report += "  " + display.Clean(result.Why) + "\n"
	}
	return a.failure("%s", report)
}

// endedEarly names the first event that the replay's own trace lacks.
func (a *Attempt) endedEarly(exit trace.Exit) error {
	paths, _ := trace.List(a.scratch.Path) // it is ours, and if it cannot be read it shows no events
	i := slices.IndexFunc(paths, func(path string) bool { return strings.Contains(path, fmt.Sprintf("-%d.", a.Task.PID)) })
	if i < 0 {
		return fmt.Errorf("the program ended with %s before its replay began", ending(exit))
	}
	replayed, err := trace.Open(paths[i])
	if err != nil {
		return err
	}
	defer replayed.Close()
	done := map[uint64]uint64{}
	for r, err := range replayed.Causal() {
		if err != nil {
			return err
		} else if r.Kind.IsEvent() {
			done[r.Goroutine]++
		}
	}
	var first trace.Record
	missing := 0
	for r, err := range a.process.Trace.Causal() {
		if err != nil {
			return err
		} else if r.Kind.IsEvent() && r.Seq >= done[r.Goroutine] {
			missing++
			if missing == 1 {
				first = *r
			}
		}
	}
	if missing == 0 { // some goroutine had yet to arrive where it was blocked
		return a.compareEndings(exit)
	}
	return a.failure("replay diverged in %s: the program ended with %s, with %s to go\n  recorded: %s\n  now:      nothing\n",
		a.name(first.Goroutine), ending(exit), display.Count(missing, "event"), a.at(first.Kind, a.process.Trace.Site(first.Site), true))
}

const maxStallLines = 12

// stalled says who waits for what. Those that hold the others up come first.
func (a *Attempt) stalled(result job.Result) error {
	file := a.process.Trace
	type line struct {
		rank  int
		first trace.Record // the goroutine's next event
		place job.Place
		where string // if it is Running
		alike int
	}
	var lines []*line
	folded := map[string]*line{}
	for _, p := range result.Places {
		g := a.process.GoroutineNumbered(p.Goroutine)
		spent := p.State == replay.Running && (g == nil || p.Seq >= g.Events)
		// A goroutine with no events left may have been idle in the recording too, unless it is main.
		if p.State == replay.Blocked || spent && p.Goroutine != 1 {
			continue
		}
		c, located := callIn(p.Stack, a.process.Sites())
		key := fmt.Sprint(p.State, p.Kind, p.Site, c.caller)
		if folded[key] == nil {
			l := &line{rank: slices.Index(stallOrder, p.State), first: recorded(file, p.Goroutine, p.Seq), place: p}
			l.where = "runs, or waits in uninstrumented code"
			if located {
				l.where, a.stuck = c.String(), append(a.stuck, c)
			}
			if spent {
				l.rank = len(stallOrder)
			}
			folded[key], lines = l, append(lines, l)
		}
		folded[key].alike++
	}
	slices.SortStableFunc(lines, func(x, y *line) int {
		return cmp.Or(cmp.Compare(x.rank, y.rank), cmp.Compare(x.first.Lamport, y.first.Lamport))
	})
	var report strings.Builder
	fmt.Fprintf(&report, "replay stalled: nothing happened for %s\n", display.Clean(result.Why))
	for _, l := range lines[:min(len(lines), maxStallLines)] {
		fmt.Fprintf(&report, "  %s", a.name(l.place.Goroutine))
		if l.alike > 1 {
			fmt.Fprintf(&report, " and %d alike", l.alike-1)
		}
		switch {
		case l.place.State != replay.Running:
			fmt.Fprintf(&report, "\n    %s\n", a.wait(l.place, l.first))
		case l.rank == len(stallOrder):
			fmt.Fprintf(&report, "\n    %s, after its last recorded event\n", l.where)
		default:
			fmt.Fprintf(&report, "\n    %s, and has not come to its %s\n", l.where, a.at(l.first.Kind, file.Site(l.first.Site), false))
		}
	}
	if len(lines) > maxStallLines {
		fmt.Fprintf(&report, "  and %d more\n", len(lines)-maxStallLines)
	}
	report.WriteString("  --timeout allows a longer stall, and --real-time lets sleeps take as long as they did\n")
	return a.failure("%s", report.String())
}

var stallOrder = []replay.State{replay.Running, replay.Operating, replay.Beyond, replay.Absent, replay.Queued, replay.Cancelling, replay.Sleeping, replay.Following, replay.Exiting}

func (a *Attempt) wait(p job.Place, event trace.Record) string {
	file := a.process.Trace
	here := a.at(p.Kind, a.siteOf(p), false)
	switch p.State {
	case replay.Cancelling:
		return fmt.Sprintf("waits with its %s for the contexts derived from that one, which ended first", here)
	case replay.Absent:
		return "has not been started by the uninstrumented code that started it in the recording"
	case replay.Operating:
		if event.Flags&trace.Foreign != 0 {
			a.awaitsOutsider = true
			return fmt.Sprintf("waits in its %s for uninstrumented code, which was the other party in the recording", here)
		}
		return fmt.Sprintf("waits in its %s for the other party", here)
	case replay.Beyond:
		return fmt.Sprintf("has come to its %s, which the recording does not have", here)
	case replay.Queued:
		for r, err := range file.Causal() {
			if err == nil && r.Object == event.Object && r.Kind.IsEvent() && r.Order == p.Done+1 {
				return fmt.Sprintf("waits with its %s for %s: %s", here, a.name(r.Goroutine), a.at(r.Kind, file.Site(r.Site), false))
			}
		}
	case replay.Exiting:
		return "waits for the others before it ends the program"
	}
	return fmt.Sprintf("waits with its %s for the events that were recorded before it", here)
}

// A call is where a stalled goroutine is that has not come to its next event.
type call struct {
	caller stacks.Frame   // the innermost of instrumented code
	callee string         // the function that it called, or "" if it is running itself
	frames []stacks.Frame // from the innermost to the callee
}

// callIn reads a goroutine's stack. sites are the recording's, and tell which packages are instrumented.
func callIn(stack string, sites []*trace.Site) (c call, found bool) {
	dump := stacks.Parse(stack)
	if len(dump.Goroutines) == 0 {
		return c, false
	}
	frames := dump.Goroutines[0].Frames
	i := slices.IndexFunc(frames, func(frame stacks.Frame) bool {
		pkg := packageOf(frame.Function)
		return pkg == "main" || pkg != "" && slices.ContainsFunc(sites, func(site *trace.Site) bool { return site.Package == pkg })
	})
	if i < 0 {
		return c, false
	}
	c.caller, c.frames = frames[i], frames[:i]
	if i > 0 {
		c.callee = display.Clean(frames[i-1].Function)
	}
	return c, true
}

func (c call) String() string {
	position := fmt.Sprintf("%s:%d", display.Clean(path.Base(c.caller.File)), c.caller.Line)
	if c.callee == "" {
		return "is running at " + position
	}
	return "is in " + c.callee + ", called at " + position
}

// stuckIn reports whether a stalled goroutine is within a function whose name has one of the prefixes.
func (a *Attempt) stuckIn(prefixes ...string) bool {
	named := func(frame stacks.Frame) bool { return frame.In(prefixes...) }
	return slices.ContainsFunc(a.stuck, func(c call) bool { return slices.ContainsFunc(c.frames, named) })
}
