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

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/ui/export/collector"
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
	for _, s := range []*subset{
		subsetOf(t, marked(t), filter.Filter{}), subsetOf(t, random(t, 1, 800), filter.Filter{}),
		subsetOf(t, random(t, 2, 100), filter.Filter{Kinds: []string{"recv"}}),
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

// A collector that rejects a part of one batch still gets the others.
func TestCollectorGetsEverySpan(t *testing.T) {
	s := subsetOf(t, random(t, 1, 800), filter.Filter{})
	var requests, spans atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		spans.Add(int64(len(parse(t, body))))
		if requests.Add(1) == 1 {
			fmt.Fprint(w, `{"partialSuccess":{"rejectedSpans":"3","errorMessage":"too old"}}`)
		}
	}))
	defer server.Close()
	to, err := collector.New(collector.Settings{Endpoint: server.URL, Getenv: func(string) string { return "" }})
	if err != nil {
		t.Fatal(err)
	}
	taken, err := s.Send(t.Context(), to)
	if want := int64(len(parse(t, written(t, s.OTLP)))); taken != want-3 || spans.Load() != want || requests.Load() < 2 {
		t.Errorf("%d spans were taken in %d requests, and %d arrived, want %d", taken, requests.Load(), spans.Load(), want)
	}
	if err == nil || !strings.Contains(err.Error(), "rejected 3 spans: too old") {
		t.Errorf("got %v", err)
	}
}
