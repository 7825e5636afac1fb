package explore

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// An openTrial is a trial with its run open.
type openTrial struct {
	*trial
	run   *history.Run
	names *display.Names
}

// at gives a site's position, and only the file's name if its folder is far from the working one.
// A finding's parties and positions have the folders.
func (v *openTrial) at(site *trace.Site) string {
	position := v.names.Position(site)
	if filepath.IsAbs(position) {
		return filepath.Base(position)
	}
	return position
}

// where is at with its preposition. In a library it names the user's call, as in "in sql.DB.Begin at main.go:67".
func (v *openTrial) where(site *trace.Site) string {
	switch {
	case site.Inner == nil:
		return "at " + v.at(site)
	case site.Background:
		return "in " + v.names.Callee(site.Inner) + ", for the call at " + v.at(site)
	}
	return "in " + v.names.Callee(site) + " at " + v.at(site)
}

// runAndOpen runs a trial and opens its run. It returns nil if ctx ends first.
func (s *explorer) runAndOpen(ctx context.Context, t *trial) (_ *openTrial, err error) {
	t.keep, err = os.MkdirTemp(s.scratch, "")
	if err != nil {
		return nil, err
	}
	if err := s.run(ctx, t); err != nil || !t.done {
		return nil, err
	}
	return open(t)
}

func open(t *trial) (*openTrial, error) {
	run, err := history.Open(t.trace)
	if err != nil {
		return nil, err
	}
	return &openTrial{t, run, display.NewNames(run)}, nil
}

// An action is what a party to a decision went on to do.
type action struct {
	who, what string
	goroutine *history.Goroutine // nil for a timer
	kind      trace.Kind
	site      *trace.Site // nil if it did nothing more
	before    *trace.Site // its last operation until then, if any
	guarded   *trace.Site // if it took a lock: what it first did under that, if anything
	operation *trace.Site // at which it stood: for a select, the select rather than the case
}

func (d action) String() string { return d.who + " " + d.what }

var verbs = map[trace.Kind]string{
	trace.Send: "sends", trace.Recv: "receives", trace.Close: "closes", trace.Default: "takes the default",
	trace.Lock: "locks", trace.Unlock: "unlocks", trace.RLock: "read-locks", trace.RUnlock: "read-unlocks", trace.Busy: "fails to lock",
	trace.Add: "adds", trace.Done: "counts down", trace.Wait: "ends its wait", trace.CondWait: "begins to wait", trace.CondWake: "wakes",
	trace.Signal: "signals", trace.Broadcast: "broadcasts", trace.Load: "loads", trace.Store: "stores", trace.Once: "calls Do",
	trace.Sleep: "sleeps", trace.Arm: "sets a timer", trace.Stop: "stops a timer", trace.Cancel: "cancels", trace.Err: "checks its context",
	trace.Range: "ranges over a map", trace.Go: "starts a goroutine", trace.Quit: "ends the program", trace.Block: "begins to wait",
	trace.Put: "puts into a pool", trace.Get: "takes from a pool", trace.TestEnd: "ends", trace.OSSignal: "gets a signal",
	trace.NetListen: "listens", trace.NetDial: "dials", trace.NetAccept: "accepts", trace.NetRead: "reads", trace.NetWrite: "writes", trace.NetClose: "closes",
	trace.PipeRead: "reads", trace.PipeWrite: "writes", trace.PipeClose: "closes", trace.AwaitExit: "waits for its child", trace.AwaitRead: "reads",
}

// action returns what a party did next. It looks past a goroutine's start, and past what concerns no other goroutine.
func (v *openTrial) action(party schedule.Party) action {
	process := v.run.Processes[0]
	d := action{who: "a goroutine", what: "goes on", operation: v.locate(party)}
	if party.Goroutine == 0 {
		return action{who: "the timer of " + v.at(d.operation), what: "fires", site: d.operation}
	}
	if g := process.GoroutineNumbered(party.Goroutine); g != nil {
		d.who, d.goroutine = v.names.Goroutine(g), g
	}
	cursor := process.Trace.Cursor(party.Goroutine)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		verb := verbs[r.Kind]
		// These note a wait whether or not there is one.
		if r.Kind == trace.Block && len(r.Waits) > 0 && slices.Contains([]trace.Kind{trace.Sleep, trace.Once, trace.Wait}, r.Waits[0].Kind) {
			verb = ""
		}
		if site := process.SiteNumbered(r.Site); site.Library && (r.Kind == trace.Put || r.Kind == trace.Get) {
			verb = ""
		}
		if verb == "" || r.Kind == trace.Block && (d.site != nil || r.Seq < party.Seq) {
			continue
		}
		site := process.Trace.Site(r.Site)
		if r.Seq < party.Seq {
			if !isRelease(r.Kind) {
				d.before = &site
			}
			continue
		}
		if d.site != nil {
			if !isRelease(r.Kind) {
				d.guarded = &site
			}
			break
		}
		if name := r.Kind.Action(site.Operation); name != r.Kind.String() {
			verb = "does its " + name
		}
		if site.Library && slices.Contains([]trace.Kind{trace.Load, trace.Once, trace.Err, trace.Arm}, r.Kind) {
			verb = "goes on"
		}
		d.kind, d.site, d.what = r.Kind, &site, verb
		if site.Line != 0 { // as the end of a test binary has none
			d.what += " " + v.where(&site)
		}
		if r.Kind != trace.Lock && r.Kind != trace.RLock || site.Library {
			break
		}
	}
	return d
}

