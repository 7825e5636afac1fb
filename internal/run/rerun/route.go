package rerun

import (
	"os"
	"path/filepath"

	"github.com/ddgen/ddgen/internal/base/verdict"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// NoRaceReports is the setting for a replay that leaves out synchronisation, or reads memory with none.
const NoRaceReports = "GORACE=report_bugs=0"

// An Unverified is the error of a replay that found a goroutine not to be in the recorded state.
type Unverified struct {
	Loop   trace.Site // the zero Site if none is to blame
	report string
}

func (u *Unverified) Error() string { return u.report }

func (a *attempt) unverified(v verdict.Verdict) error {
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

// routeSettings returns what makes the program follow the options' route.
func (a *attempt) routeSettings() ([]string, error) {
	if a.Route == nil {
		return nil, nil
	}
	path := filepath.Join(a.scratch.Path, "route")
	return []string{checkpoint.RouteVariable + "=" + path, NoRaceReports}, os.WriteFile(path, a.Route.Append(nil), 0o600)
}
