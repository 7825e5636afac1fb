package predicate

import (
	"maps"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/lattice"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/run/readout"
	"github.com/ddgen/ddgen/logging/trace"
)

// A recording gives a predicate the states of a run.
type recording struct {
	*eventgraph.Graph
	lattice *lattice.Lattice
	values  *readout.Store

	handed     map[history.Object]bool     // locks that one goroutine took and another released
	writes     map[eventgraph.Node]*packet // on connections between the run's processes
	selects    map[*trace.Site]*trace.Site // the select of each case that was waited for
	operations map[*trace.Site]bool        // the sites of those that have an object
	gaps       gaps
	incidental *incidentalOrder // nil if the graph has every edge

	selections map[methodCall]*selection
	// What the predicate turned out to use.
	transit []*message
	chains  []map[int][]eventgraph.Node
	shared  map[string]bool
	failure error // of a replay; it is no fault of the predicate's, and comes before any that it causes
}

// A packet is a write on a connection.
type packet struct {
	bytes  *captured.Value
	unread uint64
	taken  eventgraph.Node // the read of its last byte
}

// newRecording leaves the incidental order out of the graph, unless that is nil.
func newRecording(run *history.Run, needs Needs, incidental *incidentalOrder) (*recording, error) {
	r := &recording{
		incidental: incidental,
		handed:     map[history.Object]bool{},
		writes:     map[eventgraph.Node]*packet{}, selections: map[methodCall]*selection{}, shared: map[string]bool{},
		selects: map[*trace.Site]*trace.Site{}, operations: map[*trace.Site]bool{},
	}
	streams := map[*history.Socket][]*packet{} // the writes on each that are not yet read in full
	observe := func(n eventgraph.Node, e *history.Event) {
		if e.State != nil && e.State.Handed {
			r.handed[e.Object] = true
		}
		if e.Object.Exists() && e.Kind != trace.Start && !e.Site.Library {
			r.operations[e.Site] = true
		}
		if e.Select != nil {
			for _, want := range e.Select.Wants {
				r.selects[want.Site] = e.Select.Site
			}
		}
		r.gaps.observe(e)
		if e.Kind.IsNetwork() && (needs.Transit || needs.Messages) {
			r.observeBytes(n, e, streams)
		}
	}
	var err error
	if incidental == nil {
		r.Graph, err = eventgraph.Load(run, observe, eventgraph.Objects)
	} else {
		kept := len(incidental.kept)
		r.Graph, err = incidental.load(run, observe)
		if err == nil && len(incidental.kept) > kept {
			return newRecording(run, needs, incidental)
		}
	}
	for _, g := range run.Goroutines {
		for i := 0; g.Block != nil && !g.Block.Site.Library && i < len(g.Block.Wants); i++ {
			r.operations[g.Block.Wants[i].Site] = true
		}
	}
	return r, err
}

func (r *recording) observeBytes(n eventgraph.Node, e *history.Event, streams map[*history.Socket][]*packet) {
	socket, count := e.Object.Socket(), uint64(max(e.Value, 0))
	switch {
	case socket == nil || count == 0:
	case e.Kind == trace.NetWrite:
		p := &packet{bytes: bytesOf(e.Payload, count), unread: count}
		r.writes[n], streams[socket] = p, append(streams[socket], p)
	case e.Kind == trace.NetRead:
		r.writes[n] = &packet{bytes: bytesOf(e.Payload, count)}
		for count > 0 && len(streams[socket.Peer]) > 0 {
			first := streams[socket.Peer][0]
			taken := min(count, first.unread)
			count, first.unread = count-taken, first.unread-taken
			if first.unread == 0 {
				first.taken, streams[socket.Peer] = n, streams[socket.Peer][1:]
			}
		}
	}
}

func bytesOf(payload []byte, count uint64) *captured.Value {
	if uint64(len(payload)) < count {
		return &captured.Value{Kind: captured.Omitted, Text: strconv.FormatUint(count, 10) + " bytes"}
	}
	return &captured.Value{Kind: captured.String, Text: string(payload[:count])}
}

