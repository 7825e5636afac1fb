package display_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestBriefTellsFilesApart(t *testing.T) {
	want := map[string]string{"/far/pool/pool.go": "pool.go:7", "/far/pool/log.go": "pool/log.go:7", "/far/raft/log.go": "raft/log.go:7"}
	p := historytest.Start(t, t.TempDir(), "app")
	for file := range want {
		p.Main.At(p.Site(7, file, "")).Do(trace.Now, nil)
	}
	run := historytest.Open(t, p.Path)
	for _, site := range run.Processes[0].Sites() {
		site.File = site.Name
	}
	names := display.NewNames(run)
	for _, site := range run.Processes[0].Sites() {
		if got := names.Brief(site); got != want[site.File] {
			t.Errorf("%s: got %q, want %q", site.File, got, want[site.File])
		}
	}
}
