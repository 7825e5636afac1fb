package debugger

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file tells the console what the halted program is like. It is all called with the point's mutex held.

// The limits of a list.
const (
	maxListed   = 20_000
	maxMessages = 1000 // of one channel that is asked for
	fewMessages = 8    // of each in a list
	valueBudget = 10_000
)

var errGone = errors.New("the program no longer has that channel")

func peek(o *object.Object, limit int) (channel.View, error) {
	if !channel.Readable() {
		return channel.View{}, errors.New("ddgen cannot look into a channel on this version of Go; upgrade ddgen")
	} else if address := object.Thing(o); address != nil {
		return channel.Peek(address, limit), nil
	}
	return channel.View{}, errGone
}

func checkStill(a *actor) error {
	switch {
	case a == nil:
		return errors.New("the goroutine has ended")
	case !a.still():
		return errors.New("the goroutine is not at a recorded operation, so its variables cannot be seen")
	}
	return nil
}

// unsettled reports whether some of the program's code is known to be running.
func (p *point) unsettled() bool {
	for a := range p.actors {
		if !a.editor && a.standing() == protocol.Running {
			return true
		}
	}
	return false
}

// scope returns what names mean to a, which may be nil.
func (p *point) scope(a *actor) *inspect.Scope {
	scope := &inspect.Scope{Channel: p.channelNamed, Describe: p.describeChannel, Unsettled: true}
	if a != nil {
		scope.Stack, scope.Frame = &a.stack, a.frame
	}
	return scope
}

// editScope is the scope of a halted goroutine, with only what a replay would see there too.
func (p *point) editScope(a *actor) *inspect.Scope {
	if checkStill(a) != nil {
		a = nil
	}
	scope := p.scope(a)
	scope.Unsettled = p.unsettled()
	switch {
	case a == nil:
	case a.state == paused:
		scope.Message = a.message
	case len(a.offers) == 1:
		scope.Message = a.offers[0].message
		if a.kind() != trace.Send {
			scope.Message = reflect.Value{}
		}
	}
	return scope
}

// printScope adds the message that the goroutine is about to receive.
func (p *point) printScope(a *actor) *inspect.Scope {
	scope := p.editScope(a)
	if checkStill(a) != nil || scope.Message.IsValid() {
		return scope
	}
	for i := range a.offers {
		scope.Message = a.message
		if !a.message.IsValid() {
			scope.Message = p.nextMessage(a, i)
		}
		if scope.Message.IsValid() {
			break
		}
	}
	return scope
}

// nextMessage returns what a case would send, or what there is for it to receive.
func (p *point) nextMessage(a *actor, index int) reflect.Value {
	option := a.options[index]
	if option.Kind == trace.Send {
		return a.offers[index].message
	} else if p.things[option.Object] == nil {
		return reflect.Value{}
	}
	if view, _ := peek(option.Object, 1); len(view.Messages) > 0 {
		return view.Messages[0]
	}
	return reflect.Value{}
}

// channelNamed returns the only channel that was made into a name, if there is such a one.
func (p *point) channelNamed(name string) (found reflect.Value) {
	for o, t := range p.things {
		if o.Class != trace.ClassChannel || !protocol.Abbreviates(name, p.decoded(t.site).Name) {
			continue
		}
		if view, err := peek(o, 0); err == nil && found.IsValid() {
			return reflect.Value{}
		} else if address := object.Thing(o); err == nil {
			found = reflect.NewAt(reflect.ChanOf(reflect.BothDir, view.Element), unsafe.Pointer(&address)).Elem()
		}
	}
	return found
}

func (p *point) describeChannel(address unsafe.Pointer) string {
	if t := p.things[channel.ObjectOf(address)]; t != nil {
		return "(" + p.nameOf(t) + ")"
	}
	return ""
}

func (p *point) nameOf(t *thing) string {
	return cmp.Or(p.decoded(t.site).Name, t.id, t.object.Class.String()+" "+strconv.FormatUint(t.object.Number, 10))
}

func (p *point) describe(d deed) protocol.Operation {
	described := protocol.Operation{Kind: d.Kind, Site: d.Site, Name: p.decoded(d.Site).Name, Closed: d.closed}
	if d.Object != nil {
		described.Object = d.Object.Number
	}
	if t := p.things[d.Object]; t != nil && t.object.Made {
		described.Name = p.nameOf(t)
	}
	if d.message.IsValid() {
		scope := p.scope(nil)
		scope.Unsettled = p.mode != halted && p.inner == nil
		described.Message = scope.Format(d.message)
	}
	return described
}

