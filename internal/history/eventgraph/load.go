package eventgraph

import (
	"errors"
	"math"
	"runtime/debug"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxEvents      = math.MaxInt32 - 1
	smallestRecord = 4 // bytes; it bounds how many events a damaged trace can claim
	manyUnsynced   = math.MaxUint8
)

var errTooLarge = errors.New("the run has more than 2,147,483,646 events, which is too many to hold in memory")

// Load walks run. If observe is not nil it sees each event, and can keep what the graph does not.
func Load(run *history.Run, observe func(Node, *history.Event), keep ...Columns) (*Graph, error) {
	// Opening a run and walking it leave about 200 bytes of garbage a goroutine, which would else add to the peak.
	const manyGoroutines = 200_000
	if len(run.Goroutines) > manyGoroutines {
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	b := NewBuilder(run, keep...)
	b.Reserve()
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		if b.Len() == maxEvents {
			return nil, errTooLarge
		}
		if n := b.Add(e); observe != nil {
			observe(n, e)
		}
	}
	return b.Graph, nil
}

// A Builder makes a graph from a walk that its caller drives, and may end early. Most callers want [Load].
type Builder struct {
	*Graph
	kept      Columns
	labeller  labeller
	causes    []Node
	longLists map[history.Object]Node // the encoding of each object's latest barrier
}

// NewBuilder returns a builder whose graph has no events yet.
func NewBuilder(run *history.Run, keep ...Columns) *Builder {
	b := &Builder{longLists: map[history.Object]Node{}, Graph: &Graph{
		dag: newDAG(len(run.Goroutines)), Run: run,
		unsynced: make([]uint8, 1), manyUnsynced: map[Node]int{}, barriers: map[Node]Node{},
	}}
	for _, columns := range keep {
		b.kept |= columns
	}
	return b
}

func newDAG(goroutines int) dag {
	return dag{nodes: make([]node, 1), sequences: make([]sequence, goroutines)}
}

// Reserve makes room at once for all events of the run, since growing would double the peak.
// It also leaves room for a node that stands for each goroutine's last [history.Block]. It must come before Add.
// It returns the room, None included, for those who keep something of their own for each Node.
func (b *Builder) Reserve() int {
	b.reserve(expectedEvents(b.Run))
	b.unsynced = make([]uint8, 1, cap(b.nodes))
	return cap(b.nodes)
}

// reserve makes room for so many events of each goroutine.
func (g *dag) reserve(counts history.Cut) {
	total := counts.Events()
	if total > maxEvents {
		return
	}
	g.nodes = make([]node, 1, total+1)
	all := make([]Node, total)
	for i, count := range counts {
		g.sequences[i].nodes, all = all[:0:count], all[count:]
	}
}

func expectedEvents(run *history.Run) history.Cut {
	counts := run.Start()
	for _, p := range run.Processes {
		room := uint64(p.Trace.Size) / smallestRecord
		for _, g := range p.Goroutines {
			counts[g.Index] = min(g.Events, room)
			room -= counts[g.Index]
			if g.Block != nil {
				counts[g.Index]++
			}
		}
	}
	return counts
}

// Add adds the next event of a walk.
func (b *Builder) Add(e *history.Event) Node {
	key := labelKey{site: e.Site, kind: e.Kind, flags: e.Flags, lost: e.Lost, folded: e.Folded, endsCall: e.Call != nil}
	if e.Object.Exists() {
		key.origin = e.Object.Site()
		key.inexact = e.State != nil && e.State.Inexact && !e.Object.Foreign()
	}
	b.skipTo(e.Goroutine.Index, e.Seq)
	n := b.push(e.Goroutine.Index, b.labeller.number(&b.dag, key, e.Object))
	if e.From.Exists() {
		if send := b.Node(e.From.Goroutine, e.From.Seq); send != None {
			b.pair(send, n)
		}
	}

	b.causes = b.appendNodes(b.causes[:0], e.Synced)
	synced := len(b.causes)
	b.causes = b.appendNodes(b.causes, e.After[len(e.Synced):])
	b.nodes[n].after[0] = b.share(n, e.Object)
	unsynced := len(b.causes) - synced
	b.unsynced = append(b.unsynced, uint8(min(unsynced, manyUnsynced)))
	if unsynced >= manyUnsynced {
		b.manyUnsynced[n] = unsynced
	}

	b.addFold(n, e)

	room := cap(b.nodes)
	if b.kept&Lamports != 0 {
		b.lamport.set(n, uint64(e.Lamport), room)
	}
	if b.kept&Objects != 0 {
		b.object.set(n, e.Object.Number(), room)
	}
	if b.kept&Times != 0 {
		b.time.set(n, uint64(max(e.Time, 0)), room)
		b.waited.set(n, uint64(max(e.Waited, 0)), room)
	}
	return n
}

