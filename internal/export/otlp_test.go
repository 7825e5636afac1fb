package export

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/ddgen/ddgen/internal/filter"
	"github.com/ddgen/ddgen/internal/history"
)

// parse reads a request as the OpenTelemetry Collector does.
func parse(t *testing.T, body []byte) (spans []ptrace.Span) {
	traces, err := (&ptrace.JSONUnmarshaler{DisallowUnknownFields: true}).UnmarshalTraces(body)
	if err != nil {
		t.Errorf("%v in %s", err, body)
		return nil
	}
	for _, resource := range traces.ResourceSpans().All() {
		for _, span := range resource.ScopeSpans().At(0).Spans().All() {
			spans = append(spans, span)
		}
	}
	return spans
}

func TestOTLP(t *testing.T) {
	for _, s := range []*Scene{
		scene(t, marked(t), filter.Filter{}), scene(t, random(t, 1, 800), filter.Filter{}),
		scene(t, random(t, 2, 100), filter.Filter{Kinds: []string{"recv"}}),
	} {
		byID, senders, names := map[pcommon.SpanID]ptrace.Span{}, map[string]string{}, map[string]bool{}
		event := func(span ptrace.Span) string {
			if id, ok := span.Attributes().Get("ddgen.event"); ok {
				return id.Str()
			}
			return ""
		}
		for i, span := range parse(t, written(t, s.OTLP)) {
			_, repeated := byID[span.SpanID()]
			_, hasParent := byID[span.ParentSpanID()]
			if repeated || hasParent != (i > 0) || span.TraceID().String() != s.TraceID() || span.StartTimestamp() > span.EndTimestamp() {
				t.Fatalf("the span %s of %q is malformed", span.SpanID(), span.Name())
			}
			byID[span.SpanID()], senders[event(span)], names[span.Name()] = span, "", true
			for _, link := range span.Links().All() {
				cause, known := byID[link.SpanID()]
				if !known || cause.EndTimestamp() >= span.EndTimestamp() {
					t.Fatalf("%s links to a span that is missing or later", event(span))
				}
				if relation, _ := link.Attributes().Get("ddgen.relation"); relation.Str() == "message" {
					senders[event(span)] = event(cause)
				}
			}
		}
		for e := range s.selection.Events(s.run.Walk(history.Options{})) {
			want := ""
			if e.From.Exists() && s.selection.KeepsAll() {
				want = e.From.ID()
			}
			if got, ok := senders[e.ID()]; !ok || got != want || e.IsDelivery() && !names["recv "+e.Object.Name()] {
				t.Fatalf("%s links to %q, want %q", e.ID(), got, want)
			}
		}
	}
}

func TestCollectorGetsEverySpan(t *testing.T) {
	s := scene(t, random(t, 1, 800), filter.Filter{})
	var requests, spans atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Key") != "a=b" {
			t.Errorf("got %s %s with %v", r.Method, r.URL, r.Header)
		}
		if body, _ := io.ReadAll(r.Body); requests.Add(1) == 2 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			spans.Add(int64(len(parse(t, body))))
		}
	}))
	defer server.Close()
	collector, _ := NewCollector(server.URL, []string{"Key=a=b"})
	taken, err := collector.Send(t.Context(), s)
	if want := len(parse(t, written(t, s.OTLP))); err != nil || taken != want || spans.Load() != int64(want) || requests.Load() < 3 {
		t.Errorf("sent %d spans in %d requests, and %d arrived, want %d: %v", taken, requests.Load(), spans.Load(), want, err)
	}
}

func TestCollectorRefuses(t *testing.T) {
	for _, test := range []struct {
		status       int
		answer, want string
	}{
		{200, `{"partialSuccess":{"rejectedSpans":"3","errorMessage":"too old"}}`, "rejected 3 spans: too old"},
		{200, `<html>Sign in`, "web page"},
		{400, `{"message":"bad \u001b[31m"}`, `400 Bad Request: bad \x1b[31m`},
		{307, ``, "307 Temporary Redirect"},
		{429, ``, "429 Too Many Requests"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/custom" {
				t.Errorf("a request went to %s", r.URL)
			}
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.answer)
		}))
		collector, _ := NewCollector(server.URL+"/custom?key=secret", nil)
		if _, err := collector.Send(t.Context(), scene(t, marked(t), filter.Filter{})); err == nil ||
			!strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, test.want)
		}
		server.Close()
	}
	for _, endpoint := range []string{"", "localhost:4318", "ftp://localhost", "http://", "http://a b"} {
		if _, err := NewCollector(endpoint, nil); err == nil {
			t.Errorf("%q was taken for an endpoint", endpoint)
		}
	}
}
