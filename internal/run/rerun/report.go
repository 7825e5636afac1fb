package rerun

import (
	"cmp"
	"fmt"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/logging/trace"
)

func (a *Attempt) name(goroutine uint64) string {
	g := a.process.GoroutineNumbered(goroutine)
	if g == nil {
		return "a goroutine that the recording does not have"
	}
	return a.names.Goroutine(g)
}

// recorded returns a goroutine's event, or its last record if it has too few. Incidental notes do not count.
func recorded(file *trace.File, goroutine, seq uint64) (last trace.Record) {
	cursor := file.Kept(goroutine)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if !history.IsIncidental(r.Kind) {
			last = *r
		}
		if r.Seq == seq && r.Kind.IsEvent() {
			break
		}
	}
	return last
}

// at returns "KIND at FILE:LINE", and after it the line's text if withSource is set.
func (a *Attempt) at(kind trace.Kind, site trace.Site, withSource bool) string {
	what := cmp.Or(map[trace.Kind]string{trace.Key: "map key", trace.Block: "blocked", trace.End: "end of the goroutine"}[kind], kind.Action(site.Operation))
	if kind == trace.End && site.Line != 0 {
		what += " started"
	}
	return a.placed(what, site, withSource)
}

// placed is [Attempt.at] for any words.
func (a *Attempt) placed(what string, site trace.Site, withSource bool) string {
	if site.Line == 0 {
		return what
	}
	switch {
	case site.Inner != nil && site.Background:
		what += " in a goroutine of " + a.names.Callee(&site) + ", called at " + a.names.Position(&site)
	case site.Inner != nil:
		what += " in " + a.names.Callee(&site) + ", called at " + a.names.Position(&site)
	case site.Library:
		what += " at " + a.names.Inner(&site)
	default:
		what += " at " + a.names.Position(&site)
	}
	if withSource {
		what += sourceOf(&site)
	}
	return what
}

func sourceOf(site *trace.Site) string {
	if site.Source == "" {
		return ""
	}
	return ":  " + display.Clip(site.Source, 100)
}

// inner returns the library's line of a site that is shown at the user's call, or "".
func (a *Attempt) inner(site trace.Site) string {
	if site.Inner == nil || site.Inner.Line == 0 {
		return ""
	}
	return "at " + a.names.Inner(&site) + sourceOf(site.Inner)
}

// compared returns one side of a divergence, with the library's line beneath.
func (a *Attempt) compared(side string, kind trace.Kind, site trace.Site) string {
	return a.side(side, a.at(kind, site, true), site)
}

func (a *Attempt) side(side, text string, site trace.Site) string {
	lines := fmt.Sprintf("  %-9s %s\n", side+":", text)
	if inner := a.inner(site); inner != "" {
		lines += "              " + inner + "\n"
	}
	return lines
}

// siteOf decodes a place's site, which names its file without the folder.
func (a *Attempt) siteOf(p job.Place) trace.Site {
	decoded, _ := p.Site.Decode()
	site := trace.SiteOf(decoded)
	site.File = a.process.Locate(site.Package, site.File)
	call, called := p.Call.Decode()
	if !called {
		return site
	}
	return trace.Site{
		Package: call.Package, Function: call.Function, File: p.CallFile, Line: call.Line,
		Name: site.Name, Operation: site.Operation, Library: true, Inner: &site, Callee: call.Name,
	}
}

func (a *Attempt) diverged(result job.Result) *Failure {
	if len(result.Places) != 1 {
		return &Failure{report: "replay diverged: " + display.Clean(result.Why)}
	}
	p, file := result.Places[0], a.process.Trace
	was := recorded(file, p.Goroutine, p.Seq)
	seen := evidence{callers: framesOf(p.Stack), sites: []trace.Site{file.Site(was.Site), a.siteOf(p)}, until: was.Lamport}
	if inner := seen.sites[1]; inner.Library && inner.Inner == nil && seen.sites[0].Background { // the same call started the goroutine
		now := seen.sites[0]
		now.Name, now.Operation, now.Inner = inner.Name, inner.Operation, &inner
		seen.sites[1] = now
	}
	if g := a.process.GoroutineNumbered(p.Goroutine); g != nil {
		seen.goroutines = append(seen.goroutines, g)
	}
	then, now := a.compared("recorded", was.Kind, seen.sites[0]), a.compared("now", p.Kind, seen.sites[1])
	if p.Recorded != "" {
		seen.sites[0] = a.withLine(*a.process.SiteNumbered(p.RecordedSite))
		then = a.comparedRequest("recorded", p.Recorded, seen.sites[0])
	}
	if p.Now != "" {
		seen.sites[1] = a.siteOfRequest(p)
		now = a.comparedRequest("now", p.Now, seen.sites[1])
	}
	seen.otherData = differsInData(p)
	report := fmt.Sprintf("replay diverged in %s, after %s of its own\n", a.name(p.Goroutine), display.Count(p.Seq, "event")) + then + now
	if result.Why != "" {
		report += "  " + display.Clean(result.Why) + "\n"
	} else if seen.otherData && p.Recorded == p.Now {
		report += "  the data differs after what is shown\n"
	}
	return a.failure(seen, "%s", report)
}

// endedEarly names the first event that the replay's own trace lacks.
func (a *Attempt) endedEarly(exit trace.Exit) error {
	path, err := exits.TraceOf(a.scratch.Path, a.Task.PID)
	if err != nil {
		return fmt.Errorf("the program ended with %s before its replay began", ending(exit))
	}
	replayed, err := trace.Open(path)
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
	site := a.process.Trace.Site(first.Site)
	return a.failure(evidence{sites: []trace.Site{site}}, "replay diverged in %s: the program ended with %s, with %s to go\n%s  now:      nothing\n",
		a.name(first.Goroutine), ending(exit), display.Count(missing, "event"), a.compared("recorded", first.Kind, site))
}
