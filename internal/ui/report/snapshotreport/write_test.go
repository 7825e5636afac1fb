package snapshotreport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestWriteChoosesSnapshots(t *testing.T) {
	dir := t.TempDir()
	for _, program := range []string{"east", "west"} {
		main := historytest.Start(t, dir, program).Main
		for number := range int64(2) {
			main.Note(trace.Record{Kind: trace.Snapshot, Value: number + 1, Payload: []byte(`{"algorithm":"li","trigger":"messages","goroutines":[{"number":1,"cut":1}]}`)})
		}
	}
	run := historytest.Open(t, dir)
	east := run.Processes[0].ID
	for _, c := range []struct {
		process, names string
		want           string // the numbers that are printed, or a part of the error
	}{
		{"", "", "1212"},
		{east, "", "12"},
		{east, Last, "2"},
		{east, "3", "there is no snapshot 3; the first is 1 and the last 2"},
		{east, "last 1", "name the earlier one first"},
		{"", "1", "name one with --process"},
		{"north", "", `no process "north" has snapshots`},
	} {
		request := Request{Process: c.process, JSON: true, NoReplay: true, Note: t.Logf}
		if c.names != "" {
			request.Names = strings.Fields(c.names)
		}
		var out bytes.Buffer
		err := Write(&out, run, request)
		got := ""
		for line := range bytes.Lines(out.Bytes()) {
			var s struct{ Number int }
			err = cmp.Or(err, json.Unmarshal(line, &s))
			got += strconv.Itoa(s.Number)
		}
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
