package rerun

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

const noEvidence = "  no evidence points to a cause"

func attemptAt(t *testing.T, write func(p *historytest.Process)) *Attempt {
	dir := t.TempDir()
	write(historytest.Start(t, dir, "app"))
	run := historytest.Open(t, dir)
	return &Attempt{process: run.Processes[0], names: display.NewNames(run)}
}

func TestAFlagIsNamedOnlyIfItLeftOutWhatStalls(t *testing.T) {
	a := attemptAt(t, func(p *historytest.Process) {
		p.Main.At(p.Library(p.Call(3, "main", "seen.Do"), "example.com/seen", "mu")).Do(trace.Lock, p.Main.Touch(trace.ClassMutex))
	})
	for _, test := range []struct{ narrowed, stuckIn, want string }{
		{"", "example.com/pool.Get", noEvidence},
		{"", "net.(*conn).Read", noEvidence},
		{"--deps=none", "example.com/pool.Get", "example.com/pool is not instrumented: record without --deps=none"},
		{"--deps=none", "database/sql.(*DB).Query", "database/sql is not instrumented: record without --deps=none"},
		{"--deps=none", "time.Sleep", noEvidence},
		{"--deps=example.com/pool/...", "example.com/pool.Get", noEvidence},
		{"--deps=./seen", "example.com/seen.Do", noEvidence},
		{"--deps=std --skip=example.com/...", "example.com/pool.Get", "record without --skip=example.com/..."},
		{"--skip=example.com/other", "example.com/pool.Get", noEvidence},
		{"--skip=pool.go", "example.com/seen.Do", "record without --skip=pool.go"},
		{"--net=false", "net.(*conn).Read", "connections are not recorded: record without --net=false"},
		{"--net=false", "example.com/pool.Get", noEvidence},
		{trace.Twins, "example.com/pool.Get", "record with ddgen run, test or build"},
		{trace.Twins, "time.Sleep", noEvidence},
	} {
		a.header.Narrowed = test.narrowed
		stack := "goroutine 1 [select]:\n" + test.stuckIn + "()\n\t/pool/pool.go:3\nmain.main()\n\t/app/main.go:2"
		report := a.stalled(job.Result{Places: []job.Place{{Goroutine: 1, Seq: 1, State: replay.Running, Stack: stack}}}).Error()
		if !strings.HasSuffix(report, test.want) || strings.Count(report, "\n    - ") > 1 {
			t.Errorf("%+v:\n%s", test, report)
		}
	}
}

func TestOnlyADependencyIsOfferedForSkipping(t *testing.T) {
	a := attemptAt(t, func(*historytest.Process) {})
	for want, site := range map[string]trace.Site{
		"record with --skip example.com/cache": {Package: "example.com/cache", Library: true},
		noEvidence:                             {Package: "example.com/app"},
		"points to a cause":                    {Package: "net/http", Library: true},
	} {
		if report := a.failure(evidence{sites: []trace.Site{site}}, "").Error(); !strings.HasSuffix(report, want) {
			t.Errorf("%s: %s", site.Package, report)
		}
	}
}

func TestAVariableIsNamedOnlyIfItWasReadBefore(t *testing.T) {
	a := attemptAt(t, func(p *historytest.Process) {
		read := func(names ...string) {
			for _, name := range names {
				p.Main.At(p.Site(4, "", "")).Note(trace.Record{Kind: trace.Getenv, Payload: []byte(name)})
			}
		}
		read("TEST_NEW", "TEST_GONE", "TEST_SAME", "SHLVL", "DDGEN_OUT")
		p.Main.Do(trace.Now, nil)
		p.Main.Do(trace.Now, nil)
		read("TEST_LATER")
	})
	a.process.Trace.Header.Environment = map[string]string{"TEST_GONE": wire.HashSetting("1"), "TEST_SAME": wire.HashSetting("1")}
	a.options.Env = strings.Fields("TEST_NEW=1 TEST_SAME=1 TEST_UNREAD=1 TEST_LATER=1 SHLVL=9 DDGEN_OUT=x")
	_, causes, _ := strings.Cut(a.diverged(job.Result{Places: []job.Place{{Goroutine: 1, Seq: 1}}}).Error(), "likely causes:")
	if want := `
    - a changed environment variable: TEST_GONE (no longer set), read at app/main.go:4
    - a changed environment variable: TEST_NEW (was not set), read at app/main.go:4`; causes != want {
		t.Errorf("got %s\nwant %s", causes, want)
	}
}

func TestADivergenceInALibraryIsShownAtTheCall(t *testing.T) {
	a := attemptAt(t, func(p *historytest.Process) {
		p.Main.At(p.Library(p.Call(3, "main", "http.Get"), "net/http", "mu")).Do(trace.Lock, p.Main.Touch(trace.ClassMutex))
	})
	report := a.diverged(job.Result{Places: []job.Place{{
		Goroutine: 1, Seq: 1, Kind: trace.Get,
		Site: site.Site{Package: "log", File: "log.go", Line: 170, Source: "bufferPool.Get()", Library: true}.Encode(),
		Call: site.Site{Package: "app", File: "main.go", Line: 8, Name: "log.Println"}.Encode(), CallFile: "main.go",
	}}}).Error()
	for _, want := range []string{
		"  recorded: lock in http.Get, called at app/main.go:3\n              at net/http/",
		"  now:      get in log.Println, called at main.go:8\n              at log/log.go:170:  bufferPool.Get()\n" + noEvidence,
	} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}