func (p *point) listGoroutines(r *protocol.Request) (reply protocol.Reply) {
	unsettled := p.unsettled()
	for _, a := range p.sorted() {
		if r.Goroutine != 0 && a.number != r.Goroutine || a.editor {
			continue
		} else if len(reply.Goroutines) == maxListed {
			reply.Omitted++
			continue
		}
		g := protocol.Goroutine{
			Number: a.number, ID: a.id, Function: a.function, GoID: a.goID, Events: a.events, Standing: a.standing(),
			Status: a.status, Since: a.since, Latest: p.describe(a.latest), Clock: a.clock.Read(now()),
		}
		if a.number == 1 {
			g.ID, g.Function = "main", "main"
		}
		if a.still() {
			g.Site, g.Options = a.at, p.describeOptions(a)
		}
		if a.still() && r.Values && !unsettled {
			deep := valuejson.Deep{Channel: channel.Number, Budget: valueBudget, Typed: true}
			g.Values = string(deep.Variables(a.frame.Shown()))
			if a.latest.message.IsValid() {
				g.Latest.Message = string(deep.Message(a.latest.message))
			}
		} else if r.Values {
			g.Latest.Message = ""
		}
		for _, call := range a.calls {
			g.Calls = append(g.Calls, protocol.Operation{Kind: trace.Call, Site: call, Name: p.decoded(call).Name})
		}
		reply.Goroutines = append(reply.Goroutines, g)
	}
	return reply
}

func (p *point) describeOptions(a *actor) (options []protocol.Operation) {
	if a.state == paused {
		return nil
	}
	for i, option := range a.options {
		d := deed{Option: option}
		if i < len(a.offers) {
			d.message = p.nextMessage(a, i)
		}
		options = append(options, p.describe(d))
	}
	return options
}

// isShared reports whether uninstrumented code has made a channel, has moved its messages, or waits on it.
func (p *point) isShared(t *thing, view channel.View) bool {
	if t.foreign || !t.object.Made || t.sent-t.received != uint64(view.Length) && p.inner == nil {
		return true
	} else if !view.Awaited {
		return false
	}
	sender, _ := p.peer(t.object, trace.Send, nil, blocked, operating)
	receiver, _ := p.peer(t.object, trace.Recv, nil, blocked, operating)
	return sender == nil && receiver == nil
}

func (p *point) listObjects(r *protocol.Request) (reply protocol.Reply) {
	p.sweep()
	if r.Expr != nil {
		t := p.things[channel.ObjectOf(p.printScope(p.byNumber.Get(r.Goroutine)).ChannelIn(r.Expr))]
		if t == nil {
			return reply
		}
		r.Object = t.object.Number
	}
	var things []*thing
	for o, t := range p.things {
		if r.Object == 0 || o.Number == r.Object {
			things = append(things, t)
		}
	}
	slices.SortFunc(things, func(a, b *thing) int { return cmp.Compare(a.object.Number, b.object.Number) })
	reply.Omitted = max(0, len(things)-maxListed)
	scope := p.editScope(nil)
	for _, t := range things[:min(len(things), maxListed)] {
		o := protocol.Object{
			Number: t.object.Number, ID: t.id, Class: t.object.Class, Site: t.site, Events: t.events,
			Sent: t.sent, Received: t.received, Holders: slices.Clone(t.holders), Counter: t.counter,
		}
		if o.Class != trace.ClassChannel || p.addContents(&o, t, r, scope) {
			reply.Objects = append(reply.Objects, o)
		}
	}
	return reply
}

// addContents reports false if the channel is gone.
func (p *point) addContents(o *protocol.Object, t *thing, r *protocol.Request, scope *inspect.Scope) bool {
	limit := fewMessages
	if r.Object != 0 || r.Values {
		limit = maxMessages
	}
	view, err := peek(t.object, limit)
	if err != nil {
		return !errors.Is(err, errGone)
	}
	o.Element, o.Length, o.Capacity, o.Closed, o.Foreign = inspect.TypeName(view.Element), view.Length, view.Capacity, view.Closed, p.isShared(t, view)
	for _, message := range view.Messages {
		if deep := (valuejson.Deep{Channel: channel.Number, Budget: valueBudget, Typed: true}); !r.Values {
			o.Messages = append(o.Messages, scope.Format(message))
		} else if !scope.Unsettled {
			o.Messages = append(o.Messages, string(deep.Message(message)))
		}
	}
	return true
}
