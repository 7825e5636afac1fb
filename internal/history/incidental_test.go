package history_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestIncidentalNotesEndNoWait(t *testing.T) {
	for _, wait := range []trace.Kind{trace.Block, trace.AwaitRead, trace.AwaitWrite, trace.AwaitExit} {
		p := historytest.Start(t, t.TempDir(), "app")
		p.Main.Note(trace.Record{Kind: wait})
		for _, kind := range []trace.Kind{trace.Stored, trace.Exchange, trace.Getenv} {
			p.Main.Note(trace.Record{Kind: kind})
		}
		if historytest.Open(t, p.Path).Goroutines[0].Block == nil {
			t.Errorf("the wait of a %s note has ended", wait)
		}
	}
}

func TestSitesOfIncidentalNotesAreNotListed(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	printing, both := p.Site(3, "", ""), p.Site(4, "", "")
	p.Main.At(printing).Note(trace.Record{Kind: trace.Exchange})
	p.Main.At(both).Note(trace.Record{Kind: trace.Exchange})
	p.Main.Do(trace.Now, nil)
	process := historytest.Open(t, p.Path).Processes[0]
	if sites := process.Sites(); len(sites) != 1 || sites[0].Line != 4 || process.SiteNumbered(printing).Line != 3 {
		t.Errorf("the sites are %v", sites)
	}
}
