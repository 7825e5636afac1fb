package rerun

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// evidence is what a report has seen of the goroutines that did not repeat their recording.
type evidence struct {
	stuck      []stacks.Frame       // the calls in which a stall's goroutines wait, short of their next events
	callers    []stacks.Frame       // the stack of a goroutine that diverged
	goroutines []*history.Goroutine // that diverged, or hold up the others
	sites      []trace.Site         // of their events, recorded or new
	outsider   bool                 // one waits for what uninstrumented code did in the recording
	finalizer  bool                 // one is a finalizer that has not run
	otherData  bool                 // one put out other data than in the recording
	until      clock.Lamport        // the recorded time of the first event that was not repeated, or 0 if that is not known
}

// isStuckIn reports whether a stalled goroutine is within a function whose name has one of the prefixes.
func (e *evidence) isStuckIn(prefixes ...string) bool {
	return slices.ContainsFunc(e.stuck, func(frame stacks.Frame) bool { return frame.In(prefixes...) })
}

// failure ends a report with the causes for which there is evidence.
func (a *Attempt) failure(seen evidence, format string, args ...any) *Failure {
	report, causes := fmt.Sprintf(format, args...), a.causes(&seen)
	if len(causes) == 0 {
		return &Failure{report: report + "  no evidence points to a cause" + a.wayAround(&seen)}
	}
	report += "  likely causes:"
	for _, cause := range causes {
		report += "\n    - " + cause
	}
	return &Failure{report: report}
}

// wayAround names the flag that leaves out the dependency in which a replay diverged, or is "" if that was elsewhere.
func (a *Attempt) wayAround(seen *evidence) string {
	unrepeated := "addresses or hash seeds"
	if a.options.Live {
		unrepeated = "addresses, hash seeds or files"
	}
	for _, site := range seen.sites {
		if pkg := site.Actual().Package; site.Library && !isStandard(pkg) {
			return fmt.Sprintf("\n  if %[1]s goes by %[2]s, record with --skip %[1]s", display.Clean(pkg), unrepeated)
		}
	}
	return ""
}

func (a *Attempt) causes(seen *evidence) (causes []string) {
	note := func(evident bool, cause string) {
		if evident {
			causes = append(causes, cause)
		}
	}
	// Only a live replay meets the real files, children, descriptors and environment.
	live, exit := a.options.Live, a.process.Trace.Exit
	reading, waiting := live && seen.isStuckIn("os.(*File).Read", "os.(*File).read"), live && seen.isStuckIn("os.(*Process).Wait")
	note(a.starved && (reading || waiting), "a read of the standard input by uninstrumented code, which is not recorded: give the input again with --stdin FILE")
	note(a.options.Binary != "", "the edited build: it must do the same operations, in the same order within each function")
	if live {
		causes = append(causes, a.variableCauses(seen.until)...)
	}
	raced := a.header.Race && exit != nil && exit.Status == raceStatus
	note(raced, "a data race: the recording reported one")
	note(seen.otherData && !a.header.Race, "a data race, which changes data and no event: record with -race to find it")
	note(seen.otherData && a.header.Race && !raced, "a data race, which changes data and no event: look for a report of -race in the recording's output")
	note(seen.otherData && (strings.Contains(a.header.Narrowed, "--deps") || strings.Contains(a.header.Narrowed, "--skip")),
		"the order of locks or maps in a package that is not instrumented: record without "+display.Clean(a.header.Narrowed))
	narrowing := a.narrowingCauses(seen)
	causes = append(causes, narrowing...)
	note(seen.outsider && len(narrowing) == 0, "a signal or another event from outside, which is not recorded: make it happen again during the replay")
	note(reading && !a.starved, "a read of a file or a pipe, which is not recorded")
	note(waiting && !a.hasSockets(), "a child process that has not ended; children run freely in a replay")
	note(waiting && a.hasSockets(), "a child process that has not ended; children run freely in a replay, and no connection leads to or from them. "+
		"If it needs one, record with --net=false")
	note(live && slices.ContainsFunc(seen.goroutines, a.usesDescriptor), "the program uses a connection's descriptor directly, which a replay always finds idle; "+
		"record with --net=false, and a replay uses the real network")
	note(seen.finalizer, "an object that was collected in the recording is still reachable, so its finalizer or cleanup has not run")
	return causes
}

func (a *Attempt) hasSockets() bool { return len(a.process.Sockets()) > 0 }

// usesDescriptor reports whether g has an event on a socket whose descriptor the program had got at.
func (a *Attempt) usesDescriptor(g *history.Goroutine) bool {
	cursor := a.process.Trace.Cursor(g.Number())
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if r.Kind.IsNetwork() && r.Flags&trace.Unsure != 0 {
			return true
		}
	}
	return false
}

const maxListed = 6

// variableCauses names the changed variables that the recording had read by a time, or at all if that is 0.
func (a *Attempt) variableCauses(until clock.Lamport) (causes []string) {
	changed := slices.DeleteFunc(ChangedEnvironment(a.process.Trace, a.options.Env), func(v Variable) bool { return until != 0 && v.readAt > until })
	for _, v := range changed[:min(len(changed), maxListed)] {
		cause := "a changed environment variable: " + v.String()
		if site := &v.Site; site.Library && site.Inner == nil {
			cause += ", read by " + display.Clean(site.Package)
		} else if site.Line != 0 {
			cause += ", read at " + a.names.Position(site)
		}
		causes = append(causes, cause)
	}
	return causes
}
