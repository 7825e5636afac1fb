package filter_test

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func TestFilter(t *testing.T) {
	dir := t.TempDir()
	historytest.Sample(t, dir, "a")
	historytest.Sample(t, dir, "b")
	run := historytest.Open(t, dir)
	words := strings.Fields
	for _, test := range []struct {
		filter filter.Filter
		want   string // the ids, or the error
	}{
		{filter.Filter{Limit: 2}, "a/main@0 a/by-Serve.1@0"},
		{filter.Filter{Kinds: words("close lock")}, "a/main@3 a/main@11 b/main@3 b/main@11"},
		{filter.Filter{Processes: words("b"), Goroutines: words("worker"), Kinds: words("recv")}, "b/main.1@1 b/main.2@1 b/main.3@1"},
		{filter.Filter{Goroutines: words("main.4")}, "a/main.4@0 b/main.4@0"},
		{filter.Filter{Goroutines: words("b/main.4")}, "b/main.4@0"},
		{filter.Filter{Objects: words("mu a/main.2:1")}, "a/main@3 a/main.2@2 b/main@3"},
		{filter.Filter{Objects: words("main.go:11")}, "a/main@2 b/main@2"},
		{filter.Filter{Positions: words("app/main.go:16")}, "a/main@11 b/main@11"},
		{filter.Filter{Positions: words("main.go"), Kinds: words("go"), Limit: 1}, "a/main@4"},
		{filter.Filter{Processes: words("a"), Foreign: true}, "a/by-Serve.1@0 a/by-Serve.1@1 a/by-Serve.1@2"},
		{filter.Filter{Kinds: words("sleep")}, ""},

		{filter.Filter{Goroutines: words("main wroker")}, `unknown goroutine "wroker"; did you mean worker?`},
		{filter.Filter{Objects: words("job")}, `unknown object "job"; did you mean jobs, s.jobs?`},
		{filter.Filter{Kinds: words("receive")}, `unknown kind "receive"; did you mean recv?`},
		{filter.Filter{Processes: words("client")}, `unknown process "client"; there are only a, b`},
		{filter.Filter{Positions: words("ain.go:16")}, `unknown position "ain.go:16"; did you mean main.go:16, main.go:10, main.go:11, main.go:12, main.go:13?`},
		{filter.Filter{Limit: -1}, "the limit must not be negative"},
	} {
		var got []string
		if selection, err := test.filter.Select(run); err != nil {
			got = append(got, err.Error())
		} else {
			for e, err := range selection.Events(run.Walk(history.Options{})) {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, e.ID())
			}
		}
		if got := strings.Join(got, " "); got != test.want {
			t.Errorf("%+v:\ngot  %s\nwant %s", test.filter, got, test.want)
		}
	}
}

// Reports skip a filter that keeps all, and exports draw edges from the causes that are Kept.
func TestEveryConditionHidesEventsOnItsOwn(t *testing.T) {
	dir := t.TempDir()
	historytest.Sample(t, dir, "a")
	run := historytest.Open(t, dir)
	for _, f := range []filter.Filter{{Kinds: []string{"recv"}}, {Foreign: true}, {Logged: true}} {
		selection, err := f.Select(run)
		if err != nil {
			t.Fatal(err)
		}
		if selection.KeepsAll() {
			t.Errorf("%+v claims to keep all", f)
		}
		walk := run.Walk(history.Options{})
		selection.Restricted(walk)
		for e := range walk.Events() {
			if selection.Kept(e.Ref) != selection.Keeps(e) {
				t.Errorf("%+v: Kept and Keeps differ about %s", f, e.ID())
			}
		}
	}
}
