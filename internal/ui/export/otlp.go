package export

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"strconv"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	batchSize = 512 // spans; the default of OpenTelemetry's own exporters
	maxLinks  = 128 // of a span; likewise
	// So many links take the room of a span. Counting them keeps a batch within what a collector accepts.
	linksInASpan = 8
)

// An otlp turns a subset into the spans of one trace: one for the run, one for
// each goroutine under that of its parent, and one for each event under its goroutine's.
type otlp struct {
	*subset
	timeline *eventgraph.Timeline
	traceID  string
	begun    []bool // by Goroutine.Index: its span has been made
	batch    []resourceSpans
	places   map[*history.Process]int // in batch
	size     int
}

// OTLP writes the subset as one ExportTraceServiceRequest, in the JSON encoding.
func (s *subset) OTLP(w io.Writer) error {
	out, opening := bufio.NewWriterSize(w, 64<<10), `{"resourceSpans":[`
	for batch, err := range s.batches() {
		if err != nil {
			return err
		}
		for _, resource := range batch {
			encoded, err := display.JSON(resource)
			if err == nil {
				_, err = out.Write(append([]byte(opening), encoded...))
			}
			opening = ","
			if err != nil {
				return err
			}
		}
	}
	fmt.Fprintln(out, "]}") // the run's own span has opened the list
	return out.Flush()
}

