package match

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/suggest"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// withDependencies returns a run in which main has errgroup run two functions that send results, the second only if both do.
// Then it has a dependency send on its channel and another take its lock, and two goroutines log in turn.
func withDependencies(t *testing.T, both bool) *history.Run {
	const errgroup = "golang.org/x/sync/errgroup"
	p := historytest.Start(t, t.TempDir(), "app")
	main := p.Main
	own := func(function string, line int, name string) uint32 {
		return p.SiteOf(site.Site{Package: "app", Function: function, File: "main.go", Line: line, Name: name})
	}
	results := main.At(own("main", 1, "results")).Make(8)
	starts, logs := p.Call(2, "main", "errgroup.Group.Go"), p.Library(p.Call(3, "gather", "log.Print"), "log", "l.outMu")
	adding, going, done := p.Library(starts, errgroup, "g.wg"), p.Library(starts, errgroup, "Group.Go.func1"), p.Background(starts, errgroup, "g.wg")
	group, logLock := main.At(adding).Touch(trace.ClassWaitGroup), main.At(logs).Touch(trace.ClassMutex)
	sending := own("gather", 4, "results")
	for i := range 2 {
		main.At(adding).Log(trace.Record{Kind: trace.Add, Value: 1}, group)
		child := main.At(going).Go()
		if i == 0 || both {
			child.At(sending).Do(trace.Send, results)
		}
		child.At(logs).Lock(logLock)
		child.At(done).Log(trace.Record{Kind: trace.Done, Value: -1}, group)
		child.At(going).Do(trace.End, nil)
	}
	main.At(p.Library(p.Call(5, "main", "errgroup.Group.Wait"), errgroup, "g.wg")).Do(trace.Wait, group)
	main.At(own("main", 6, "results")).Do(trace.Send, results)
	main.At(p.Library(p.Call(7, "main", "feed.Fill"), "other.org/feed", "out")).Do(trace.Send, results)
	mu := main.At(own("main", 8, "mu")).Touch(trace.ClassMutex)
	main.Lock(mu)
	main.At(p.Library(p.Call(9, "main", "guard.With"), "other.org/guard", "l")).Lock(mu)
	lent := main.At(p.Library(p.Call(9, "main", "guard.With"), "other.org/guard", "first")).Touch(trace.ClassMutex)
	main.Lock(lent)
	main.At(own("main", 14, "lent")).Lock(lent)

	left, right := main.At(own("main", 10, "left")).Go(), main.At(own("main", 11, "right")).Go()
	left.At(own("left", 12, "a")).Do(trace.Mark, nil)
	left.At(logs).Do(trace.Lock, logLock)
	right.At(logs).Do(trace.Lock, logLock, left.Do(trace.Unlock, logLock))
	right.Do(trace.Unlock, logLock)
	right.At(own("right", 13, "b")).Do(trace.Mark, nil)
	return historytest.Open(t, p.Path)
}

