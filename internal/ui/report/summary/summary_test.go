package summary_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/ui/report/summary"
	"github.com/ddgen/ddgen/logging/trace"
)

// show returns both forms of the summary of dir, in which the folder is called RUN.
func show(t *testing.T, dir string, all bool) (text, indented string) {
	t.Helper()
	run := historytest.Open(t, dir)
	run.Path = "RUN"
	page, err := summary.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	var plain, line, lines bytes.Buffer
	if err := errors.Join(page.WriteText(&plain, all, findings.Style{}), page.WriteJSON(&line), json.Indent(&lines, line.Bytes(), "", "  ")); err != nil {
		t.Fatal(err)
	}
	return plain.String(), lines.String()
}

func TestSample(t *testing.T) {
	dir := t.TempDir()
	historytest.Sample(t, dir, "server")
	text, indented := show(t, dir, false)
	historytest.Golden(t, "sample.txt", text)
	historytest.Golden(t, "sample.json", indented)
}

func TestOutcomes(t *testing.T) {
	dir := t.TempDir()
	historytest.Start(t, dir, "alive")
	historytest.Start(t, dir, "alone").Main.Log(trace.Record{Kind: trace.Quit, Value: 3}, nil)
	historytest.Start(t, dir, "a-pass")
	historytest.Start(t, dir, "killed")
	crash := func(program, text string) error {
		return os.WriteFile(strings.TrimSuffix(historytest.Start(t, dir, program).Path, ".trace")+".crash", []byte(text), 0o600)
	}
	if err := errors.Join(
		crash("panics", "panic: first\a\n\tpanic: second\n\ngoroutine 1 [running]:\n"),
		crash("stuck", "\ngoroutine 1 [select]:\nmain.main()\n"),
		crash("throws", "\ngoroutine 7 [running]:\nmain.write()\n\ngoroutine 1 [select]:\n"),
		exits.Record(dir, 3, trace.Exit{}),
		exits.Record(dir, 4, trace.Exit{Status: -1, Signal: "killed"}),
		exits.Record(dir, 5, trace.Exit{Status: 2}),
	); err != nil {
		t.Fatal(err)
	}
	text, _ := show(t, dir, false)
	historytest.Golden(t, "outcomes.txt", text)
}

func TestLongTablesAreCut(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	for i := range 50 {
		c := p.Main.At(p.Site(i+1, "c"+strconv.Itoa(i), "")).Make(99)
		for range i {
			p.Main.Do(trace.Send, c)
		}
	}
	short, _ := show(t, dir, false)
	if !strings.Contains(short, "c49 ") || strings.Contains(short, "c0 ") || !strings.Contains(short, "and 44 more; --all") {
		t.Errorf("the page does not hold just the busiest channels:\n%s", short)
	}
	if long, _ := show(t, dir, true); !strings.Contains(long, "c0 ") || strings.Contains(long, "--all") {
		t.Errorf("the whole page lacks a channel:\n%s", long)
	}
}

func TestAnUnreadableTraceLeavesTheOthers(t *testing.T) {
	dir := t.TempDir()
	historytest.Sample(t, dir, "server")
	if err := os.WriteFile(filepath.Join(dir, "other.trace"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	text, indented := show(t, dir, false)
	if !strings.Contains(text, "part of the run is missing") || !strings.Contains(indented, "other.trace: the trace is empty") ||
		!strings.Contains(indented, `"messages": 4`) {
		t.Errorf("got\n%s%s", text, indented)
	}
}

func TestAnUnclosedProcessIsNamedWithItsReason(t *testing.T) {
	dir := t.TempDir()
	historytest.Start(t, dir, "closed")
	historytest.Start(t, dir, "twin", "narrowed="+trace.Twins)
	text, indented := show(t, dir, false)
	if !strings.Contains(text, "\na replay of twin needs --live: a plain go command built it") || strings.Count(indented, `"unclosed": "a plain go`) != 1 {
		t.Errorf("got %s\nand %s", text, indented)
	}
}
