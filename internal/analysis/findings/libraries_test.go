package findings_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A service is a made-up program that calls a library, lib.Do, on line 20.
type service struct {
	*process
	own, called, background uint32 // sites: the user's, the library's under the call, and the library's on its own goroutines
}

func startService(t *testing.T, dir, library string) service {
	p := historytest.Start(t, dir, "app")
	call := p.Call(20, "main", "lib.Do")
	return service{p, p.Site(10, "c", "c <- 1"), p.Library(call, library, "inner"), p.Background(call, library, "inner")}
}

// worker starts a goroutine of the library's. It goes on unless the test makes it wait.
func (s service) worker() *goroutine {
	g := s.Main.At(s.called).Announce().At(s.background)
	g.Do(trace.Start, nil)
	g.Do(trace.Now, nil)
	return g
}

// leak leaves a goroutine waiting at a site, on a channel that was made there.
func (s service) leak(at uint32) *historytest.Object {
	c := s.Main.At(at).Make(0)
	wait(s.Main.At(s.own).Go().At(at), trace.Send, c)
	return c
}

// share has main and then g take a lock at a site.
func (s service) share(at uint32, g *goroutine) {
	mu := s.Main.At(at).Touch(trace.ClassMutex)
	for _, user := range []*goroutine{s.Main, g} {
		user.At(at).Do(trace.Lock, mu)
		user.Do(trace.Unlock, mu)
	}
}

func TestWhatLibrariesCanRelease(t *testing.T) {
	for _, test := range []struct {
		name   string
		script func(s service)
		leaks  bool
	}{
		{"a library's goroutine goes on beside the user's leak", func(s service) {
			s.leak(s.own)
			s.worker()
		}, true},
		{"it has used the user's channel", func(s service) {
			s.worker().Do(trace.Len, s.leak(s.own))
		}, false},
		{"it has run the user's code", func(s service) {
			g := s.worker()
			s.leak(s.own)
			g.At(s.own).Do(trace.Now, nil)
			g.At(s.background).Do(trace.Now, nil)
		}, false},
		{"it goes on beside a wait for a Cond", func(s service) {
			g := s.Main.At(s.own).Go()
			cond := g.Touch(trace.ClassCond)
			g.Do(trace.CondWait, cond)
			wait(g, trace.CondWake, cond)
			s.worker()
		}, true},
		{"it goes on beside a wait in the library", func(s service) {
			s.leak(s.called)
			s.worker()
		}, false},
		{"nobody goes on beside a wait in the library", func(s service) { s.leak(s.called) }, true},
		{"a goroutine shares a library's lock with the user's leak", func(s service) {
			g := s.Main.At(s.own).Go()
			s.leak(s.own)
			s.share(s.called, g)
		}, true},
		{"it shares a lock of the user's", func(s service) {
			g := s.Main.At(s.own).Go()
			s.leak(s.own)
			s.share(s.own, g)
		}, false},
		{"it shares the library's lock with a wait in the library", func(s service) {
			g := s.Main.At(s.own).Go()
			s.leak(s.called)
			s.share(s.called, g)
		}, false},
		{"it shares only the lock of package log with that", func(s service) {
			g := s.Main.At(s.own).Go()
			s.leak(s.called)
			s.share(s.Library(s.Call(30, "main", "log.Print"), "log", "l.outMu"), g)
		}, true},
		{"a library's goroutine waits for work", func(s service) {
			wait(s.worker(), trace.Recv, s.Main.At(s.called).Make(0))
		}, false},
		{"it waits to send on its own channel", func(s service) {
			wait(s.worker(), trace.Send, s.Main.At(s.called).Make(0))
		}, false},
		{"it waits to send on the user's", func(s service) {
			wait(s.worker(), trace.Send, s.Main.At(s.own).Make(0))
		}, true},
		{"a server was never shut down", func(s service) {
			serve := s.Library(s.Call(30, "main", "lib.Server.Serve"), "example.com/lib", "l.conns")
			wait(s.Main.At(s.own).Go().At(serve), trace.Recv, s.Main.At(s.called).Make(0))
		}, false},
	} {
		for _, library := range []string{"example.com/lib", "net/rpc"} {
			t.Run(test.name+" in "+library, func(t *testing.T) {
				dir := t.TempDir()
				s := startService(t, dir, library)
				test.script(s)
				s.Main.At(s.own).Do(trace.Quit, nil)
				if report := analyse(t, dir); report.Has(findings.Leak) != test.leaks || len(report.Findings) > 1 {
					t.Errorf("got %+v", report.Findings)
				}
			})
		}
	}
}

