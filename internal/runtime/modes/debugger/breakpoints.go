package debugger

import (
	"errors"
	"reflect"
	"runtime"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
	"github.com/ddgen/ddgen/logging/trace"
)

// A breakpoint halts the program before its event where that can be foreseen, and otherwise just after it.
// Everything in this file is called with the debugger's mutex held.

// maxHits are kept until the console hears of them.
const maxHits = 1000

func (d *debugger) setBreakpoints(list []protocol.Breakpoint) {
	d.breakpoints = list
	d.needsReadiness.Store(0)
	if len(list) > 0 && d.inner == nil {
		d.needsReadiness.Store(1)
	}
}

// checkArrival looks at a goroutine that has come to the gate of a program that is no replay.
func (d *debugger) checkArrival(gs *goroutineState) {
	if gs.kind() == trace.End && panicking() && d.level != protocol.FreeRun {
		d.hit(gs, gs.newHit(0, false), gs.options[0], reflect.Value{})
	}
	if d.watching && d.mode == running && !d.isFolded(gs) {
		d.requestHalt()
	}
	if len(d.breakpoints) == 0 {
		return
	}
	if !gs.offering {
		d.check(gs, gs.options[0], reflect.Value{}, false)
		return
	}
	if d.checkLine(gs) {
		return
	}
	for i, o := range gs.offers {
		option := gs.options[i]
		if !o.ready && option.Kind == trace.Recv && d.watchesReceives(option) {
			// A sender may have passed the gate, and not yet have come to the channel.
			if sender, _ := d.peer(option.Object, trace.Send, gs, blocked, operating); sender != nil && len(sender.offers) == 1 {
				o.message, o.ready = sender.offers[0].message, true
			}
		}
		certain := len(gs.options) == 1 && option.Kind == trace.Send
		hit := (certain || o.ready) && d.check(gs, option, o.message, false)
		if hit || option.Kind == trace.Send && d.checkReceiver(gs, option, o.message) {
			gs.hit = d.level != protocol.FreeRun // a library's send must wait too, or its receiver would go on
			if len(gs.options) > 1 && option.Object != nil {
				gs.preferred, gs.insists = i+1, false
			}
			return
		}
	}
}

// checkLine finds a breakpoint on the line of a channel operation as a whole, which need not be ready for that.
func (d *debugger) checkLine(gs *goroutineState) bool {
	for i := range d.breakpoints {
		if b := &d.breakpoints[i]; b.Line != 0 && b.Condition == nil && d.coversLine(b, gs, gs.kind()) {
			var message reflect.Value
			option := gate.Option{Kind: gs.kind(), Site: gs.at}
			if len(gs.options) == 1 {
				option, message = gs.options[0], gs.offers[0].message
			}
			d.hit(gs, gs.newHit(b.Number, false), option, message)
			return true
		}
	}
	return false
}

// checkReceiver looks at the goroutine that waits for what sender is about to send.
func (d *debugger) checkReceiver(sender *goroutineState, option gate.Option, message reflect.Value) bool {
	if obj := d.objects[option.Object]; obj == nil || obj.sent > obj.received || !d.watchesReceives(option) {
		return false
	}
	receiver, index := d.peer(option.Object, trace.Recv, sender, blocked, operating)
	return receiver != nil && receiver.reported != receiver.events+1 && d.check(receiver, receiver.options[index], message, false)
}

// watchesReceives reports whether a breakpoint may apply to the receives from an option's channel.
func (d *debugger) watchesReceives(option gate.Option) bool {
	obj := d.objects[option.Object]
	return obj != nil && slices.ContainsFunc(d.breakpoints, func(b protocol.Breakpoint) bool {
		return slices.Contains(b.Kinds, trace.Recv) && b.CoversChannel(d.decoded(option.Site), obj.id, d.decoded(obj.site))
	})
}

// check tests a goroutine's next event, or its latest if done is set, against the breakpoints.
func (d *debugger) check(gs *goroutineState, option gate.Option, message reflect.Value, done bool) (hit bool) {
	for i := range d.breakpoints {
		b := &d.breakpoints[i]
		if !d.covers(b, gs, option) || b.Type != "" && !hasType(message, b.Type) {
			continue
		}
		found := gs.newHit(b.Number, done)
		if b.Condition != nil {
			scope := d.scope(gs)
			scope.Message, scope.Unsettled = message, true
			holds, err := scope.Holds(b.Condition)
			if err == nil && !holds || errors.Is(err, inspect.ErrOtherType) || err != nil && !message.IsValid() && mentionsMessage(b.Condition) && gs.offering {
				continue
			} else if err != nil {
				found.Error = err.Error()
			}
		}
		if !d.scanning {
			d.hit(gs, found, option, message)
			return true
		}
		hit = true
		if len(d.hits) <= protocol.MaxScanned {
			d.hits = append(d.hits, found)
		}
	}
	return hit
}

func (d *debugger) covers(b *protocol.Breakpoint, gs *goroutineState, option gate.Option) bool {
	at := d.decoded(option.Site)
	if !b.Covers(option.Kind, at) && (b.Line == 0 || !d.coversLine(b, gs, option.Kind)) {
		return false
	}
	if obj := d.objects[option.Object]; obj != nil {
		return b.CoversChannel(at, obj.id, d.decoded(obj.site))
	}
	return b.CoversChannel(at, "", new(site.Site))
}

// coversLine reports whether b is on the line of the goroutine's operation as a whole, or on that of the call which it begins.
func (d *debugger) coversLine(b *protocol.Breakpoint, gs *goroutineState, kind trace.Kind) bool {
	return b.Covers(kind, d.decoded(gs.at)) || gs.library.begins && b.CoversCall(d.decoded(gs.library.call))
}

func hasType(message reflect.Value, name string) bool {
	if message.Kind() == reflect.Interface && !inspect.HasName(message.Type(), name) {
		message = message.Elem()
	}
	return message.IsValid() && inspect.HasName(message.Type(), name)
}

func mentionsMessage(e *eval.Node) bool {
	return e.Form == eval.Name && e.Text == protocol.MessageName || slices.ContainsFunc(e.Args, mentionsMessage)
}

// newHit returns one at the goroutine's next event, or at its latest if done is set.
func (gs *goroutineState) newHit(breakpoint int, done bool) protocol.Hit {
	found := protocol.Hit{Breakpoint: breakpoint, Goroutine: gs.number, Seq: gs.events, Done: done}
	if done {
		found.Seq--
	}
	return found
}

// hit notes that a breakpoint applies, and halts the program or tells the console.
func (d *debugger) hit(gs *goroutineState, found protocol.Hit, option gate.Option, message reflect.Value) {
	gs.reported, gs.message, gs.hit = found.Seq+1, message, d.level != protocol.FreeRun
	if len(d.hits) < maxHits {
		op := operation{Option: option, message: message, closed: found.Done && gs.latest.closed, call: gs.library.call, begins: gs.library.begins}
		found.Name, found.Operation = gs.id, d.describe(op)
		d.hits = append(d.hits, found)
	}
	switch {
	case d.level == protocol.FreeRun && d.report != nil: // the program may end before the server has its turn
		d.report(d.hits)
		d.hits = nil
	case d.level != protocol.FreeRun && d.mode == running:
		d.requestHalt()
	}
}

// requestHalt begins a halt, and has the server complete it.
func (d *debugger) requestHalt() {
	d.beginHalt()
	notify(d.wake)
}

// panicking reports whether the caller runs because of a panic.
func panicking() bool {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(4, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if frame.Function == "runtime.gopanic" {
			return true
		}
	}
	return false
}
