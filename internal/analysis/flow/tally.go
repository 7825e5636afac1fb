package flow

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// A tally works out a [Flow] from the events of a walk.
type tally struct {
	run      *history.Run
	names    *display.Names
	roles    *Roles
	channels []*Channel
	bySite   map[origin]*Channel
	byPlace  map[origin]*Channel
	single   map[history.Object]*Channel // not nil if objects are not grouped
	edges    []*Edge
	byEnds   map[ends]*Edge
	kept     map[eventKey]bool // under a filter: the kept events at which an edge may yet begin

	selection *filter.Selection // or nil
	folds     bool
	calls     []*Call
	byCall    map[origin]*Call
}

// An origin is what the objects of a Channel share.
type origin struct {
	site  *trace.Site
	place string // in place of site, to be the same in every process
	name  string
	class trace.Class
}

type ends struct {
	kind     EdgeKind
	from, to *Role
	channel  *Channel
	callee   string
}

type eventKey struct {
	goroutine *history.Goroutine
	seq       uint64
}

func (t *tally) role(r history.Ref) *Role { return t.roles.At(r.Goroutine, r.Seq) }

// channel returns the group of an object.
func (t *tally) channel(o history.Object) *Channel {
	if t.single != nil {
		if t.single[o] == nil {
			t.single[o] = t.newChannel(o, t.names.Object(o)+" ("+t.names.ID(o.Process(), o.ID())+")")
		}
		return t.single[o]
	}
	key := origin{site: o.Site(), name: o.Name(), class: o.Class()}
	c := t.bySite[key]
	if c == nil {
		shared := origin{place: history.Position(key.site), name: key.name, class: key.class}
		c = t.byPlace[shared]
		if c == nil {
			c = t.newChannel(o, t.names.Object(o))
		}
		t.bySite[key], t.byPlace[shared] = c, c
	}
	return c
}

func (t *tally) newChannel(first history.Object, name string) *Channel {
	t.channels = append(t.channels, &Channel{Number: len(t.channels), Name: name, First: first})
	return t.channels[len(t.channels)-1]
}

// add counts an event that is kept.
func (t *tally) add(e *history.Event) {
	role := t.role(e.Ref)
	role.Events++
	if e.Kind != trace.Sleep {
		role.Blocked.add(e.Waited, e.Ref)
	}
	if e.Object.Exists() {
		t.channel(e.Object).add(e, role)
	}
}

// addEnd counts a goroutine that was left waiting after e. That may be in a call which has no line yet.
func (t *tally) addEnd(e *history.Event, kept bool) {
	g := e.Goroutine
	if e.Seq+1 != g.Events || g.Block == nil || t.isFolded(e) && g.IsIdle() {
		return
	}
	if kept || t.isFolded(e) && t.kept == nil {
		t.roles.At(g, g.Events).Waiting++
	}
}

func (c *Channel) add(e *history.Event, role *Role) {
	c.Events++
	c.Capacity, c.Inexact = max(c.Capacity, e.Object.Capacity()), c.Inexact || e.State.Inexact
	if e.Kind == trace.Send {
		c.Senders.add(e.Waited, e.Ref)
	} else {
		c.Receivers.add(e.Waited, e.Ref)
	}
	if e.IsMessage() {
		c.Sent, role.Sent = c.Sent+1, role.Sent+1
		c.Peak, c.depths = max(c.Peak, e.State.Buffered()), c.depths+e.State.Buffered()
	} else if e.IsDelivery() {
		c.Received, role.Received = c.Received+1, role.Received+1
	}
}

