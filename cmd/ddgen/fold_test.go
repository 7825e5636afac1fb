package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// ask runs a command on the run in dir, and returns what it prints with the folder called RUN.
func ask(t *testing.T, dir, line string) string {
	t.Helper()
	var out bytes.Buffer
	root := newRootCommand()
	root.SetArgs(append(strings.Fields(line), dir))
	root.SetOut(&out)
	if err := root.Execute(); err != nil {
		out.WriteString("error: " + err.Error() + "\n")
	}
	return strings.ReplaceAll(out.String(), dir, "RUN")
}

func TestReportsFoldLibraries(t *testing.T) {
	dir := t.TempDir()
	historytest.Service(t, dir, 2)
	var all strings.Builder
	for _, line := range []string{
		"show",
		"show --unfold",
		"events",
		"events --object s.mu --kind lock",
		"events --object store.mu --limit 1",
		"events --object http.s.mu --limit 1",
		"events --object l.outMu",
		"events --goroutine http.writeLoop --kind recv",
		"events --pos log.go --kind lock",
		"events --kind net-read --limit 1",
		"events --unfold --pos main.go:31 --limit 2",
		"flow",
		"groups --molecules",
		"groups --open main@11",
		"groups --open main.2L@1",
		"why main@13",
		"why main.2L@3",
		"order main@9 handle@6",
		"cuts --at handle@6",
	} {
		all.WriteString("$ ddgen " + line + "\n" + ask(t, dir, line) + "\n")
	}
	historytest.Golden(t, "folded.txt", all.String())
}

func TestJSONHasEveryEvent(t *testing.T) {
	dir := t.TempDir()
	historytest.Service(t, dir, 3)
	var summary struct{ Events, Folded int }
	if err := json.Unmarshal([]byte(ask(t, dir, "show --json")), &summary); err != nil {
		t.Fatal(err)
	}
	events := ask(t, dir, "events --json")
	if all, folded := strings.Count(events, "\n"), strings.Count(events, `"folded":true`); all != summary.Events || folded != summary.Folded || folded == 0 {
		t.Errorf("events lists %d, of which %d are folded; show counts %+v", all, folded, summary)
	}
	grouped := 0
	for line := range strings.Lines(ask(t, dir, "groups --json")) {
		var group struct{ Events []string }
		if err := json.Unmarshal([]byte(line), &group); err != nil {
			t.Fatal(err)
		}
		grouped += len(group.Events)
	}
	if grouped != summary.Events {
		t.Errorf("the groups hold %d of %d events", grouped, summary.Events)
	}
}