func TestWhatAModelSeesOfLibraries(t *testing.T) {
	service, dependent := historytest.Open(t, historytest.Service(t, t.TempDir(), 2).Path), withDependencies(t, true)
	for _, c := range []struct {
		name    string
		run     *history.Run
		body    string
		queries string
		want    bool
	}{
		{"watch passes over libraries", service, "watch send, recv, go, net-read\nmain: store sent{2}\neach others: nothing", "", true},
		{"a name of the user's is not a library's too", service, "handle: (lock mu; unlock mu){4}", "", true},
		{"a library's goroutines are not among the others", service, "main: store sent{2}\n1 others: lock+", "", true},
		{"a library's messages hold no step back", service, "handle: lock mu{4}\nthen\nmain: store sent{2}", "", true},
		{"a name with its package", service, "watch recv\nmain: send http.writech{2}", "", true},
		{"the same, when it is wrong", service, "main: send http.writech{3}", "", false},
		{"a library's lock that has a user's name", service, "handle: lock http.s.mu{2}", "", true},
		{"a library's goroutine with its package", service, "http.writeLoop: recv http.writech{2}", "", true},
		{"a name that only a library has opens it", service, "watch recv\nmain: send writech{2}", "", false},
		{"and its goroutines go by its names", service, "watch recv\nmain: (send writech; recv resc){2}\nconn.serve: ...\nwriteLoop: recv{2}", "", true},
		{"connections that only libraries use", service, "handle: (net-read; net-write){2}", "", true},
		{"a request orders", service, "main as Ask: store sent\nthen\nhandle as Serve: lock mu{4}\nmain: store sent", "assert M: precedes(Ask, Serve)", true},

		{"errgroup by its own names", dependent, "main: go Group.Go.func1{2}; wait g.wg; send results\nall Group.Go.func1: send results; done g.wg", "", true},
		{"errgroup by plain names", dependent, "main: go{2}; wait wg; go left; go right", "", true},
		{"errgroup by the user's function", dependent, "watch done; 2 gather: send results", "", true},
		{"a requirement opens nothing", dependent, "watch wait\nmain: mark?\nrequire main: add g.wg", "", true},
		{"errgroup ignored", dependent, "ignore libraries\nmain: go{2}", "", true},
		{"errgroup's wait is a source", dependent, "main: send results\nthen\nall gather: send results", "", false},
		{"ids that count errgroup's goroutines", dependent, "main.4: mark b", "", true},
		{"a dependency's send beside the user's", dependent, "main: send results", "", true},
		{"a dependency's send by its own name", dependent, "main: send results; send out", "", true},
		{"a dependency that takes the user's lock", dependent, "main: lock mu{2}", "", true},
		{"a lock that the dependency is the first to take", dependent, "main: lock lent\nrequire main: lock first", "", true},
		{"log orders nothing", dependent, "left as A: mark a\nthen\nright as B: mark b", "assert M: concurrent(A, B)", true},
		{"unless the model sees it", dependent, "left as A: mark a; unlock outMu\nthen\nright as B: unlock outMu; mark b", "assert M: concurrent(A, B)", false},
	} {
		if _, report := mustMatch(t, c.run, "model M {\n"+c.body+"\n}\n"+c.queries); report.Matched != c.want {
			t.Errorf("%s:\n%s", c.name, textOfReport(t, report))
		}
	}
}

func TestSuggestedModelsSpeakOfTheUsersCode(t *testing.T) {
	modelOf := func(run *history.Run) string {
		var sampler suggest.Sampler
		if err := sampler.Add(run); err != nil {
			t.Fatal(err)
		}
		text := sampler.Model()
		if _, report := mustMatch(t, run, text); !report.Matched {
			t.Errorf("%s\n%s", text, textOfReport(t, report))
		}
		for _, word := range []string{"http", "writech", "Group", "g.wg", "out\n", "outMu"} {
			if strings.Contains(text, word) {
				t.Errorf("the model says %q:\n%s", word, text)
			}
		}
		return text
	}
	modelOf(historytest.Open(t, historytest.Service(t, t.TempDir(), 2).Path))
	text := modelOf(withDependencies(t, true))
	if _, report := mustMatch(t, withDependencies(t, true), text); !report.Matched || !strings.Contains(text, "gather: ") {
		t.Errorf("the model lacks errgroup's goroutines:\n%s", text)
	}
	if _, report := mustMatch(t, withDependencies(t, false), "model M {\nignore libraries\nall gather: send results\n}"); report.Matched {
		t.Error("a goroutine that left its work undone goes unnoticed")
	}
}

func TestSitesAmongConstants(t *testing.T) {
	v := &vocabulary{users: map[string]bool{}, libraries: map[string]bool{}}
	v.addConstants([]byte("a|b" + site.Site{Package: "app", Function: "Pool.run", File: "main.go", Line: 7, Name: "p.jobs[i]", Source: "a || b"}.Encode() +
		site.Site{Package: "net/http", Function: "serve", File: "server.go", Line: 9, Name: "done", Operation: "Load", Library: true}.Encode()))
	for word, users := range map[string]bool{"run": true, "jobs": true, "main.go:7": true, "serve": false, "done": false} {
		if hasWord(v.users, word) != users || hasWord(v.libraries, word) == users {
			t.Errorf("%s is not among the right words: %v", word, v)
		}
	}
}
