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
// Everything in this file is called with the point's mutex held.

// maxHits are kept until the console hears of them.
const maxHits = 1000

func (p *point) setBreakpoints(list []protocol.Breakpoint) {
	p.breakpoints = list
	p.looking.Store(0)
	if len(list) > 0 && p.inner == nil {
		p.looking.Store(1)
	}
}

// checkArrival looks at an actor that has come to the gate of a program that is no replay.
func (p *point) checkArrival(a *actor) {
	if a.kind() == trace.End && panicking() && p.level != protocol.FreeRun {
		p.hit(a, protocol.Sighting{}, a.options[0], reflect.Value{})
	}
	if p.watching && p.mode == running {
		p.alert()
	}
	if len(p.breakpoints) == 0 {
		return
	}
	if !a.offering {
		p.check(a, a.options[0], reflect.Value{}, false)
		return
	}
	if p.checkLine(a) {
		return
	}
	for i, o := range a.offers {
		option := a.options[i]
		if !o.ready && option.Kind == trace.Recv && p.watchesReceives(option) {
			// A sender may have passed the gate, and not yet have come to the channel.
			if sender, _ := p.peer(option.Object, trace.Send, a, blocked, operating); sender != nil && len(sender.offers) == 1 {
				o.message, o.ready = sender.offers[0].message, true
			}
		}
		certain := len(a.options) == 1 && option.Kind == trace.Send
		hit := (certain || o.ready) && p.check(a, option, o.message, false)
		if !hit && option.Kind == trace.Send && p.checkReceiver(a, option, o.message) || hit {
			if len(a.options) > 1 && option.Object != nil {
				a.preferred, a.insists = i+1, false
			}
			return
		}
	}
}

// checkLine finds a breakpoint on the line of a channel operation as a whole, which need not be ready for that.
func (p *point) checkLine(a *actor) bool {
	for i := range p.breakpoints {
		if b := &p.breakpoints[i]; b.Line != 0 && b.Condition == nil && b.Covers(a.kind(), p.decoded(a.at)) {
			var message reflect.Value
			option := gate.Option{Kind: a.kind(), Site: a.at}
			if len(a.options) == 1 {
				option, message = a.options[0], a.offers[0].message
			}
			p.hit(a, protocol.Sighting{Breakpoint: b.Number}, option, message)
			return true
		}
	}
	return false
}

// checkReceiver looks at the goroutine that waits for what sender is about to send.
func (p *point) checkReceiver(sender *actor, option gate.Option, message reflect.Value) bool {
	if t := p.things[option.Object]; t == nil || t.sent > t.received || !p.watchesReceives(option) {
		return false
	}
	receiver, index := p.peer(option.Object, trace.Recv, sender, blocked, operating)
	return receiver != nil && receiver.reported != receiver.events+1 && p.check(receiver, receiver.options[index], message, false)
}

// watchesReceives reports whether a breakpoint may apply to the receives from an option's channel.
func (p *point) watchesReceives(option gate.Option) bool {
	t := p.things[option.Object]
	return t != nil && slices.ContainsFunc(p.breakpoints, func(b protocol.Breakpoint) bool {
		return slices.Contains(b.Kinds, trace.Recv) && b.CoversChannel(p.decoded(option.Site), t.id, p.decoded(t.site))
	})
}

// check holds an actor's next event, or its latest if done is set, against the breakpoints.
func (p *point) check(a *actor, option gate.Option, message reflect.Value, done bool) (hit bool) {
	for i := range p.breakpoints {
		b := &p.breakpoints[i]
		if !p.covers(b, a, option) || b.Type != "" && !hasType(message, b.Type) {
			continue
		}
		sighting := protocol.Sighting{Breakpoint: b.Number, Done: done}
		if b.Condition != nil {
			scope := p.scope(a)
			scope.Message, scope.Unsettled = message, true
			holds, err := scope.Holds(b.Condition)
			if err == nil && !holds || errors.Is(err, inspect.ErrOtherType) || err != nil && !message.IsValid() && mentionsMessage(b.Condition) && a.offering {
				continue
			} else if err != nil {
				sighting.Error = err.Error()
			}
		}
		hit = true
		if p.scanning {
			p.scanned(a, sighting)
		} else {
			p.hit(a, sighting, option, message)
			break
		}
	}
	return hit
}

func (p *point) covers(b *protocol.Breakpoint, a *actor, option gate.Option) bool {
	at := p.decoded(option.Site)
	if !b.Covers(option.Kind, at) && (b.Line == 0 || !b.Covers(option.Kind, p.decoded(a.at))) {
		return false
	}
	if t := p.things[option.Object]; t != nil {
		return b.CoversChannel(at, t.id, p.decoded(t.site))
	}
	return b.CoversChannel(at, "", new(site.Site))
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

func (a *actor) identify(sighting *protocol.Sighting) {
	sighting.Goroutine, sighting.Seq = a.number, a.events
	if sighting.Done {
		sighting.Seq--
	}
}

func (p *point) scanned(a *actor, sighting protocol.Sighting) {
	a.identify(&sighting)
	if len(p.hits) <= protocol.MaxScanned {
		p.hits = append(p.hits, sighting)
	}
}

func (p *point) hit(a *actor, sighting protocol.Sighting, option gate.Option, message reflect.Value) {
	a.identify(&sighting)
	a.reported, a.message = sighting.Seq+1, message
	if len(p.hits) < maxHits {
		sighting.Name, sighting.Operation = a.id, p.describe(deed{Option: option, message: message, closed: sighting.Done && a.latest.closed})
		p.hits = append(p.hits, sighting)
	}
	switch {
	case p.level == protocol.FreeRun && p.report != nil: // the program may end before the server has its turn
		p.report(p.hits)
		p.hits = nil
	case p.level != protocol.FreeRun && p.mode == running:
		p.alert()
	}
}

// alert begins a halt, and has the server complete it.
func (p *point) alert() {
	p.beginHalt()
	select {
	case p.wake <- struct{}{}:
	default:
	}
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
