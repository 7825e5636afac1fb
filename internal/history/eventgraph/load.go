package eventgraph

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A loader adds the events of a walk to a graph.
type loader struct {
	*Graph
	numbers map[likeness]uint32
	recent  [256]struct {
		likeness
		number uint32
	}
	causes []Node
}

// A likeness is what decides an event's label.
type likeness struct {
	site, origin  *trace.Site
	kind          trace.Kind
	flags         trace.Flags
	lost, inexact bool
}

func (l *loader) add(e *history.Event) Node {
	n, own := Node(len(l.nodes)), &l.lanes[e.Goroutine.Index]
	added := node{goroutine: uint32(e.Goroutine.Index), rank: uint32(len(own.nodes)), label: l.label(e)}
	if e.From.Exists() {
		added.mate = l.Node(e.From.Goroutine, e.From.Seq)
		if added.mate != None {
			l.nodes[added.mate].mate = n
		}
	}
	l.causes = l.appendNodes(l.causes[:0], e.Synced)
	synced := len(l.causes)
	l.causes = l.appendNodes(l.causes, e.After[len(e.Synced):])
	added.after[0] = l.after()
	unsynced := len(l.causes) - synced
	l.unsynced = append(l.unsynced, uint8(min(unsynced, math.MaxUint8)))
	if unsynced >= math.MaxUint8 {
		l.manyUnsynced[n] = unsynced
	}
	l.nodes, own.nodes = append(l.nodes, added), append(own.nodes, n)
	if l.Seq(n) != e.Seq {
		own.gaps = append(own.gaps, gap{added.rank, e.Seq})
	}
	return n
}

func (l *loader) appendNodes(list []Node, refs []history.Ref) []Node {
	for _, ref := range refs {
		if cause := l.Node(ref.Goroutine, ref.Seq); cause != None {
			list = append(list, cause)
		}
	}
	return list
}

// after encodes l.causes.
func (l *loader) after() Node {
	switch len(l.causes) {
	case 0:
		return None
	case 1:
		return l.causes[0]
	}
	// At a barrier every goroutine has the same causes, and they share one list.
	if len(l.lists) == 0 || !slices.Equal(l.lists[len(l.lists)-1], l.causes) {
		l.lists = append(l.lists, slices.Clone(l.causes))
	}
	return several + Node(len(l.lists)-1)
}

func (l *loader) label(e *history.Event) uint32 {
	key := likeness{site: e.Site, kind: e.Kind, flags: e.Flags, lost: e.Lost}
	if e.Object.Exists() {
		key.origin = e.Object.Site()
		key.inexact = e.State != nil && e.State.Inexact && !e.Object.Foreign()
	}
	recent := &l.recent[uint8(e.Site.Line)+uint8(e.Kind)*37]
	if recent.likeness == key {
		return recent.number
	}
	number, known := l.numbers[key]
	if !known {
		number = uint32(len(l.labels))
		l.numbers[key] = number
		l.labels = append(l.labels, Label{e.Kind, e.Site, e.Flags, e.Lost, key.inexact, e.Object})
	}
	recent.likeness, recent.number = key, number
	return number
}