func TestALockThatACallbackLeftLocked(t *testing.T) {
	idles := func(s service, g *goroutine) { wait(g.At(s.background), trace.Recv, g.Make(0)) }
	another := func(s service, mu *historytest.Object) { wait(s.Main.At(s.own).Go(), trace.Lock, mu) }
	for _, test := range []struct {
		name, fact string
		script     func(s service, holder *goroutine, mu *historytest.Object)
	}{
		{"its goroutine idles", "and has returned", func(s service, holder *goroutine, mu *historytest.Object) {
			idles(s, holder)
			another(s, mu)
		}},
		{"the callback still runs", "", func(s service, _ *goroutine, mu *historytest.Object) { another(s, mu) }},
		{"its goroutine idles, and a timer is set", "", func(s service, holder *goroutine, mu *historytest.Object) {
			idles(s, holder)
			another(s, mu)
			afterFunc(s.process, s.Main)
		}},
		{"the next callback wants it", "in an earlier call on this goroutine", func(s service, holder *goroutine, mu *historytest.Object) {
			holder.At(s.background).Do(trace.Now, nil)
			wait(holder.At(s.own), trace.Lock, mu)
		}},
		{"the next callback wants it, and a timer is set", "", func(s service, holder *goroutine, mu *historytest.Object) {
			holder.At(s.background).Do(trace.Now, nil)
			wait(holder.At(s.own), trace.Lock, mu)
			afterFunc(s.process, s.Main)
		}},
		{"the same callback wants it", "held by itself", func(_ service, holder *goroutine, mu *historytest.Object) { wait(holder, trace.Lock, mu) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			s := startService(t, dir, "example.com/lib")
			holder := s.worker().At(s.own)
			mu := holder.Touch(trace.ClassMutex)
			holder.Do(trace.Lock, mu)
			test.script(s, holder, mu)
			s.Main.At(s.own).Do(trace.Quit, nil)
			var facts string
			for _, finding := range analyse(t, dir).Findings {
				facts += strings.Join(finding.Parties[0].Facts, "\n")
			}
			if !strings.Contains(facts, test.fact) || test.fact == "" && facts != "" {
				t.Errorf("got %q, want %q", facts, test.fact)
			}
		})
	}
}

func TestAWaitInHTTP2IsForTheResponse(t *testing.T) {
	dir := t.TempDir()
	s := startService(t, dir, "net/http")
	s.Library(s.Call(30, "main", "http.Get"), "net/http", "") // the next site is under that call too
	s.leak(s.SiteOf(site.Site{Package: "net/http", Function: "http2ClientConn.roundTrip", File: "h2_bundle.go", Line: 1, Library: true}))
	s.Main.At(s.own).Do(trace.Quit, nil)
	found := analyse(t, dir).Findings
	if len(found) != 1 || !strings.HasPrefix(found[0].Parties[0].Facts[0], "in http.Get, waits for the response") {
		t.Errorf("got %+v", found)
	}
}

