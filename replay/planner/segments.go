package planner

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A goroutine is what the notes of a trace say of one: how its events divide into segments, and what was logged.
// Its events are in the graph, and are named here by their rank.
type goroutine struct {
	number uint64
	events []node
	// borders cut the events into segments. The first is the goroutine's birth.
	borders []border
	logged  []loggedMessage
	waits   []trace.Want // of a Block after its last event
	refused []uint32     // the sites of its Refusal notes
	library bool         // the user's code was at none of its kept events
}

type loggedMessage struct {
	rank  int // of the receive
	kept  bool
	value []byte
}

// A border is where a segment begins: at a birth, a loop's first head, a checkpoint, or where events were dropped.
type border struct {
	at              int // the rank of the segment's first event
	checkpoint.Note     // of a first head, only the Head and Loops
	role            role
	site            uint32
	moment          checkpoint.Moment
}

type role uint8

const (
	birth role = iota
	firstHead
	checkpointed
	beforeHole
)

// segmentOf returns the last segment that begins at or before a rank.
func (g *goroutine) segmentOf(rank int) int {
	next, _ := slices.BinarySearchFunc(g.borders, rank+1, func(b border, at int) int { return cmp.Compare(b.at, at) })
	return next - 1
}

// end returns the rank after a segment's last event.
func (g *goroutine) end(segment int) int {
	if segment+1 < len(g.borders) {
		return g.borders[segment+1].at
	}
	return len(g.events)
}

func (g *goroutine) loggedAt(rank int) *loggedMessage {
	if i, found := slices.BinarySearchFunc(g.logged, rank, func(m loggedMessage, at int) int { return cmp.Compare(m.rank, at) }); found {
		return &g.logged[i]
	}
	return nil
}

// A noteReader gathers what the graph does not keep, while that reads the trace goroutine by goroutine.
type noteReader struct {
	goroutines []goroutine
	deltas     map[node]int64 // of the events of wait groups

	// The rest is of the goroutine at hand.
	current    int
	entered    map[uint64]bool // the loops whose first heads have a border
	passedHole bool
}

func newNoteReader(numbers []uint64) *noteReader {
	rd := &noteReader{goroutines: make([]goroutine, len(numbers)), deltas: map[node]int64{}, entered: map[uint64]bool{}}
	for i, number := range numbers {
		rd.goroutines[i] = goroutine{number: number, borders: []border{{role: birth}}, library: true}
	}
	return rd
}

func (rd *noteReader) observe(graph *eventgraph.Trace, index int, n node, r *trace.Record) {
	if index != rd.current {
		rd.current, rd.passedHole = index, false
		clear(rd.entered)
	}
	g := &rd.goroutines[index]
	if hole, exists := graph.Hole(index); exists && !rd.passedHole {
		rd.passedHole = true
		g.borders = append(g.borders, border{at: hole, role: beforeHole, Note: g.borders[len(g.borders)-1].Note})
	}
	if n != none {
		site := graph.Label(n).Site
		g.waits, g.library = g.waits[:0], g.library && site.Library && (!site.HasUserFrame() || r.Kind == trace.Start || r.Kind == trace.End)
	}
	switch r.Kind {
	case trace.Add, trace.Done:
		rd.deltas[n] = r.Value
	case trace.Block:
		g.waits = append(g.waits[:0], r.Waits...)
	case trace.Message:
		g.logged = append(g.logged, loggedMessage{len(graph.Events(index)), r.Value != 0, slices.Clone(r.Payload)})
	case trace.Refusal:
		if !slices.Contains(g.refused, r.Site) {
			g.refused = append(g.refused, r.Site)
		}
	case trace.Checkpoint:
		rd.addCheckpoint(graph, index, r)
	}
}

// addCheckpoint adds its border. A loop's first head is known only from its first checkpoint, so that adds both.
func (rd *noteReader) addCheckpoint(graph *eventgraph.Trace, index int, r *trace.Record) {
	note, ok := checkpoint.ParseNote(slices.Clone(r.Payload))
	if !ok || note.Entered > r.Seq {
		return
	}
	g, first := &rd.goroutines[index], graph.Held(index, note.Entered)
	hole, _ := graph.Hole(index)
	atHole := rd.passedHole && note.Entered == uint64(hole)
	if !rd.entered[note.Loop] && (atHole || graph.SeqAt(index, first) == note.Entered) { // or else the head was dropped
		head := checkpoint.Note{Head: checkpoint.Head{Loop: note.Loop, Round: note.First}, Loops: note.Loop}
		place := len(g.borders)
		if atHole { // it comes before the border of the hole
			place = slices.IndexFunc(g.borders, func(b border) bool { return b.role == beforeHole })
		}
		g.borders = slices.Insert(g.borders, place, border{at: first, role: firstHead, site: r.Site, Note: head})
	}
	rd.entered[note.Loop] = true
	moment := checkpoint.Moment{Era: r.Era, Epoch: r.Epoch, Tick: 2*uint64(r.Lamport) + 1}
	g.borders = append(g.borders, border{len(graph.Events(index)), note, checkpointed, r.Site, moment})
}

// finishSegments puts a goroutine's borders in order, once all its records are read.
func (p *Planner) finishSegments(index int) {
	g := &p.goroutines[index]
	g.events = p.graph.Events(index)
	// If it has nothing after the dropped epochs and did not end before them, its last events were in those.
	if _, hasHole := p.graph.Hole(index); p.file.Horizon != 0 && !hasHole && !p.ended(g) && p.file.Cursor(g.number).Next() == nil {
		g.borders = append(g.borders, border{at: len(g.events), role: beforeHole})
	}
	// Among borders with no event between, the count of loops tells the order.
	slices.SortStableFunc(g.borders[1:], func(a, b border) int {
		if a.at != b.at || a.role == beforeHole || b.role == beforeHole {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(cmp.Compare(a.Loops, b.Loops), cmp.Compare(a.role, b.role))
	})
}

func (p *Planner) ended(g *goroutine) bool {
	if len(g.events) == 0 {
		return false
	}
	last := p.kind(g.events[len(g.events)-1])
	return last == trace.End || last == trace.Quit
}
