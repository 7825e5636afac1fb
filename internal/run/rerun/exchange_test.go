package rerun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestDivergenceInAnExchange(t *testing.T) {
	var printing uint32
	a := attemptAt(t, func(p *historytest.Process) {
		printing = p.Site(12, "", "")
		p.Main.At(printing).Note(trace.Record{Kind: trace.Exchange})
		p.Main.At(p.Site(13, "c", "close(c)")).Do(trace.Close, nil)
	})
	const (
		race  = "  likely causes:\n    - a data race, which changes data and no event: record with -race to find it"
		wrote = `write(1, 3 bytes) of "41\n"`
	)
	here := site.Site{Package: "app", File: "main.go", Line: 9}.Encode()
	for _, test := range []struct{ recorded, now, want string }{
		{wrote, `write(1, 2 bytes) of "7\n"`, "  recorded: " + wrote + ` at app/main.go:12` + "\n" + `  now:      write(1, 2 bytes) of "7\n" at app/main.go:9` + "\n" + race},
		{wrote, wrote, "  the data differs after what is shown\n" + race},
		{wrote, "", "  now:      send at app/main.go:9\n" + noEvidence},
		{"", "getpid()\x1b", "  recorded: close at app/main.go:13:  close(c)\n  now:      getpid()"},
	} {
		place := job.Place{Goroutine: 1, Seq: 1, Kind: trace.Send, Site: here, Recorded: test.recorded, Now: test.now, RecordedSite: printing}
		if report := a.diverged(job.Result{Places: []job.Place{place}}).Error(); !strings.Contains(report, test.want) || strings.Contains(report, "\x1b") {
			t.Errorf("the report lacks %q:\n%s", test.want, report)
		}
	}
}

func TestUnrecordedRequestHasItsSourceLine(t *testing.T) {
	a, file := attemptAt(t, func(*historytest.Process) {}), filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte("package main\nvar _, _ = os.Open(name)\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	a.process.Trace.Header.Started = time.Now().Add(time.Hour)
	place := job.Place{Goroutine: 1, Site: site.Site{Package: "app", File: "main.go", Line: 2}.Encode(), CallFile: file}
	report := a.unrecorded(job.Result{Why: `openat(-100, "db", 0, 0)`, Places: []job.Place{place}}).Error()
	for _, want := range []string{"since main needs input", `request:  openat(-100, "db", 0, 0) at `, "main.go:2:  var _, _ = os.Open(name)\n", "--live"} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}