func TestTwoCallsOfOneLibraryLineAreTwoFindings(t *testing.T) {
	dir := t.TempDir()
	s := startService(t, dir, "example.com/lib")
	for _, line := range []int{31, 32} {
		call := s.SiteOf(site.Site{Package: "app", Function: "main", Ordinal: line - 30, File: "main.go", Line: line, Name: "lib.Do"})
		s.leak(s.Library(call, "example.com/lib", "inner"))
	}
	s.Main.At(s.own).Do(trace.Quit, nil)
	found := analyse(t, dir).Findings
	if len(found) != 2 {
		t.Fatalf("got %+v", found)
	}
	party := found[0].Parties[0]
	if !strings.HasSuffix(found[0].Positions[0], "main.go:31") || !strings.HasSuffix(party.Library, "lib.go:100") || party.Source != "lib.Do(…)" ||
		party.Facts[0] != "in lib.Do, waits to send on inner (example.com/lib/lib.go:100)" {
		t.Errorf("got %+v", found[0])
	}
}

func TestALibrarysLineIsBlamedAfterTheUsers(t *testing.T) {
	dir := t.TempDir()
	s := startService(t, dir, "example.com/lib")
	inner := s.Library(0, "example.com/lib", "mu")
	worker, user := s.worker().At(inner), s.Main.At(s.own).Go().At(s.called)
	left, right := worker.Touch(trace.ClassMutex), user.Touch(trace.ClassMutex)
	worker.Do(trace.Lock, left)
	user.Do(trace.Lock, right)
	wait(worker, trace.Lock, right)
	wait(user, trace.Lock, left)
	s.Main.At(s.own).Do(trace.Quit, nil)
	found := analyse(t, dir).Findings
	if len(found) != 1 || !slices.Equal(found[0].Positions, []string{"app/main.go:20", "example.com/lib/lib.go:100"}) {
		t.Errorf("got %+v", found)
	}
}

func TestNearMissesAmidLibraries(t *testing.T) {
	bothOrders := func(s service, outer, inner uint32) {
		locks := []*historytest.Object{s.Main.At(outer).Touch(trace.ClassMutex), s.Main.At(inner).Touch(trace.ClassMutex)}
		sites := []uint32{outer, inner}
		for first := range 2 {
			s.Main.At(sites[first]).Do(trace.Lock, locks[first])
			s.Main.At(sites[1-first]).Do(trace.Lock, locks[1-first])
			s.Main.Do(trace.Unlock, locks[1-first])
			s.Main.At(sites[first]).Do(trace.Unlock, locks[first])
		}
	}
	closeAfterLock := func(s service) {
		c, closer := s.Main.At(s.own).Make(1), s.Main.Go()
		s.Main.Do(trace.Send, c)
		s.share(s.called, closer)
		closer.At(s.own).Do(trace.Close, c)
	}
	for _, test := range []struct {
		name, library string
		script        func(s service)
		warned        bool
	}{
		{"two locks of a library", "example.com/lib", func(s service) { bothOrders(s, s.called, s.called) }, false},
		{"the user's lock and a library's", "example.com/lib", func(s service) { bothOrders(s, s.own, s.called) }, true},
		{"a library's lock orders a send and a close", "example.com/lib", closeAfterLock, false},
		{"only a log orders them", "log", closeAfterLock, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			s := startService(t, dir, test.library)
			test.script(s)
			s.Main.At(s.own).Do(trace.Quit, nil)
			warnings := analyse(t, dir).Warnings
			if len(warnings) > 0 != test.warned {
				t.Fatalf("got %+v", warnings)
			}
			if test.library == "log" && !strings.Contains(warnings[0].Parties[1].Facts[0], "only package log") {
				t.Errorf("the log's part is not told: %+v", warnings)
			}
		})
	}
}

func TestTheLastStepsAreTheUsers(t *testing.T) {
	dir := t.TempDir()
	s := startService(t, dir, "example.com/lib")
	s.Main.At(s.Site(11, "", "default:")).Do(trace.Default, nil)
	s.Main.At(s.called).Do(trace.Default, nil)
	s.Main.At(s.own).Log(trace.Record{Kind: trace.Quit, Value: 3}, nil)
	found := analyse(t, dir).Findings
	if len(found) != 1 || !slices.Equal(found[0].Positions, []string{"app/main.go:10", "app/main.go:11"}) {
		t.Errorf("got %+v", found)
	}
}