func (b *Builder) appendNodes(list []Node, refs []history.Ref) []Node {
	for _, ref := range refs {
		if cause := b.Node(ref.Goroutine, ref.Seq); cause != None {
			list = append(list, cause)
		}
	}
	return list
}

// share encodes b.causes for n. The waiters at a barrier share one list, whatever events come between them.
func (b *Builder) share(n Node, object history.Object) Node {
	if len(b.causes) < barrierCauses {
		return b.encode(b.causes)
	}
	after, known := b.longLists[object]
	if !known || !slices.Equal(b.lists[after-several], b.causes) {
		after = b.encode(b.causes)
		b.longLists[object] = after
	}
	if b.barriers[after] == None {
		b.barriers[after] = n
	}
	return after
}

// encode returns what a node's after is for a list of causes.
func (g *dag) encode(causes []Node) Node {
	switch len(causes) {
	case 0:
		return None
	case 1:
		return causes[0]
	}
	if len(g.lists) == 0 || !slices.Equal(g.lists[len(g.lists)-1], causes) {
		g.lists = append(g.lists, slices.Clone(causes))
	}
	return several + Node(len(g.lists)-1)
}

// skipTo notes the hole in a goroutine's events, if its next event has a higher Seq than is due.
func (g *dag) skipTo(goroutine int, seq uint64) {
	if s := &g.sequences[goroutine]; s.dropped == 0 && seq > uint64(len(s.nodes)) {
		s.hole, s.dropped = uint32(len(s.nodes)), seq-uint64(len(s.nodes))
	}
}

// push adds a goroutine's next event, with no edge but that from its previous one.
func (g *dag) push(goroutine int, label uint32) Node {
	n, s := Node(len(g.nodes)), &g.sequences[goroutine]
	g.nodes = append(g.nodes, node{goroutine: uint32(goroutine), rank: uint32(len(s.nodes)), label: label})
	s.nodes = append(s.nodes, n)
	return n
}

func (g *dag) pair(send, receive Node) { g.nodes[send].mate, g.nodes[receive].mate = receive, send }

// A labelKey is what decides an event's label.
type labelKey struct {
	site, origin     *trace.Site
	kind             trace.Kind
	flags            trace.Flags
	lost, inexact    bool
	folded, endsCall bool
}

// A labeller numbers the labels of a graph. A small cache in front of the map serves almost every event.
type labeller struct {
	numbers map[labelKey]uint32
	recent  [256]struct {
		key    labelKey
		number uint32
	}
}

// number returns the number of a label, which it adds to g if it is new.
func (l *labeller) number(g *dag, key labelKey, object history.Object) uint32 {
	recent := &l.recent[uint8(key.site.Line)+uint8(key.kind)*37]
	if recent.key == key {
		return recent.number
	}
	number, known := l.numbers[key]
	if !known {
		if l.numbers == nil {
			l.numbers = map[labelKey]uint32{}
		}
		number = uint32(len(g.labels))
		l.numbers[key] = number
		g.labels = append(g.labels, Label{key.kind, key.site, key.flags, key.lost, key.inexact, key.folded, key.endsCall, object})
	}
	recent.key, recent.number = key, number
	return number
}
