package match

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/flow"
	"github.com/ddgen/ddgen/internal/analysis/suggest"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// serving returns a run with a server's goroutine for each connection, which is a list of handlers.
// put takes a lock, del sends on audit, and ping only calls a library.
func serving(t *testing.T, connections ...string) *history.Run {
	p := historytest.Start(t, t.TempDir(), "app")
	own := func(function string, line int, name string) uint32 {
		return p.SiteOf(site.Site{Package: "app", Function: function, File: "main.go", Line: line, Name: name})
	}
	serve := p.Call(1, "main", "http.Serve")
	start, between := p.Background(serve, "net/http", "conn.serve"), p.Background(serve, "net/http", "c.mu")
	put, del, ping := own("put", 10, "mu"), own("del", 20, "audit"), p.Library(p.Call(30, "ping", "fmt.Fprint"), "net/http", "c.mu")
	audit, mu := p.Main.At(own("main", 2, "audit")).Make(8), p.Main.At(put).Touch(trace.ClassMutex)
	var sent []historytest.Event
	for _, handlers := range connections {
		conn := p.Main.At(start).Go()
		state := conn.At(between).Touch(trace.ClassMutex)
		for handler := range strings.FieldsSeq(handlers) {
			switch handler {
			case "put":
				conn.At(put).Lock(mu)
			case "del":
				sent = append(sent, conn.At(del).Do(trace.Send, audit))
			case "ping":
				conn.At(ping).Lock(state)
			}
			conn.At(between).Lock(state)
		}
		conn.At(start).Do(trace.End, nil)
	}
	for _, send := range sent {
		p.Main.At(own("main", 3, "audit")).Do(trace.Recv, audit, send)
	}
	return historytest.Open(t, p.Path)
}

func TestModelsOfHandlersThatShareAGoroutine(t *testing.T) {
	for _, c := range []struct {
		handlers, body string
		want           bool
	}{
		{"put del", "put: lock mu; send audit", true},
		{"put del", "del: lock mu; send audit", true},
		{"put del", "put, del: lock mu; send audit", true},
		{"put del", "http.conn.serve: lock mu; send audit", true},
		{"put del", "watch send\nput: lock mu", false},
		{"ping del", "del: send audit", true},
	} {
		if _, report := mustMatch(t, serving(t, c.handlers), "model M {\n"+c.body+"\n}"); report.Matched != c.want {
			t.Errorf("%s against %s:\n%s", c.body, c.handlers, textOfReport(t, report))
		}
	}
}

func TestSuggestedModelAllowsOtherConnections(t *testing.T) {
	var sampler suggest.Sampler
	if err := sampler.Add(serving(t, "ping put del del")); err != nil {
		t.Fatal(err)
	}
	text := sampler.Model()
	for _, connections := range [][]string{{"ping put del del"}, {"del put del"}, {"ping", "put", "del", "del"}} {
		if _, report := mustMatch(t, serving(t, connections...), text); !report.Matched {
			t.Errorf("%q:\n%s\n%s", connections, text, textOfReport(t, report))
		}
	}
	if _, report := mustMatch(t, serving(t, "del del"), text); report.Matched {
		t.Errorf("a run with no put matches:\n%s", text)
	}
}

func TestFiltersAndFlowGoByTheHandler(t *testing.T) {
	run := serving(t, "put del put", "del")
	for name, want := range map[string][]string{
		"put":             {"put lock", "put unlock", "put lock", "put unlock"},
		"del":             {"del send", "del start", "del send", "del exit"},
		"http.conn.serve": {"http.conn.serve start", "put lock", "put unlock", "del send", "put lock", "put unlock", "http.conn.serve exit"},
	} {
		selection, err := filter.Filter{Goroutines: []string{name}}.Select(run)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for e, err := range selection.Events(run.Walk(history.Options{})) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, e.Function()+" "+e.Action())
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
	f, err := flow.Of(run, nil)
	if err != nil {
		t.Fatal(err)
	}
	var sends []string
	for _, edge := range f.Edges {
		if edge.Kind == flow.Sends {
			sends = append(sends, fmt.Sprint(edge.From.Title(), " sends ", edge.Messages))
		}
	}
	if want := []string{"del ×2 sends 2"}; !slices.Equal(sends, want) {
		t.Errorf("the flow has %q, want %q", sends, want)
	}
}
