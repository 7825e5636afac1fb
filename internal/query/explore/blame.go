package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A parting is the decision at which a failing run and a passing one part.
type parting struct {
	sentence  string             // begins with what the passing one does
	sites     []*trace.Site      // the two that matter most come first; any may be nil
	witnesses []findings.Witness // the parties to it, of either run
}

// blame adds lines that a comparison points to, after the finding's own most guilty ones.
// The trace only guesses why a test or a program has failed, so there they come right after its complaint.
func (f *Finding) blame(sites ...*trace.Site) {
	own := 5
	if f.Kind == findings.Exit {
		own = 1
	}
	var added []string
	for _, site := range sites {
		if site != nil && isUsersLine(site) {
			added = append(added, history.Position(site))
		}
	}
	added = merge(added)
	rest := f.Positions[min(len(f.Positions), own):]
	f.Positions = merge(f.Positions[:min(len(f.Positions), own)], added[:min(len(added), 5)], rest[:min(len(rest), 2)], added, rest)
}

// blameDecision makes the parties to a decision those of a failed test or program, in place of the trace's guesses.
func (f *Finding) blameDecision(failing *openTrial, p parting) {
	if len(p.sites) > 1 && p.sites[0] != nil && p.sites[1] != nil && isUsersLine(p.sites[0]) && isUsersLine(p.sites[1]) {
		f.cause = history.Position(p.sites[0]) + " " + history.Position(p.sites[1])
		if f.Kind != Race {
			f.functions = []string{functionOf(p.sites[0]), functionOf(p.sites[1])}
		}
	}
	witnesses := slices.DeleteFunc(p.witnesses, func(w findings.Witness) bool { return w.Site == nil || !isUsersLine(w.Site) })
	if f.Kind != findings.Exit && f.Kind != findings.Panic {
		return
	}
	f.DropGuesses()
	if f.Kind == findings.Exit {
		for i := range witnesses {
			witnesses[i].Goroutine = failing.twinOf(witnesses[i].Goroutine)
		}
		f.Parties = append(findings.New(failing.run, f.Kind, "", witnesses).Parties, f.Parties...)
	}
}

// twinOf returns the goroutine of v's that has the id which g has in another run, or nil.
func (v *openTrial) twinOf(g *history.Goroutine) *history.Goroutine {
	own := v.run.Processes[0]
	for _, twin := range own.Goroutines {
		if g != nil && own.Local(twin.ID()) == g.Process.Local(g.ID()) {
			return twin
		}
	}
	return nil
}

// functionOf names the declaration that has a site, or a line of a stack, in the same way for both.
func functionOf(site *trace.Site) string {
	name := site.Function
	if site.Package == "" { // as in main.(*outbox).post.func1
		_, name, _ = strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ".")
		name, _, _ = strings.Cut(strings.NewReplacer("(*", "", ")", "", "[...]", "").Replace(name), ".func")
	}
	return site.File + " " + name
}

// mentionPanics tells of those that were recovered in the failing run, and that the passing one, which may be nil, does not have.
func (f *Finding) mentionPanics(failing, passing *openTrial) {
	var told []schedule.Panic
	if passing != nil {
		told = slices.Clone(passing.journal.Panics)
	}
	const most = 3
	var sites []*trace.Site
	for _, p := range failing.journal.Panics {
		same := func(other schedule.Panic) bool {
			return other.Site.File == p.Site.File && other.Site.Line == p.Site.Line
		}
		if slices.ContainsFunc(told, same) || len(sites) == most || endedBy(failing, p) {
			continue
		}
		who := "a goroutine"
		if g := failing.run.Processes[0].GoroutineNumbered(p.Goroutine); g != nil {
			who = failing.names.Goroutine(g)
		}
		told, sites = append(told, p), append(sites, &p.Site)
		f.Remarks = append(f.Remarks, fmt.Sprintf("on the way, %s panicked at %s, and that was recovered: %s", who, failing.at(&p.Site), display.Clip(p.Message, 120)))
	}
	f.blame(sites...)
}

// endedBy reports whether a panic is the one that ended the process.
func endedBy(v *openTrial, p schedule.Panic) bool {
	return strings.Contains(v.run.Processes[0].Trace.Crash(), fmt.Sprintf("%s:%d", p.Site.File, p.Site.Line)) && strings.HasPrefix(v.run.Processes[0].Trace.Crash(), "panic: ")
}

// isUsersLine reports whether a site's position is in the user's code.
func isUsersLine(site *trace.Site) bool {
	return site.Line != 0 && (!site.Library || site.Inner != nil)
}

// merge returns as many distinct positions as a finding may blame.
func merge(lists ...[]string) []string {
	const most = 8
	merged := []string{}
	for _, position := range slices.Concat(lists...) {
		if len(merged) < most && !slices.Contains(merged, position) {
			merged = append(merged, position)
		}
	}
	return merged
}
