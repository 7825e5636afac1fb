package debugger

import (
	"slices"
	"strconv"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// Everything in this file is called with the point's mutex held.

// A thing is a channel, a lock or a wait group.
type thing struct {
	object  *object.Object
	site    site.Text
	id      string
	origin  protocol.Count // the event that made it
	time    time.Duration  // the latest private time of its users
	foreign bool           // uninstrumented code has been seen to use it

	events, sent, received uint64
	counter                int64
	holders                []protocol.Holder
}

// thingOf returns nil for an object that the console does not list. at is where a new one is first seen.
func (p *point) thingOf(o *object.Object, at site.Text) *thing {
	if o == nil || o.Class > trace.ClassWaitGroup {
		return nil
	}
	t := p.things[o]
	if t == nil {
		if len(p.things) >= p.sweepAt {
			p.sweep()
		}
		t = &thing{object: o, site: at}
		p.things[o] = t
	}
	return t
}

// sweep forgets what the program no longer has.
func (p *point) sweep() {
	for o := range p.things {
		if !object.Alive(o) {
			delete(p.things, o)
		}
	}
	p.sweepAt = 1024 + 2*len(p.things)
}

func (p *point) find(wanted func(*thing) bool) *thing {
	for _, t := range p.things {
		if wanted(t) {
			return t
		}
	}
	return nil
}

func (t *thing) setOrigin(a *actor, r *trace.Record) {
	t.id, t.origin = a.id+":"+strconv.FormatUint(a.made, 10), protocol.Count{Goroutine: a.number, Events: r.Seq}
}

func (t *thing) count(a *actor, at site.Text, r *trace.Record) {
	t.events++
	if r.Flags&(trace.Foreign|trace.Unsure) != 0 && r.Flags&trace.Closed == 0 {
		t.foreign = true
	}
	if r.Flags&(trace.Panicked|trace.Closed) != 0 {
		return
	}
	switch r.Kind {
	case trace.Send:
		t.sent++
	case trace.Recv:
		t.received++
	case trace.Add, trace.Done:
		t.counter += r.Value
	case trace.Lock, trace.RLock:
		t.holders = append(t.holders, protocol.Holder{Goroutine: a.number, ID: a.id, Site: at, Reading: r.Kind == trace.RLock})
	case trace.Unlock, trace.RUnlock:
		if len(t.holders) > 0 { // any goroutine may release a lock
			own := max(0, slices.IndexFunc(t.holders, func(h protocol.Holder) bool { return h.Goroutine == a.number }))
			t.holders = slices.Delete(t.holders, own, own+1)
		}
	}
}

// peer returns the earliest actor in one of some states that has an option of a kind on o, and that option's index.
func (p *point) peer(o *object.Object, kind trace.Kind, except *actor, states ...state) (found *actor, index int) {
	for a := range p.actors {
		if a == except || a.editor || !slices.Contains(states, a.state) || a.state == operating && !a.begun {
			continue
		}
		for i, option := range a.options {
			earlier := found == nil || a.state == blocked && (found.state != blocked || a.since < found.since) ||
				a.state != blocked && found.state != blocked && a.number < found.number
			if option.Object == o && option.Kind == kind && earlier {
				found, index = a, i
			}
		}
	}
	return found, index
}

func opposite(kind trace.Kind) trace.Kind {
	if kind == trace.Send {
		return trace.Recv
	}
	return trace.Send
}
