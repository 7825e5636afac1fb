package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// sliceWidth is the most time that an event is drawn to take. An arrow needs a slice to hold on to.
	sliceWidth = 10 * time.Microsecond
	// maxCounters bounds the channels that get a track for the depth of their buffer.
	maxCounters = 64
)

// A perfetto writes Chrome's Trace Event Format.
type perfetto struct {
	*subset
	timeline  *eventgraph.Timeline
	out       *bufio.Writer
	separator string
	pids      map[*history.Process]int
	named     []bool // by Goroutine.Index
	counters  map[history.Object]*counter
	flows     int
}

// Perfetto writes a trace with a thread for each goroutine, a slice for each event and each wait, and a flow for each edge.
func (s *subset) Perfetto(w io.Writer) error {
	timeline, err := eventgraph.LoadTimeline(s.run)
	if err != nil {
		return err
	}
	p := perfetto{
		subset: s, timeline: timeline, out: bufio.NewWriterSize(w, 64<<10),
		pids: map[*history.Process]int{}, named: make([]bool, len(s.run.Goroutines)), counters: map[history.Object]*counter{},
	}
	fmt.Fprint(p.out, `{"displayTimeUnit":"ns","traceEvents":[`)
	for e, err := range s.events() {
		if err == nil {
			err = p.event(e)
		}
		if err != nil {
			return err
		}
	}
	fmt.Fprint(p.out, "\n]}\n")
	return p.out.Flush()
}

func microseconds(d time.Duration) string {
	return fmt.Sprintf("%d.%03d", d/time.Microsecond, d%time.Microsecond)
}

// begin starts a record on g's thread, and leaves it open for more fields.
func (p *perfetto) begin(phase, category, name string, g *history.Goroutine, at time.Duration) {
	fmt.Fprintf(p.out, "%s\n"+`{"ph":"%s","cat":"%s","name":%s,"pid":%d,"tid":%d,"ts":%s`,
		p.separator, phase, category, display.JSONString(name), p.pids[g.Process], p.tid(g), microseconds(at))
	p.separator = ","
}

// tid is unlike any pid, since Perfetto takes the thread that has a process's number for its main one.
func (p *perfetto) tid(g *history.Goroutine) int { return len(p.run.Processes) + 1 + g.Index }

// introduce names g and its process. Real pids may repeat between machines, so they are only part of the name.
func (p *perfetto) introduce(g *history.Goroutine) {
	if p.pids[g.Process] == 0 {
		p.pids[g.Process] = len(p.pids) + 1
		p.begin("M", "__metadata", "process_name", g, 0)
		fmt.Fprintf(p.out, `,"args":{"name":%s}}`, display.JSONString(fmt.Sprintf("%s (pid %d)", g.Process.ID, g.Process.Trace.Header.PID)))
	}
	p.named[g.Index] = true
	p.begin("M", "__metadata", "thread_name", g, 0)
	fmt.Fprintf(p.out, `,"args":{"name":%s}}`, display.JSONString(p.names.Goroutine(g)))
	p.begin("M", "__metadata", "thread_sort_index", g, 0)
	fmt.Fprintf(p.out, `,"args":{"sort_index":%d}}`, g.Index)
}

// width returns how long n is drawn: at most half the time to its goroutine's next event, so that slices never touch.
func (p *perfetto) width(n eventgraph.Node) time.Duration {
	if next := p.timeline.Next(n); next != eventgraph.None {
		return min((p.timeline.Time(next)-p.timeline.Time(n))/2, sliceWidth)
	}
	return time.Microsecond
}