// link counts the edges that begin or end at e.
func (t *tally) link(e *history.Event, kept bool) {
	role := t.role(e.Ref)
	if t.kept != nil && kept && (e.IsMessage() || e.Kind == trace.Go || e.Kind == trace.Close || e.Kind == trace.Cancel || e.Kind == trace.NetWrite) {
		t.kept[eventKey{e.Goroutine, e.Seq}] = true
	}
	switch {
	case e.From.Exists():
		if t.wasKept(e.From) {
			t.edge(Unreceived, t.role(e.From), nil, e).Messages--
			kept = true
		}
		delete(t.kept, eventKey{e.From.Goroutine, e.From.Seq})
		if kept {
			t.count(Sends, t.role(e.From), role, e)
		}
	case kept && e.IsDelivery():
		t.count(Sends, nil, role, e)
	case kept && e.IsMessage() && e.Has(trace.Foreign):
		t.count(Sends, role, nil, e)
	case kept && e.IsMessage():
		t.edge(Unreceived, role, nil, e).Messages++
	}
	for _, cause := range e.After {
		var kind EdgeKind
		switch {
		case cause.Kind == trace.Go:
			kind = Starts
		case e.Kind == trace.Recv && (cause.Kind == trace.Close || cause.Kind == trace.Cancel):
			kind = Closes
		case cause.Kind == trace.NetWrite:
			kind = Writes
		}
		if kind != "" && (!t.folds || e.Folded || !cause.Folded) && (kept || t.wasKept(cause)) {
			t.count(kind, t.role(cause), role, e)
		}
	}
}

func (t *tally) wasKept(r history.Ref) bool {
	return t.kept == nil || t.kept[eventKey{r.Goroutine, r.Seq}]
}

func (t *tally) count(kind EdgeKind, from, to *Role, e *history.Event) {
	edge := t.edge(kind, from, to, e)
	edge.Messages++
	if e.IsUnsure() {
		edge.Unsure++
	}
}

func (t *tally) edge(kind EdgeKind, from, to *Role, e *history.Event) *Edge {
	key := ends{kind: kind, from: from, to: to}
	if kind != Starts && e.Object.Exists() {
		key.channel = t.channel(e.Object)
	}
	return t.edgeBetween(key, e)
}

func (t *tally) edgeBetween(key ends, e *history.Event) *Edge {
	edge := t.byEnds[key]
	if edge == nil {
		edge = &Edge{Kind: key.kind, From: key.from, To: key.to, Channel: key.channel, Callee: key.callee, First: e.Ref}
		t.byEnds[key], t.edges = edge, append(t.edges, edge)
	}
	return edge
}

// flow returns the result, once all events have been added.
func (t *tally) flow() *Flow {
	f := &Flow{Run: t.run, Calls: t.calls, Edges: slices.DeleteFunc(slices.Clone(t.edges), func(e *Edge) bool { return e.Messages == 0 })}
	linked, passed := map[*Role]bool{}, map[*Channel]bool{}
	for _, edge := range f.Edges {
		linked[edge.From], linked[edge.To], passed[edge.Channel] = true, true, true
	}
	f.Roles = slices.DeleteFunc(slices.Clone(t.roles.All), func(r *Role) bool { return r.Events == 0 && r.Waiting == 0 && !linked[r] })
	for _, c := range t.channels {
		if c.First.Class() == trace.ClassChannel || passed[c] {
			f.Channels = append(f.Channels, c)
		} else if c.Receivers.Count > 0 && c.First.Class() != trace.ClassTests {
			f.Locks = append(f.Locks, c)
		}
	}
	for _, p := range t.run.Processes {
		for o := range p.Objects() {
			if t.single == nil || t.single[o] != nil {
				t.channel(o).Count++
			}
		}
	}
	slices.SortStableFunc(f.Roles, func(a, b *Role) int { return cmp.Compare(b.Events, a.Events) })
	slices.SortStableFunc(f.Channels, func(a, b *Channel) int { return cmp.Compare(b.Events, a.Events) })
	slices.SortStableFunc(f.Locks, func(a, b *Channel) int { return cmp.Compare(b.Receivers.Total, a.Receivers.Total) })
	slices.SortStableFunc(f.Calls, func(a, b *Call) int { return cmp.Compare(b.Blocked.Total, a.Blocked.Total) })
	slices.SortStableFunc(f.Edges, func(a, b *Edge) int { return cmp.Compare(b.Messages, a.Messages) })
	return f
}
