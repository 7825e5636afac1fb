package debugger

import (
	"maps"
	"slices"
	"time"
	"weak"

	"github.com/ddgen/ddgen/internal/base/ids"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// Everything in this file is called with the debugger's mutex held.

// An objectState is what the debugger knows of a channel, a lock or a wait group.
type objectState struct {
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

// A timerState names the goroutines of a timer's callback.
type timerState struct {
	id      string
	firings int
}

// track returns the state of an object, or nil for one that the console does not list. at is where a new one is first seen.
func (d *debugger) track(o *object.Object, at site.Text) *objectState {
	if o == nil || o.Class > trace.ClassWaitGroup {
		return nil
	}
	obj := d.objects[o]
	if obj == nil {
		d.sweepIfDue()
		obj = &objectState{object: o, site: at}
		d.objects[o] = obj
	} else if d.decoded(obj.site).Library && !d.decoded(at).Library { // it is the user's from now on, and goes by their name
		obj.site = at
	}
	return obj
}

func (d *debugger) sweepIfDue() {
	if len(d.objects)+len(d.timers) >= d.sweepAt {
		d.sweep()
	}
}

// sweep forgets what the program no longer has.
func (d *debugger) sweep() {
	maps.DeleteFunc(d.objects, func(o *object.Object, _ *objectState) bool { return !object.Alive(o) })
	maps.DeleteFunc(d.timers, func(o weak.Pointer[object.Object], _ *timerState) bool { return o.Value() == nil })
	d.sweepAt = 1024 + 2*(len(d.objects)+len(d.timers))
}

// noteMade names the object o, whose first event r is. Its state is nil unless the console lists it.
func (d *debugger) noteMade(gs *goroutineState, o *object.Object, obj *objectState, r *trace.Record) {
	series, count := ids.Library, gs.library.takeCount(o)
	if count == 0 {
		gs.made++
		series, count = ids.Made, gs.made
	}
	if gs.jumped || obj == nil && o.Class != trace.ClassTimer {
		return
	}
	id := string(ids.AppendObject([]byte(gs.id), series, count))
	if obj != nil {
		obj.id, obj.origin = id, protocol.Count{Goroutine: gs.number, Events: r.Seq}
		return
	}
	d.sweepIfDue()
	d.timers[weak.Make(o)] = &timerState{id: id}
}

func (obj *objectState) count(gs *goroutineState, at site.Text, r *trace.Record) {
	obj.events++
	if r.Flags&(trace.Foreign|trace.Unsure) != 0 && r.Flags&trace.Closed == 0 {
		obj.foreign = true
	}
	if r.Flags&(trace.Panicked|trace.Closed) != 0 {
		return
	}
	switch r.Kind {
	case trace.Send:
		obj.sent++
	case trace.Recv:
		obj.received++
	case trace.Add, trace.Done:
		obj.counter += r.Value
	case trace.Lock, trace.RLock:
		obj.holders = append(obj.holders, protocol.Holder{Goroutine: gs.number, ID: gs.id, Site: at, Reading: r.Kind == trace.RLock})
	case trace.Unlock, trace.RUnlock:
		if len(obj.holders) > 0 { // any goroutine may release a lock
			own := max(0, slices.IndexFunc(obj.holders, func(h protocol.Holder) bool { return h.Goroutine == gs.number }))
			obj.holders = slices.Delete(obj.holders, own, own+1)
		}
	}
}

// peer returns a goroutine, in one of some states, that has an option of a kind on o, and that option's index.
// It prefers the one that has been blocked longest, and otherwise the lowest number.
func (d *debugger) peer(o *object.Object, kind trace.Kind, except *goroutineState, states ...state) (found *goroutineState, index int) {
	for gs := range d.goroutines {
		if gs == except || gs.editor || !slices.Contains(states, gs.state) || gs.state == operating && !gs.begun {
			continue
		}
		for i, option := range gs.options {
			earlier := found == nil || gs.state == blocked && (found.state != blocked || gs.since < found.since) ||
				gs.state != blocked && found.state != blocked && gs.number < found.number
			if option.Object == o && option.Kind == kind && earlier {
				found, index = gs, i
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
