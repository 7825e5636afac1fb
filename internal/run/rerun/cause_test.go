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
	return &Attempt{run: run, process: run.Processes[0], names: display.NewNames(run)}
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
	a.options.Env = strings.Fields("TEST_NEW=1 TEST_SAME=1 TEST_UNREAD=1 TEST_LATER=1 SHLVL=9 DDGEN_OUT=x")
	causes := func() string {
		_, causes, _ := strings.Cut(a.diverged(job.Result{Places: []job.Place{{Goroutine: 1, Seq: 1}}}).Error(), "likely causes:")
		return causes
	}
	const want = `
    - a changed environment variable: TEST_GONE (no longer set), read at app/main.go:4
    - a changed environment variable: TEST_NEW (was not set), read at app/main.go:4`
	file := a.process.Trace
	for name, value := range map[string]string{"TEST_NEW": "", "TEST_GONE": "=1", "TEST_SAME": "=1", "TEST_LATER": "", "SHLVL": "=1", "DDGEN_OUT": ""} {
		file.Facts = append(file.Facts, trace.Fact{Key: trace.VariableFact + name, Value: value})
	}
	if got := causes(); got != "" {
		t.Errorf("a hermetic replay blames %s", got)
	}
	a.options.Live = true
	if got := causes(); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	file.Version, file.Facts = 3, nil
	file.Header.Environment = map[string]string{"TEST_GONE": wire.HashSetting("1"), "TEST_SAME": wire.HashSetting("1")}
	if got := causes(); got != want {
		t.Errorf("in format version 3, got %s\nwant %s", got, want)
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

func TestFilesAndChildrenAreBlamedOnlyInALiveReplay(t *testing.T) {
	a := attemptAt(t, func(*historytest.Process) {})
	for _, stuckIn := range []string{"os.(*File).Read", "os.(*Process).Wait"} {
		for _, live := range []bool{false, true} {
			a.options.Live = live
			stack := "goroutine 1 [syscall]:\n" + stuckIn + "()\n\t/os/file.go:3\nmain.main()\n\t/app/main.go:2"
			report := a.stalled(job.Result{Places: []job.Place{{Goroutine: 1, Seq: 1, State: replay.Running, Stack: stack}}}).Error()
			if strings.HasSuffix(report, noEvidence) == live {
				t.Errorf("live is %t:\n%s", live, report)
			}
		}
	}
}