// variableNames returns those that any goroutine shows.
func (r *recording) variableNames() (names []string) {
	for _, p := range r.Run.Processes {
		names = append(names, r.values.Names(p)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *recording) stateAfter(n eventgraph.Node) localState {
	if n == eventgraph.None {
		return localState{owner: noGoroutine}
	}
	return localState{r.Goroutine(n).Index, r.lattice.State(n)}
}

// messages leaves out those that pass from hand to hand, which no cut parts from their receives, and those of libraries unless their channel is named.
func (r *recording) messages(channel string) (messages []*message, err error) {
	on, err := r.selectEvents("", channel)
	if err != nil {
		return nil, err
	}
	for n := eventgraph.Node(1); int(n) <= r.Len(); n++ {
		label, receive := r.Label(n), r.Mate(n)
		lost, written := label.IsDelivery() && label.Lost, label.Kind == trace.NetWrite && r.writes[n] != nil
		switch {
		case !lost && !written && !label.IsMessage(), label.Flags&(trace.Direct|trace.Foreign) != 0, label.Folded && !on.unfolds, !on.has(r, n):
			continue
		case lost:
			unsure := &unknownValue{why: "the trace lacks the sends of some messages in transit"}
			messages = append(messages, &message{send: recordedEvent{r, n}, sent: r.stateAfter(eventgraph.None), received: r.stateAfter(n), unsure: unsure})
			continue
		case written:
			receive = r.writes[n].taken
		}
		m := &message{send: recordedEvent{r, n}, sent: r.stateAfter(n), received: r.stateAfter(receive)}
		if o := r.Object(n); receive == eventgraph.None && o.Exists() && o.Foreign() {
			m.unsure = &unknownValue{why: "uninstrumented code may have received messages from " + o.Name()}
		}
		messages = append(messages, m)
	}
	r.transit = append(r.transit, messages...)
	return messages, nil
}

// linked returns the conditions, of which one holds once an event of each stage has led to one of the next.
func (r *recording) linked(stages [][]lattice.Local) (ends []*term) {
	chains := r.lattice.Chains(stages)
	r.chains = append(r.chains, chains)
	for _, index := range slices.Sorted(maps.Keys(chains)) {
		ends = append(ends, from(index, r.lattice.State(chains[index][len(stages)-1])))
	}
	return ends
}

// load gets the values of a process. It keeps any error in r.failure, since working out a value cannot return one.
func (r *recording) load(p *history.Process) {
	if r.failure == nil {
		r.failure = r.values.Load(p)
	}
}

// seqAt returns the number of events that g has had in a state, with any that the trace has lost.
func (r *recording) seqAt(g *history.Goroutine, state uint32) uint64 {
	if state == 0 {
		return 0
	}
	return r.Seq(r.Events(g.Index)[state-1]) + 1
}

// messageOf returns what an event sent or received, or nil.
func (r *recording) messageOf(n eventgraph.Node) *captured.Value {
	label, o := r.Label(n), r.Object(n)
	switch {
	case r.writes[n] != nil:
		return r.writes[n].bytes
	case label.IsDelivery() && o.Exists() && o.Class() != trace.ClassChannel: // of a timer
		return nil
	case label.IsDelivery() && (r.From(n) == eventgraph.None || label.Flags&trace.Unsure != 0):
		return &captured.Value{Kind: captured.Unread, Text: "uninstrumented code may have sent it"}
	case label.IsDelivery():
		n = r.From(n)
	case !label.IsMessage():
		return nil
	}
	r.load(r.Goroutine(n).Process)
	return r.values.Message(r.Goroutine(n), r.Seq(n))
}

// A recordedEvent is an event of a recording.
type recordedEvent struct {
	*recording
	node eventgraph.Node
}

func (e recordedEvent) field(name string) any {
	label, object := e.Label(e.node), e.Object(e.node)
	switch name {
	case "id":
		return e.Ref(e.node).ID()
	case "goroutine":
		return e.Goroutine(e.node).ID()
	case "kind":
		return label.Kind.String()
	case "file":
		return label.Site.File
	case "line":
		return label.Site.Line
	case "value":
		return convert(e.messageOf(e.node))
	case "vars":
		return recordedVariables(e)
	case "name":
		if object.Exists() {
			return object.Name()
		}
		return label.Site.Name
	}
	if object.Exists() {
		return object.ID()
	}
	return ""
}

// recordedVariables are those at a recordedEvent.
type recordedVariables recordedEvent

func (s recordedVariables) variable(name string) any {
	g := s.Goroutine(s.node)
	s.load(g.Process)
	return convert(s.values.Variable(g, s.Seq(s.node), name))
}
