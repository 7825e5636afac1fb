// Package findreport prints what ddgen find has found.
package findreport

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/ui/report/snapshotreport"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxRows   = 10
	maxSource = 100 // characters
)

type page struct {
	*predicate.Result
	strings.Builder
	names  *display.Names
	values *snapshotreport.Page
	all    bool
}

// Text returns the result for people. run names the run in a command line. Unless all is set, long lists and values are cut short.
func Text(r *predicate.Result, run string, all bool) string {
	p := &page{Result: r, names: display.NewNames(r.Run), values: snapshotreport.NewPage(r.Run, all), all: all}
	p.answer("possibly:  ", r.Possibly, "it holds in a consistent cut", "it holds in no consistent cut")
	p.answer("definitely:", r.Definitely, "every order of the events comes to such a cut", "some order of the events avoids it")
	if r.Witness != nil {
		p.witness()
	}
	if len(r.Caveats) > 0 {
		p.printf("\n")
	}
	for _, caveat := range r.Caveats {
		p.printf("note: %s\n", display.Clean(caveat))
	}
	if r.Name != "" {
		p.printf("\nto see the whole cut: ddgen cuts --at %s %s\n", r.Name, run)
	}
	return p.String()
}

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func (p *page) answer(question string, a predicate.Answer, yes, no string) {
	reason := [...]string{predicate.Yes: yes, predicate.No: no, predicate.Unknown: display.Clean(a.Why)}[a.Verdict]
	if a.Verdict != predicate.Unknown && a.Visited > 0 {
		reason += " (searched " + display.Count(a.Visited, "cut") + ")"
	}
	if strings.HasPrefix(question, "definitely") && p.Possibly.Verdict == a.Verdict && a.Verdict != predicate.Yes && !a.RanOut {
		p.printf("%s %s\n", question, a.Verdict)
	} else {
		p.printf("%s %s, %s\n", question, a.Verdict, reason)
	}
}

func rows[T any](p *page, indent string, items []T, row func(T)) {
	for i, item := range items {
		if i == maxRows && !p.all && len(items) > maxRows+1 {
			p.printf("%sand %s more; --all lists them\n", indent, display.Number(len(items)-i))
			return
		}
		row(item)
	}
}

func (p *page) witness() {
	e := p.Evidence
	p.printf("\nwitness, after %s\n", display.Count(p.Witness.Events(), "event"))
	rows(p, "  ", e.Goroutines, p.goroutine)
	rows(p, "  ", e.Chains, func(chain []predicate.Step) {
		for i, s := range chain {
			p.printf("  %s %s: %s\n", [...]string{"first", "then "}[min(i, 1)], p.names.Goroutine(s.Goroutine), p.step(s))
		}
	})
	if len(e.Transit) > 0 {
		p.printf("  in transit\n")
	}
	rows(p, "    ", e.Transit, func(s predicate.Step) { p.printf("    from %s: %s\n", p.names.Goroutine(s.Goroutine), p.step(s)) })
	if e.Apart > 0 {
		p.printf("  the recording itself was never in this state: %s had gone on %v before %s got there\n",
			p.names.Goroutine(e.Left), rounded(e.Apart), p.names.Goroutine(e.Came))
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
	p.printf("  %s ", p.names.Goroutine(s.Goroutine))
	switch {
	case s.Ended:
		p.printf("has ended\n")
	case s.Had == 0 && !s.Midway():
		p.printf("has not started%s\n", p.place("; it will at ", s.Site))
	case s.Next.Kind == trace.End:
		p.printf("is about to end\n")
	case s.Next.Kind == trace.Return:
		p.printf("is about to return from %s at %s\n", display.Clean(s.Next.Site.Name), p.names.Position(s.Next.Site))
	case s.Next.Site == nil:
		p.printf("is past its last recorded event\n")
	case s.Next.Site.File == "":
		p.printf("is before its %s\n", s.Next.Kind)
	default:
		p.printf("%s\n", p.place("is before ", s.Next.Site))
	}
	rows(p, "      ", s.Calls, func(call predicate.Step) {
		p.printf("      within %s since %s%s\n", display.Clean(call.Site.Name), p.names.ID(s.Process, call.ID()), p.place(" at ", call.Site))
	})
	if calls := len(s.Calls); s.Latest.Exists() && !s.Ended && (calls == 0 || s.Calls[calls-1].Seq != s.Latest.Seq) {
		p.printf("      after %s\n", p.step(s.Latest))
	}
	for i := 0; s.Vars != nil && i < len(s.Vars.Keys); i++ {
		p.variable(s.Vars.Keys[i], s.Vars.Items[i])
	}
}

// variable prints the fields of a value that the predicate names, which a clipped whole might hide, or else the whole.
func (p *page) variable(path string, v *captured.Value) {
	whole := true
	for i := 0; !p.all && v.Kind == captured.Record && i < len(v.Keys); i++ {
		if _, named := slices.BinarySearch(p.Evidence.Fields, v.Keys[i]); named {
			whole = false
			p.variable(path+"."+v.Keys[i], v.Items[i])
		}
	}
	if whole {
		p.printf("      %s = %s\n", display.Clean(path), p.values.Value(v))
	}
}

func (p *page) place(lead string, site *trace.Site) string {
	if site.File == "" {
		return ""
	}
	return lead + p.names.Position(site) + "  " + display.Clip(site.Source, maxSource)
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
		text += " = " + p.values.Value(s.Value)
	}
	return text + " (" + p.names.ID(s.Goroutine.Process, s.ID()) + ")" + p.place(" at ", s.Site)
}

func nameOf(s predicate.Step) string {
	if s.Object.Exists() && s.Object.Class() != trace.ClassTests {
		return s.Object.Name()
	} else if s.Kind == trace.Start || s.Kind == trace.End {
		return ""
	}
	return s.Site.Name
}
