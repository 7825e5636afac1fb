package rerun

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

const maxStallLines = 12

// stalled says who waits for what. Those that hold the others up come first.
func (a *Attempt) stalled(result job.Result) *Failure {
	file := a.process.Trace
	type line struct {
		rank  int
		first trace.Record // the goroutine's next event
		place job.Place
		where string // if it is Running
		inner string // the line beneath, if that is in a library
		alike int
	}
	var lines []*line
	var seen evidence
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
				l.where, l.inner, seen.stuck = c.String(), c.inner(), append(seen.stuck, c.frames...)
			}
			a.witness(&seen, p, l.first)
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
		switch p := l.place; {
		case p.State != replay.Running:
			site := a.siteOf(p)
			if was := file.Site(l.first.Site); was.ID() == site.ID() {
				site = was // which has the user's call
			}
			fmt.Fprintf(&report, "\n    %s\n", a.wait(p, site, l.first))
			l.inner = a.inner(site)
		case l.rank == len(stallOrder):
			fmt.Fprintf(&report, "\n    %s, after its last recorded event\n", l.where)
		default:
			fmt.Fprintf(&report, "\n    %s, and has not come to its %s\n", l.where, a.at(l.first.Kind, file.Site(l.first.Site), false))
		}
		if l.inner != "" {
			fmt.Fprintf(&report, "      %s\n", l.inner)
		}
	}
	if len(lines) > maxStallLines {
		fmt.Fprintf(&report, "  and %d more\n", len(lines)-maxStallLines)
	}
	report.WriteString("  --timeout allows a longer stall, and --real-time lets sleeps take as long as they did\n")
	return a.failure(seen, "%s", report.String())
}

// witness adds what a goroutine tells of a stall's cause, unless it only waits for the others. event is its next.
func (a *Attempt) witness(seen *evidence, p job.Place, event trace.Record) {
	g := a.process.GoroutineNumbered(p.Goroutine)
	switch {
	case g == nil:
	case p.State == replay.Absent && strings.HasPrefix(g.Starter(), "runtime."):
		seen.finalizer = true
	case p.State == replay.Operating:
		seen.outsider = seen.outsider || event.Flags&trace.Foreign != 0
	case p.State == replay.Running, p.State == replay.Absent:
		seen.goroutines = append(seen.goroutines, g)
	}
}

var stallOrder = []replay.State{replay.Running, replay.Operating, replay.Beyond, replay.Absent, replay.Queued, replay.Cancelling, replay.Sleeping, replay.Following, replay.Exiting}

func (a *Attempt) wait(p job.Place, site trace.Site, event trace.Record) string {
	file := a.process.Trace
	here := a.at(p.Kind, site, false)
	switch p.State {
	case replay.Cancelling:
		return fmt.Sprintf("waits with its %s for the contexts derived from that one, which ended first", here)
	case replay.Absent:
		return "has not been started by the uninstrumented code that started it in the recording"
	case replay.Operating:
		if event.Flags&trace.Foreign != 0 {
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
	caller stacks.Frame   // the innermost of the user's code, or the zero Frame
	frames []stacks.Frame // those that it led to, innermost first
}

// framesOf returns the frames of a goroutine's stack without ddgen's.
func framesOf(stack string) []stacks.Frame {
	dump := stacks.Parse(stack)
	if len(dump.Goroutines) == 0 {
		return nil
	}
	return slices.DeleteFunc(dump.Goroutines[0].Frames, func(f stacks.Frame) bool { return runtimepath.Machinery(f.Function) != "" })
}

// callIn reads a goroutine's stack. sites are the recording's, and tell which packages are the user's.
func callIn(stack string, sites []*trace.Site) (c call, found bool) {
	c.frames = framesOf(stack)
	i := slices.IndexFunc(c.frames, func(frame stacks.Frame) bool {
		pkg := packageOf(frame.Function)
		owns := func(site *trace.Site) bool { return site.Package == pkg && (!site.Library || site.Inner != nil) }
		return pkg == "main" && path.Base(frame.File) != "_testmain.go" || pkg != "" && slices.ContainsFunc(sites, owns)
	})
	if i >= 0 {
		c.caller, c.frames = c.frames[i], c.frames[:i]
	}
	return c, i >= 0 || len(c.frames) > 0
}

func (c call) String() string {
	if len(c.frames) == 0 {
		return "is running at " + positionOf(c.caller)
	}
	in := "is in " + display.Clean(c.frames[len(c.frames)-1].Function)
	if c.caller.Line == 0 {
		return in
	}
	return in + ", called at " + positionOf(c.caller)
}

// inner says how far into a library the goroutine is, or is "" if it is no further than the function that was called.
func (c call) inner() string {
	i := slices.IndexFunc(c.frames, func(f stacks.Frame) bool { return !f.In("runtime.", "sync.", "syscall.", "internal/") })
	if i < 0 || i == len(c.frames)-1 {
		return ""
	}
	return "in " + display.Clean(c.frames[i].Function) + " at " + positionOf(c.frames[i])
}

func positionOf(f stacks.Frame) string {
	return fmt.Sprintf("%s:%d", display.Clean(path.Base(f.File)), f.Line)
}
