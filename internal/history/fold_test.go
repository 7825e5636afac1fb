package history_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// shown describes the events of a run that have a line, apart from main's start.
func shown(t *testing.T, dir string) (lines []string) {
	t.Helper()
	run := historytest.Open(t, dir)
	for e, err := range run.Walk(history.Options{Vectors: true}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		if !e.IsShown() || e.Kind == trace.Start && e.Goroutine.Origin == history.Main {
			continue
		}
		line := e.Goroutine.Function() + " " + e.Action()
		if e.Call != nil {
			line = fmt.Sprintf("%s %s of %d", e.Goroutine.Function(), e.Site.Callee, e.Call.Events)
		} else if e.Object.Exists() {
			line += " " + e.Object.Name()
		}
		for _, via := range e.Via {
			if !via.HappensBefore(e.Ref) || !via.IsUsers() {
				t.Errorf("%s comes by way of %s, which is not the user's or not in its past", e.ID(), via.ID())
			}
			line += fmt.Sprintf(" via %s:%d", via.Goroutine.Function(), via.Site.Line)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestFold(t *testing.T) {
	type program = func(p *historytest.Process, main *historytest.Goroutine)
	tests := []struct {
		name string
		play program
		want []string
	}{
		{"a library's init", func(p *historytest.Process, main *historytest.Goroutine) {
			main.At(p.Library(0, "lib", "c")).Do(trace.Send, main.Make(1))
		}, nil},
		{"a free lock", func(p *historytest.Process, main *historytest.Goroutine) {
			main.At(p.Library(p.Call(1, "main", "log.Print"), "log", "mu")).Lock(main.Touch(trace.ClassMutex))
		}, nil},
		{"a long wait for a lock", func(p *historytest.Process, main *historytest.Goroutine) {
			mu := main.At(p.Library(p.Call(1, "main", "log.Print"), "log", "mu")).Touch(trace.ClassMutex)
			main.Note(trace.Record{Kind: trace.Block, Time: 1})
			main.Log(trace.Record{Kind: trace.Lock, Time: 5e6}, mu)
			main.Do(trace.Unlock, mu)
		}, []string{"main log.Print of 2"}},
		{"a library's kind of lock", func(p *historytest.Process, main *historytest.Goroutine) {
			mu := main.At(p.Library(p.Call(1, "main", "keyed.Mutex.Lock"), "keyed", "mu")).Touch(trace.ClassMutex)
			main.Do(trace.Lock, mu)
		}, []string{"main keyed.Mutex.Lock of 1"}},
		{"two calls", func(p *historytest.Process, main *historytest.Goroutine) {
			push, pop := p.Call(1, "main", "queue.Push"), p.Call(1, "main", "queue.Pop")
			c := main.At(p.Library(push, "queue", "c")).Make(1)
			sent := main.At(p.Library(push, "queue", "q.c")).Do(trace.Send, c)
			main.At(p.Library(pop, "queue", "q.c")).Do(trace.Recv, c, sent)
		}, []string{"main queue.Push of 2", "main queue.Pop of 1"}},
		{"a library's channel that the user reads", func(p *historytest.Process, main *historytest.Goroutine) {
			watch := p.Call(1, "main", "notify.Watch")
			c := main.At(p.Library(watch, "notify", "ev")).Make(1)
			watcher := main.At(p.Library(watch, "notify", "loop")).Go()
			sent := watcher.At(p.Background(watch, "notify", "w.ev")).Do(trace.Send, c)
			main.At(p.Site(2, "events", "<-events")).Do(trace.Recv, c, sent)
		}, []string{"main make events", "main notify.Watch of 1", "notify.loop send events via main:1", "main recv events"}},
		{"calls in a row", func(p *historytest.Process, main *historytest.Goroutine) {
			invoke := p.Call(1, "main", "rpc.Invoke")
			ask, answer := p.Library(invoke, "rpc", "mu"), p.Library(invoke, "rpc", "answers")
			server := main.At(p.Site(2, "serve", "go serve()")).Go()
			mu, answers := main.At(ask).Touch(trace.ClassMutex), server.At(p.Library(p.Call(5, "serve", "rpc.Reply"), "rpc", "answers")).Make(3)
			for range 3 {
				main.At(ask).Lock(mu)
				main.At(answer).Do(trace.Recv, answers, server.Do(trace.Send, answers))
			}
		}, []string{"main go", "serve start", "serve rpc.Reply of 4", "main rpc.Invoke of 9 via serve:5 via serve:5 via serve:5"}},
		{"a literal that a library runs", func(p *historytest.Process, main *historytest.Goroutine) {
			crawl := main.At(p.Site(1, "crawl", "go crawl()")).Go()
			child := crawl.At(p.Library(p.Call(5, "crawl", "errgroup.Go"), "errgroup", "Go.func1")).Go()
			child.At(p.Library(p.Call(6, "crawl", "log.Print"), "log", "mu")).Lock(child.Touch(trace.ClassMutex))
		}, []string{"main go", "crawl start", "crawl go", "crawl.func start"}},
		{"a literal that a library runs for a literal", func(p *historytest.Process, main *historytest.Goroutine) {
			crawl := main.At(p.Site(1, "crawl.func2", "go func() {")).Go()
			child := crawl.At(p.Library(p.Call(5, "crawl", "errgroup.Go"), "errgroup", "Go.func1")).Go()
			child.At(p.Library(p.Call(6, "crawl", "log.Print"), "log", "mu")).Lock(child.Touch(trace.ClassMutex))
		}, []string{"main go", "crawl.func2 start", "crawl.func2 go", "crawl.func start"}},
		{"a literal that a server runs", func(p *historytest.Process, main *historytest.Goroutine) {
			call := p.Call(5, "serve", "httptest.NewServer")
			listener := main.At(p.Site(1, "serve", "go serve()")).Go().At(p.Library(call, "httptest", "goServe.func1")).Go()
			conn := listener.At(p.Background(call, "http", "conn.serve")).Go()
			conn.At(p.Library(p.Call(6, "serve", "log.Print"), "log", "mu")).Lock(conn.Touch(trace.ClassMutex))
		}, []string{"main go", "serve start", "serve httptest.NewServer of 1", "serve.func start via serve:5"}},
		{"a test's literal that another function's server runs", func(p *historytest.Process, main *historytest.Goroutine) {
			p.NewGoroutine().Log(trace.Record{Kind: trace.Start, Payload: []byte("TestGet")}, main.Touch(trace.ClassTests))
			conn := main.At(p.Background(p.Call(5, "serve", "http.Serve"), "http", "conn.serve")).Go()
			conn.At(p.Library(p.Call(6, "TestGet", "log.Print"), "log", "mu")).Lock(conn.Touch(trace.ClassMutex))
		}, []string{"TestGet start tests", "TestGet.func start"}},
		{"a pipe", func(p *historytest.Process, main *historytest.Goroutine) {
			writer := main.At(p.Site(1, "feed", "go feed()")).Go()
			pipe := writer.At(p.Library(p.Call(5, "feed", "os.File.Write"), "os", "")).Declare(trace.ClassPipe, 0, 0)
			written := writer.Log(trace.Record{Kind: trace.PipeWrite, Value: 2}, pipe)
			main.At(p.Library(p.Call(2, "main", "io.ReadAll"), "os", "")).Log(trace.Record{Kind: trace.PipeRead, Value: 2}, pipe, written)
		}, []string{"main go", "feed start", "feed os.File.Write of 1", "main io.ReadAll of 1 via feed:5"}},
		{"a group of goroutines", func(p *historytest.Process, main *historytest.Goroutine) {
			start := p.Call(1, "main", "errgroup.Go")
			wg := main.At(p.Library(start, "errgroup", "g.wg")).Touch(trace.ClassWaitGroup)
			main.Log(trace.Record{Kind: trace.Add, Value: 1}, wg)
			child := main.At(p.Library(start, "errgroup", "Go.func1")).Go()
			child.At(p.Library(p.Call(7, "work", "log.Print"), "log", "mu")).Lock(child.Touch(trace.ClassMutex))
			child.At(p.Background(start, "errgroup", "g.wg")).Log(trace.Record{Kind: trace.Done, Value: -1}, wg)
			main.At(p.Library(p.Call(2, "main", "errgroup.Wait"), "errgroup", "g.wg")).Do(trace.Wait, wg)
		}, []string{"main go", "work start", "main errgroup.Wait of 1 via work:7"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			p := historytest.Start(t, dir, "app")
			test.play(p, p.Main)
			if got := shown(t, dir); !slices.Equal(got, test.want) {
				t.Errorf("shown:\n%q\nwant:\n%q", got, test.want)
			}
		})
	}
}

func TestRequestAndAnswer(t *testing.T) {
	dir := t.TempDir()
	historytest.Service(t, dir, 2)
	got := shown(t, dir)
	want := []string{
		"main store sent",
		"handle lock s.mu via main:20", "handle unlock s.mu", "handle lock s.mu", "handle unlock s.mu",
		"main http.Get of 3 via handle:31",
	}
	if last := got[len(got)-len(want):]; !slices.Equal(last, want) {
		t.Errorf("the second request shows as\n%q\nwant\n%q", last, want)
	}
}