// TraceID returns the id of the run's OTLP trace, which is the same at each export.
func (s *subset) TraceID() string {
	hash := sha256.New()
	for _, p := range s.run.Processes {
		fmt.Fprintln(hash, p.ID, p.Trace.Header.PID, p.Trace.Header.Started.UnixNano())
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// batches yields the spans, each after its parent and after those that it links to.
func (s *subset) batches() iter.Seq2[[]resourceSpans, error] {
	return func(yield func([]resourceSpans, error) bool) {
		timeline, err := eventgraph.LoadTimeline(s.run)
		if err != nil {
			yield(nil, err)
			return
		}
		o := otlp{subset: s, timeline: timeline, traceID: s.TraceID(), begun: make([]bool, len(s.run.Goroutines)), places: map[*history.Process]int{}}
		o.add(s.run.Processes[0], span{SpanID: runSpan, Name: "run " + s.run.Processes[0].ID, Kind: kindInternal}, 0, timeline.End())
		for e, err := range s.events() {
			if err != nil {
				yield(nil, err)
				return
			}
			o.event(e)
			if o.size >= batchSize {
				if !yield(o.batch, nil) {
					return
				}
				o.batch, o.size = nil, 0
				clear(o.places)
			}
		}
		if o.size > 0 {
			yield(o.batch, nil)
		}
	}
}

// A span's id says what it stands for in its first byte.
const runSpan = "0100000000000000"

func goroutineSpan(g *history.Goroutine) string { return fmt.Sprintf("02%014x", g.Index) }
func eventSpan(n eventgraph.Node) string        { return fmt.Sprintf("03%014x", uint32(n)) }

func (o *otlp) add(p *history.Process, s span, start, end time.Duration) {
	place, known := o.places[p]
	if !known {
		place, o.places[p] = len(o.batch), len(o.batch)
		var about attributes
		about.text("service.name", p.Program())
		about.text("service.instance.id", p.ID)
		about.number("process.pid", int64(p.Trace.Header.PID))
		o.batch = append(o.batch, resourceSpans{resource{about}, [1]scopeSpans{{Scope: scope{"ddgen"}}}})
	}
	began := max(o.timeline.Began.UnixNano(), 0)
	s.TraceID, s.Start, s.End = o.traceID, uint64(began)+uint64(start), uint64(began)+uint64(end)
	spans := &o.batch[place].ScopeSpans[0].Spans
	*spans = append(*spans, s)
	o.size += 1 + len(s.Links)/linksInASpan
}

// goroutine adds g's span. Its parent is the span of the goroutine that started it, past any of a library's own that have none.
func (o *otlp) goroutine(g *history.Goroutine) {
	s := span{SpanID: goroutineSpan(g), ParentSpanID: runSpan, Name: o.names.Function(g), Kind: kindInternal}
	parent := g.Parent
	for parent != nil && parent.IsLibrary() && !o.begun[parent.Index] {
		parent = parent.Parent
	}
	if parent != nil && o.begun[parent.Index] {
		s.ParentSpanID = goroutineSpan(parent)
	}
	o.begun[g.Index] = true
	s.Attributes.text("ddgen.goroutine", g.ID())
	s.Attributes.site(g.Site)
	nodes := o.timeline.Events(g.Index)
	end := o.timeline.Time(nodes[len(nodes)-1])
	if waiting := o.waiting(g); waiting != "" {
		s.Attributes.text("ddgen.waiting", waiting)
		end = o.timeline.End()
	}
	if g.Failed {
		s.Status = &status{statusError, "the test failed"}
	}
	o.add(g.Process, s, o.timeline.Time(nodes[0]), end)
}

// event adds e's span, which lasts as long as e waited, or as the call that it stands for.
func (o *otlp) event(e *history.Event) {
	g, n := e.Goroutine, o.timeline.Node(e.Goroutine, e.Seq)
	if n == eventgraph.None {
		return // it was written after the times were read
	}
	if !o.begun[g.Index] {
		o.goroutine(g)
	}
	s := span{SpanID: eventSpan(n), ParentSpanID: goroutineSpan(g), Name: o.action(e), Kind: kindInternal}
	switch {
	case o.isCall(e):
	case e.Has(trace.Panicked):
		s.Status = &status{statusError, "it panicked"}
	case e.IsMessage() || e.Kind == trace.NetWrite:
		s.Kind = kindProducer
	case e.IsDelivery() || e.Kind == trace.NetRead:
		s.Kind = kindConsumer
	}
	s.Attributes = o.describe(e, n)
	for cause, relation := range o.causes(e) {
		from := o.timeline.Node(cause.Goroutine, cause.Seq)
		if from == eventgraph.None || len(s.Links) == maxLinks {
			s.DroppedLinks++
			continue
		}
		edge := link{TraceID: o.traceID, SpanID: eventSpan(from)}
		edge.Attributes.text("ddgen.relation", string(relation))
		s.Links = append(s.Links, edge)
	}
	start, end := o.timeline.Time(n), o.timeline.Time(n)
	if o.isCall(e) {
		start = o.timeline.Time(cmp.Or(o.timeline.Node(g, e.Call.First), n))
	} else if previous := o.timeline.Previous(n); previous != eventgraph.None {
		start = max(end-e.Waited, o.timeline.Time(previous))
	}
	o.add(g.Process, s, start, end)
}

func (o *otlp) describe(e *history.Event, n eventgraph.Node) (a attributes) {
	a.text("ddgen.event", e.ID())
	a.text("ddgen.kind", o.kindOf(e))
	a.number("ddgen.lamport", int64(e.Lamport))
	a.site(e.Site)
	a.text("ddgen.source", o.lines.Of(e.Goroutine.Process, e.Site))
	a.text("ddgen.value", o.value(e))
	a.text("ddgen.library_pos", o.innerOf(e))
	if e.Object.Exists() && !o.isCall(e) {
		a.text("ddgen.object", e.Object.ID())
	}
	for _, word := range o.flagsOf(e) {
		a.flag("ddgen." + word)
	}
	if !o.timeline.IsRecorded(n) {
		a.flag("ddgen.time_estimated")
	}
	return a
}

func (a *attributes) site(site *trace.Site) {
	if site.File != "" {
		a.text("code.file.path", site.File)
		a.number("code.line.number", int64(site.Line))
	}
}

func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, attribute{key, anyValue{String: value}})
	}
}

func (a *attributes) number(key string, value int64) {
	*a = append(*a, attribute{key, anyValue{Int: strconv.FormatInt(value, 10)}})
}

func (a *attributes) flag(key string) { *a = append(*a, attribute{key, anyValue{Bool: true}}) }
