package rerun

import (
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// NoRaceReports is the setting for a replay that leaves out synchronisation, or reads memory with none.
const NoRaceReports = "GORACE=report_bugs=0"

// An Unverified is the error of a replay that found a goroutine not to be in the recorded state.
type Unverified struct {
	Loop   trace.Site // the zero Site if none is to blame
	report string
}

func (u *Unverified) Error() string { return u.report }

func (a *Attempt) unverified(v job.Result) error {
	u := &Unverified{report: display.Clean(v.Why)}
	for _, p := range v.Places {
		who := a.name(a.cast()[p.Goroutine])
		if p.Site != "" {
			u.Loop = a.siteOf(p)
			who += ", in its loop at " + a.names.Position(&u.Loop)
		}
		u.report = "the check of " + who + " failed: " + u.report
	}
	return u
}