// locate gives a party's site its file's folder, and in a library the user's call that led there.
func (v *openTrial) locate(party schedule.Party) *trace.Site {
	process, site := v.run.Processes[0], party.Location()
	if site.Library && party.Goroutine != 0 {
		var called *trace.Site
		cursor := process.Trace.Cursor(party.Goroutine)
		// It stood after one event or before the next. That of a select has the site of a case.
		for r := cursor.Next(); r != nil && r.Seq <= party.Seq; r = cursor.Next() {
			if at := process.SiteNumbered(r.Site); r.Seq+1 >= party.Seq && at.Actual().Package == site.Package && at.Actual().Function == site.Function {
				called = at
			}
		}
		if called != nil {
			return called
		}
	}
	site.File = process.Locate(site.Package, site.File)
	return &site
}

// difference says how two runs differ, of which with makes one last choice that without does not.
func difference(with, without *openTrial, withFails bool) parting {
	decision := with.journal.Decisions[len(with.journal.Decisions)-1]
	if decision.Fault != 0 {
		return with.partingAtFault(decision, withFails)
	}
	passing, failing := without.action(decision.Passed), with.action(decision.Ran)
	if decision.Draw {
		passing = without.action(decision.Ran)
	}
	if !withFails {
		passing, failing = failing, passing
	}
	switch {
	case !decision.Draw:
		return parting{fmt.Sprintf("%s before %s", passing, failing), []*trace.Site{passing.site, failing.site, passing.operation, failing.operation},
			[]findings.Witness{failing.witness("comes first, and that decides the failure"), passing.witness("comes after that; if it comes first, all is well")}}
	case strings.HasPrefix(passing.what, verbs[trace.Range]):
		return parting{passing.String() + " in another order", []*trace.Site{passing.site}, []findings.Witness{failing.witness("the order of this map decides the failure")}}
	}
	return parting{fmt.Sprintf("in the select %s, %s, where in the failing run it %s", with.where(passing.operation), passing, failing.what),
		[]*trace.Site{passing.operation, failing.site, passing.site}, []findings.Witness{failing.witness("takes this case while another is ready, and that decides the failure")}}
}

// witness returns the action as a party to a finding.
func (d action) witness(fact string) findings.Witness {
	if d.goroutine == nil {
		fact = "its timer " + fact
	}
	return findings.Witness{Goroutine: d.goroutine, Site: cmp.Or(d.site, d.operation), Fact: fact}
}

// switchSites returns the lines of a run's last few forced switches, the latest first.
func (v *openTrial) switchSites() (sites []*trace.Site) {
	decisions := v.journal.Decisions
	for _, d := range slices.Backward(decisions[max(0, len(decisions)-3):]) {
		if d.Fault != 0 {
			sites = append(sites, v.partingAtFault(d, true).sites...)
			continue
		}
		ran := v.action(d.Ran)
		if !d.Draw {
			passed := v.action(d.Passed)
			sites = append(sites, passed.site, passed.guarded, passed.before)
		}
		sites = append(sites, ran.site, ran.guarded)
	}
	return sites
}

// maxListed is how many forced switches a report spells out.
const maxListed = 5

// switches describes a run's departures from the usual schedule.
func (v *openTrial) switches(shrunk bool) (lines []string) {
	decisions := v.journal.Decisions
	if len(decisions) == 0 {
		return []string{"it needs no forced switch: it fails when each goroutine runs until it blocks"}
	}
	faults := len(slices.DeleteFunc(slices.Clone(decisions), func(d schedule.Decision) bool { return d.Fault == 0 }))
	var counts []string
	if faults > 0 {
		counts = append(counts, display.Count(faults, "fault")+" of the network")
	}
	if switches := len(decisions) - faults; switches == 1 {
		counts = append(counts, "1 forced switch")
	} else if switches > 1 {
		counts = append(counts, display.Number(switches)+" forced switches")
	}
	count := strings.Join(counts, " and ")
	heading := "it needs " + count
	if !shrunk && len(decisions) > 1 {
		heading = "fewer may do, as shrinking was cut short, but this run has " + count
	}
	lines = []string{heading + ":"}
	if len(decisions) > maxListed {
		lines, decisions = []string{heading + ", which are in its " + schedule.ConfigFile}, v.failures()
		decisions = decisions[:min(len(decisions), maxListed)]
	}
	for i, d := range decisions {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, v.describe(d)))
	}
	return lines
}

// describe puts a forced switch into words.
func (v *openTrial) describe(d schedule.Decision) string {
	if d.Fault != 0 {
		return v.describeFault(d)
	}
	ran := v.action(d.Ran)
	if d.Draw {
		return ran.String()
	}
	passed := v.action(d.Passed)
	held := passed.who + " is held " + v.where(passed.operation)
	if ran.site != nil && !ran.site.HasUserFrame() && passed.operation.HasUserFrame() { // which of a library's goroutines came first says nothing
		return held + ", while the others go on"
	}
	return ran.String() + ", while " + held
}
