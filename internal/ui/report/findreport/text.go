// Package findreport prints what ddgen find has found.
package findreport

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxRows   = 10
	maxSource = 100 // characters
)

type page struct {
	*display.Page
	*predicate.Result
}

// WriteText prints the result for people. run names the run in a command line. Unless all is set, long lists and values are cut short.
func WriteText(w io.Writer, r *predicate.Result, run string, all bool) error {
	p := &page{display.NewPage(w, r.Run, all), r}
	p.answer("possibly:  ", r.Possibly, "it holds in a consistent cut", "it holds in no consistent cut")
	p.answer("definitely:", r.Definitely, "every order of the events comes to such a cut", "some order of the events avoids it")
	if r.Witness != nil {
		p.witness()
	}
	if len(r.Caveats) > 0 {
		p.Printf("\n")
	}
	for _, caveat := range r.Caveats {
		p.Printf("note: %s\n", display.Clean(caveat))
	}
	if r.Name != "" {
		p.Printf("\nto see the whole cut: ddgen cuts --at %s %s\n", r.Name, run)
	}
	return p.Flush()
}

func (p *page) value(v *captured.Value) string {
	if p.All {
		return v.Format(p.Names)
	}
	return v.Short(p.Names)
}

func (p *page) answer(question string, a predicate.Answer, yes, no string) {
	reason := [...]string{predicate.Yes: yes, predicate.No: no, predicate.Unknown: display.Clean(a.Why)}[a.Verdict]
	if a.Verdict != predicate.Unknown && a.Visited > 0 {
		reason += " (searched " + display.Count(a.Visited, "cut") + ")"
	}
	if strings.HasPrefix(question, "definitely") && p.Possibly.Verdict == a.Verdict && a.Verdict != predicate.Yes && !a.RanOut {
		p.Printf("%s %s\n", question, a.Verdict)
	} else {
		p.Printf("%s %s, %s\n", question, a.Verdict, reason)
	}
}

func (p *page) witness() {
	e := p.Evidence
	p.Printf("\nwitness, after %s\n", display.Count(e.Events, "event"))
	display.Rows(p.Page, "  ", e.Goroutines, maxRows, p.goroutine)
	display.Rows(p.Page, "  ", e.Chains, maxRows, func(chain []predicate.Step) {
		for i, s := range chain {
			p.Printf("  %s %s: %s\n", [...]string{"first", "then "}[min(i, 1)], p.Names.GoroutineAt(s.Goroutine, s.Seq), p.step(s))
		}
	})
	if len(e.Transit) > 0 {
		p.Printf("  in transit\n")
	}
	display.Rows(p.Page, "    ", e.Transit, maxRows, func(s predicate.Step) {
		p.Printf("    from %s: %s\n", p.Names.GoroutineAt(s.Goroutine, s.Seq), p.step(s))
	})
	if e.Apart > 0 {
		p.Printf("  the recording itself was never in this state: %s had gone on %v before %s got there\n",
			p.Names.Goroutine(e.Left), rounded(e.Apart), p.Names.Goroutine(e.Came))
	}
}

// rounded keeps three digits, and does not round up.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Truncate(unit)
}

func (p *page) goroutine(s predicate.GoroutineState) {
	p.Printf("  %s ", p.Names.Goroutine(s.Goroutine))
	switch {
	case s.Ended:
		p.Printf("has ended\n")
	case s.Had == 0 && !s.Midway():
		p.Printf("has not started%s\n", p.place("; it will at ", withSource(s.Process, s.Site)))
	case s.Next.Kind == trace.End:
		p.Printf("is about to end\n")
	case s.Next.Kind == trace.Return:
		p.Printf("is about to return from %s at %s\n", display.Clean(s.Next.Site.Name), p.Names.Position(s.Next.Site))
	case s.Next.Site == nil:
		p.Printf("is past its last recorded event\n")
	case s.Next.Site.Library && s.Next.Site.HasUserFrame():
		p.Printf("%s\n", p.place("is in "+p.Names.Callee(s.Next.Site)+" at ", withSource(s.Process, s.Next.Site)))
	case s.Next.Site.Library:
		p.Printf("is in a library, at %s\n", p.Names.Inner(s.Next.Site))
	case s.Next.Site.File == "":
		p.Printf("is before its %s\n", s.Next.Kind)
	default:
		p.Printf("%s\n", p.place("is before ", s.Next.Site))
	}
	display.Rows(p.Page, "      ", s.Calls, maxRows, func(call predicate.Step) {
		p.Printf("      within %s since %s%s\n", display.Clean(call.Site.Name), p.Names.ID(s.Process, call.ID()), p.place(" at ", call.Site))
	})
	if calls := len(s.Calls); s.Latest.Exists() && !s.Ended && (calls == 0 || s.Calls[calls-1].Seq != s.Latest.Seq) {
		p.Printf("      after %s\n", p.step(s.Latest))
	}
	for i := 0; s.Vars != nil && i < len(s.Vars.Keys); i++ {
		p.variable(s.Vars.Keys[i], s.Vars.Items[i])
	}
}

// variable prints the fields of a value that the predicate names, which a clipped whole might hide, or else the whole.
func (p *page) variable(path string, v *captured.Value) {
	whole := true
	for i := 0; !p.All && v.Kind == captured.Record && i < len(v.Keys); i++ {
		if _, named := slices.BinarySearch(p.Evidence.Fields, v.Keys[i]); named {
			whole = false
			p.variable(path+"."+v.Keys[i], v.Items[i])
		}
	}
	if whole {
		p.Printf("      %s = %s\n", display.Clean(path), p.value(v))
	}
}

func (p *page) place(lead string, site *trace.Site) string {
	if site.File == "" {
		return ""
	}
	return lead + p.Names.Position(site) + "  " + display.Clip(site.Source, maxSource)
}

// withSource returns a site with the text of its line, which the trace lacks for a call into a library.
func withSource(process *history.Process, site *trace.Site) *trace.Site {
	filled := *site
	filled.Source = source.FilesOf(process).Line(site)
	return &filled
}

func (p *page) step(s predicate.Step) string {
	text := s.Action()
	if name := nameOf(s); name != "" {
		text += " " + display.Clip(name, maxSource)
	}
	if s.Closed {
		text += ", closed"
	}
	if s.Value != nil {
		text += " = " + p.value(s.Value)
	}
	return text + " (" + p.Names.ID(s.Goroutine.Process, s.ID()) + ")" + p.place(" at ", withSource(s.Goroutine.Process, s.Site))
}

func nameOf(s predicate.Step) string {
	if s.Object.Exists() && s.Object.Class() != trace.ClassTests {
		return s.Object.Name()
	} else if s.Kind == trace.Start || s.Kind == trace.End {
		return ""
	}
	return s.Site.Name
}
