package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/ui/export"
	"github.com/ddgen/ddgen/logging/trace"
)

// canary matches the data of canaryRun, as any format may spell it.
var canary = regexp.MustCompile(`CANARY\w*|31,?337,?31,?337`)

const canaryCrash = `panic: bad token CANARY_panic [recovered]
	panic: CANARY_again

goroutine 1 [running labels:{"user": "CANARY_label"}]:
main.main(0x3133731337)
	main.go:9 +0x1d
`

const canaryModel = `model Login {
	Attempt {
		main: mark login where (token != ""); net-write
	}
	main: send jobs; send jobs
}
let Attempt.token = first(login.token)
assert Attempt: token == "other"
`

// canaryRun returns the folder of a run that has the program's data in every place where a run can.
func canaryRun(t *testing.T) string {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app", "arg=-password=CANARY_argument", "env=1 CANARY_variable", "godebug=CANARY_setting", "dir=/CANARY_folder")
	main := p.Main
	main.At(p.Site(2, "login", "//ddgen:mark login token")).Log(trace.Record{Kind: trace.Mark, Payload: []byte(`{"token":"CANARY_mark"}`)}, nil)
	conn := main.At(p.Site(3, "", "conn.Write(request)")).Dial(endpoint.Endpoint{Network: "unix", Local: "@", Remote: "/CANARY_address"})
	main.Transmit(conn, "CANARY_written")
	main.Take(conn, "CANARY_read")
	main.Log(trace.Record{Kind: trace.NetError, Payload: []byte("CANARY_error\x00")}, conn)
	jobs := main.At(p.Site(4, "jobs", "jobs <- job")).Make(1)
	main.Do(trace.Send, jobs)
	main.Note(trace.Record{Kind: trace.Snapshot, Value: 1, Payload: []byte(`{"algorithm":"li","trigger":"call","number":1,"later":"CANARY_field",
		"goroutines":[{"number":1,"cut":10,"site":3,"vars":{"token":"CANARY_snapshot"}}],
		"transit":[{"goroutine":1,"seq":8,"object":2,"value":{"Token":"CANARY_transit"}}]}`)})
	main.Log(trace.Record{Kind: trace.Len}, jobs)
	main.Note(trace.Record{Kind: trace.Variables, Payload: []byte(`{"token":"CANARY_variables"}`)})
	other := historytest.Start(t, dir, "other").Main
	for _, kind := range []trace.Kind{trace.Load, trace.Store, trace.Random, trace.Input, trace.Now, trace.NetLookup, trace.Key, trace.Edit, 120, 240} {
		record := trace.Record{Kind: kind, Value: 3133731337, Payload: []byte("CANARY_" + kind.String())}
		if kind.IsEvent() {
			other.Log(record, nil)
		} else {
			other.Note(record)
		}
	}
	if err := os.WriteFile(strings.TrimSuffix(p.Path, wire.TraceSuffix)+wire.CrashSuffix, []byte(canaryCrash), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := cuts.Save(historytest.Open(t, dir), cuts.Saved{Name: "found", About: `main.token == "CANARY_predicate"`}); err != nil {
		t.Fatal(err)
	}
	return dir
}

// exported returns all that the command prints, and what is packed in that.
func exported(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	command := newExportCommand()
	command.SetArgs(args)
	command.SetOut(&out)
	command.SetErr(&out)
	if err := command.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("export %v: %v", args, err)
	}
	for _, packed := range regexp.MustCompile(`>(H4sI[^<]+)`).FindAllStringSubmatch(out.String(), -1) {
		reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed[1])))
		if err == nil {
			_, err = io.Copy(&out, reader)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func TestExportsHoldNoData(t *testing.T) {
	run, model := canaryRun(t), filepath.Join(t.TempDir(), "login.model")
	if err := os.WriteFile(model, []byte(canaryModel), 0o600); err != nil {
		t.Fatal(err)
	}
	variants := [][]string{{"--format", "html", "--model", model}}
	for _, format := range export.Formats {
		variants = append(variants, []string{"--format", format})
	}
	for _, graph := range graphNames() {
		variants = append(variants, []string{"--format", "dot", "--graph", graph}, []string{"--format", "mermaid", "--graph", graph})
	}
	var withValues strings.Builder
	for _, args := range variants {
		text := exported(t, append(args, run)...)
		if found := canary.FindAllString(text, -1); found != nil {
			t.Errorf("%v holds %v", args, found)
		}
		if isPage := args[1] == "html" || args[1] == "svg"; isPage && !strings.Contains(text, "ddgen export --values") {
			t.Errorf("%v does not say how to get the values", args)
		}
		withValues.WriteString(exported(t, append(args, "--values", run)...))
	}
	for _, place := range strings.Fields("argument mark address written read error snapshot transit panic predicate") {
		if !strings.Contains(withValues.String(), "CANARY_"+place) {
			t.Errorf("no export with --values has the %s", place)
		}
	}
}

func TestExportSendsOnlyWhenAsked(t *testing.T) {
	var mutex sync.Mutex
	var requests strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		requests.WriteString(r.URL.Path + " " + r.Header.Get("Key") + " ")
		_, _ = io.Copy(&requests, r.Body) // the test misses what is lost
	}))
	defer server.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL+"/base")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "key=SECRET")
	run := canaryRun(t)
	send := func(flags ...string) (printed, sent string) {
		printed = exported(t, append(flags, "--format", "otlp", run)...)
		mutex.Lock()
		defer mutex.Unlock()
		defer requests.Reset()
		return printed, requests.String()
	}
	if printed, sent := send(); sent != "" || !strings.Contains(printed, "resourceSpans") {
		t.Errorf("a plain export sent %q and printed %q", sent, printed)
	}
	if printed, sent := send("--send"); !strings.HasPrefix(sent, "/base/v1/traces SECRET {") || canary.MatchString(sent) || strings.Contains(printed, "SECRET") {
		t.Errorf("--send sent %q and printed %q", sent, printed)
	}
	if _, sent := send("--send", "--values"); !strings.Contains(sent, "CANARY_mark") {
		t.Errorf("--send --values sent %q", sent)
	}
}