func (p *perfetto) event(e *history.Event) error {
	g, n := e.Goroutine, p.timeline.Node(e.Goroutine, e.Seq)
	if n == eventgraph.None {
		return nil // it was written after the times were read
	}
	if !p.named[g.Index] {
		p.introduce(g)
	}
	at, action := p.timeline.Time(n), p.action(e)
	begin := at
	if p.isCall(e) {
		begin = p.timeline.Time(cmp.Or(p.timeline.Node(g, e.Call.First), n))
	} else if previous := p.timeline.Previous(n); e.Waited > 0 && previous != eventgraph.None {
		p.wait("waits: "+action, g, max(at-e.Waited, p.timeline.Time(previous)+p.width(previous)), at)
	}
	p.begin("X", p.kindOf(e), action, g, begin)
	fmt.Fprintf(p.out, `,"dur":%s,"args":{"id":"%s","lamport":%d`, microseconds(at-begin+p.width(n)), e.ID(), e.Lamport)
	p.arguments(e, n)
	_, err := p.out.WriteString("}}")
	for cause, relation := range p.causes(e) {
		if from := p.timeline.Node(cause.Goroutine, cause.Seq); relation != handshake && from != eventgraph.None {
			p.flows++
			p.begin("s", string(relation), string(relation), cause.Goroutine, p.timeline.Time(p.tail(e, from, relation)))
			fmt.Fprintf(p.out, `,"id":%d}`, p.flows)
			p.begin("f", string(relation), string(relation), g, at)
			fmt.Fprintf(p.out, `,"id":%d,"bp":"e"}`, p.flows)
		}
	}
	if waiting := p.waitingAtEnd(e); waiting != "" {
		p.wait(waiting, g, at+p.width(n), max(p.timeline.End(), at+2*p.width(n)))
	}
	if !p.isCall(e) {
		p.count(e, at)
	}
	return err
}

// tail returns the event at which an arrow to e begins. A message that left within a call begins there, since the call has a slice.
func (p *perfetto) tail(e *history.Event, from eventgraph.Node, r relation) eventgraph.Node {
	if r != library || p.selection.Narrows() {
		return from
	}
	for _, cause := range e.Via {
		if sent := p.timeline.Node(cause.Goroutine, cause.Seq); cause.Goroutine == p.timeline.Goroutine(from) && p.timeline.ShownAs(sent) != eventgraph.None {
			return sent
		}
	}
	return from
}

// wait draws a wait, a nanosecond short at each end so that no arrow holds on to it.
func (p *perfetto) wait(name string, g *history.Goroutine, from, to time.Duration) {
	from, to = from+1, to-1
	if from < to {
		p.begin("X", "wait", name, g, from)
		fmt.Fprintf(p.out, `,"dur":%s}`, microseconds(to-from))
	}
}

func (p *perfetto) arguments(e *history.Event, n eventgraph.Node) {
	argument := func(name, value string) {
		if value != "" {
			fmt.Fprintf(p.out, `,"%s":%s`, name, display.JSONString(value))
		}
	}
	argument("pos", history.Position(e.Site))
	argument("source", p.lines.Of(e.Goroutine.Process, e.Site))
	argument("value", p.value(e))
	argument("library_pos", p.innerOf(e))
	if e.Object.Exists() && !p.isCall(e) {
		argument("object", e.Object.ID())
	}
	if e.From.Exists() && !p.isCall(e) {
		argument("from", e.From.ID())
	}
	words := p.flagsOf(e)
	if !p.timeline.IsRecorded(n) {
		words = append(words, "time_estimated")
	}
	for _, word := range words {
		fmt.Fprintf(p.out, `,"%s":true`, word)
	}
}

// count adds a point to the track of a buffer's depth.
func (p *perfetto) count(e *history.Event, at time.Duration) {
	if !e.IsMessage() && !e.IsDelivery() || e.State == nil || e.State.Inexact || e.Object.Class() != trace.ClassChannel || e.Object.Capacity() < 2 {
		return
	}
	track := p.counters[e.Object]
	if track == nil {
		if len(p.counters) == maxCounters {
			return
		}
		track = &counter{name: p.names.Object(e.Object) + " (" + p.names.ID(e.Object.Process(), e.Object.ID()) + ")"}
		p.counters[e.Object] = track
	}
	// Concurrent events of a channel have one order, which their estimated times may not.
	track.latest = max(at, track.latest+1)
	p.begin("C", "buffer", track.name, e.Goroutine, track.latest)
	fmt.Fprintf(p.out, `,"args":{"buffered":%d}}`, e.State.Buffered())
}

type counter struct {
	name   string
	latest time.Duration
}
