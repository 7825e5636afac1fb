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

// This file tells the console what the halted program is like. It is all called with the debugger's mutex held.

// The limits of a list.
const (
	maxListed   = 20_000
	maxMessages = 1000 // of one channel that is asked for
	fewMessages = 8    // of each in a list
	valueBudget = 10_000
)

var errGone = errors.New("the program no longer has that channel")

// newEncoder returns what writes values as JSON, for predicates.
func newEncoder() *valuejson.Deep {
	return &valuejson.Deep{Channel: channel.Number, Budget: valueBudget, Typed: true}
}

func peek(o *object.Object, limit int) (channel.View, error) {
	if !channel.Readable() {
		return channel.View{}, errors.New("ddgen cannot look into a channel on this version of Go; upgrade ddgen")
	} else if address := object.Address(o); address != nil {
		return channel.Peek(address, limit), nil
	}
	return channel.View{}, errGone
}

func checkStill(gs *goroutineState) error {
	switch {
	case gs == nil:
		return errors.New("the goroutine has ended")
	case !gs.still():
		return errors.New("the goroutine is not at a recorded operation, so its variables cannot be seen")
	}
	return nil
}

// unsettled reports whether some of the program's code is known to be running.
func (d *debugger) unsettled() bool {
	for gs := range d.goroutines {
		if !gs.editor && gs.publicState() == protocol.Running {
			return true
		}
	}
	return false
}

// scope returns what names mean to a goroutine, which may be nil.
func (d *debugger) scope(gs *goroutineState) *inspect.Scope {
	scope := &inspect.Scope{Channel: d.channelNamed, Describe: d.describeChannel, Unsettled: true}
	if gs != nil {
		scope.Stack, scope.Frame = &gs.stack, gs.frame
	}
	return scope
}

// editScope is the scope of a halted goroutine, with only what a replay would see there too.
func (d *debugger) editScope(gs *goroutineState) *inspect.Scope {
	if checkStill(gs) != nil {
		gs = nil
	}
	scope := d.scope(gs)
	scope.Unsettled = d.unsettled()
	switch {
	case gs == nil:
	case gs.state == paused:
		scope.Message = gs.message
	case len(gs.offers) == 1 && gs.kind() == trace.Send:
		scope.Message = gs.offers[0].message
	}
	return scope
}

// printScope adds the message that the goroutine is about to receive.
func (d *debugger) printScope(gs *goroutineState) *inspect.Scope {
	scope := d.editScope(gs)
	if checkStill(gs) != nil || scope.Message.IsValid() {
		return scope
	}
	if len(gs.offers) > 0 {
		scope.Message = gs.message
	}
	for i := 0; i < len(gs.offers) && !scope.Message.IsValid(); i++ {
		scope.Message = d.nextMessage(gs, i)
	}
	return scope
}

// nextMessage returns what a case would send, or what there is for it to receive.
func (d *debugger) nextMessage(gs *goroutineState, index int) reflect.Value {
	option := gs.options[index]
	if option.Kind == trace.Send {
		return gs.offers[index].message
	} else if d.objects[option.Object] == nil {
		return reflect.Value{}
	}
	if view, _ := peek(option.Object, 1); len(view.Messages) > 0 {
		return view.Messages[0]
	}
	return reflect.Value{}
}

// channelNamed returns the only channel that was made into a name, if there is such a one.
func (d *debugger) channelNamed(name string) (found reflect.Value) {
	for o, obj := range d.objects {
		if o.Class != trace.ClassChannel || obj.site.InLibrary() || !protocol.Abbreviates(name, d.decoded(obj.site).Name) {
			continue
		}
		if view, err := peek(o, 0); err == nil && found.IsValid() {
			return reflect.Value{}
		} else if address := object.Address(o); err == nil {
			// A channel value is one pointer to the runtime's channel, so address can stand for a variable of its type.
			found = reflect.NewAt(reflect.ChanOf(reflect.BothDir, view.Element), unsafe.Pointer(&address)).Elem()
		}
	}
	return found
}

func (d *debugger) describeChannel(address unsafe.Pointer) string {
	if obj := d.objects[channel.ObjectOf(address)]; obj != nil {
		return "(" + d.nameOf(obj) + ")"
	}
	return ""
}

func (d *debugger) nameOf(obj *objectState) string {
	return cmp.Or(protocol.NameAt(d.decoded(obj.site)), obj.id, obj.object.Class.String()+" "+strconv.FormatUint(obj.object.Number, 10))
}

func (d *debugger) describe(op operation) protocol.Operation {
	described := protocol.Operation{Kind: op.Kind, Name: protocol.NameAt(d.decoded(op.Site)), Closed: op.closed, Begins: op.begins}
	described.Site, described.Inner = protocol.Place(op.Site, op.call)
	if op.Object != nil {
		described.Object = op.Object.Number
	}
	if obj := d.objects[op.Object]; obj != nil && (obj.object.Made || op.Site.InLibrary()) {
		described.Name = d.nameOf(obj)
	}
	if op.message.IsValid() {
		scope := d.scope(nil)
		scope.Unsettled = d.mode != halted && d.inner == nil
		described.Message = scope.Format(op.message)
	}
	return described
}

func (d *debugger) listGoroutines(r *protocol.Request) (reply protocol.Reply) {
	unsettled := d.unsettled()
	for _, gs := range d.sorted() {
		if r.Goroutine != 0 && gs.number != r.Goroutine || gs.editor {
			continue
		} else if len(reply.Goroutines) == maxListed {
			reply.Omitted++
			continue
		}
		latest := gs.latest
		if gs.state != paused && latest.Site.InLibrary() {
			latest = gs.lastOwn
		}
		g := protocol.Goroutine{
			Number: gs.number, ID: gs.id, Function: gs.function, GoID: gs.goID, Events: gs.events, State: gs.publicState(),
			Status: gs.status, Since: gs.since, Latest: d.describe(latest), Clock: gs.clock.Read(now()), Library: gs.isLibrarys(), Folded: gs.library.passed,
		}
		if gs.still() {
			g.Site, g.Inner = protocol.Place(gs.at, gs.library.call)
			g.Options = d.describeOptions(gs)
		}
		if gs.still() && r.Values && !unsettled {
			deep := newEncoder()
			g.Values = string(deep.Variables(gs.frame.Shown()))
			if latest.message.IsValid() {
				g.Latest.Message = string(deep.Message(latest.message))
			}
		} else if r.Values {
			g.Latest.Message = ""
		}
		for _, call := range gs.calls {
			g.Calls = append(g.Calls, protocol.Operation{Kind: trace.Call, Site: call, Name: d.decoded(call).Name})
		}
		reply.Goroutines = append(reply.Goroutines, g)
	}
	return reply
}

func (d *debugger) describeOptions(gs *goroutineState) (options []protocol.Operation) {
	if gs.state == paused {
		return nil
	}
	for i, option := range gs.options {
		op := operation{Option: option, call: gs.library.call, begins: gs.library.begins}
		if i < len(gs.offers) {
			op.message = d.nextMessage(gs, i)
		}
		options = append(options, d.describe(op))
	}
	return options
}

// isShared reports whether uninstrumented code has made a channel, has moved its messages, or waits on it.
func (d *debugger) isShared(obj *objectState, view channel.View) bool {
	if obj.foreign || !obj.object.Made || obj.sent-obj.received != uint64(view.Length) && d.inner == nil {
		return true
	} else if !view.Awaited {
		return false
	}
	sender, _ := d.peer(obj.object, trace.Send, nil, blocked, operating)
	receiver, _ := d.peer(obj.object, trace.Recv, nil, blocked, operating)
	return sender == nil && receiver == nil
}

func (d *debugger) listObjects(r *protocol.Request) (reply protocol.Reply) {
	d.sweep()
	if r.Expr != nil {
		obj := d.objects[channel.ObjectOf(d.printScope(d.byNumber.Get(r.Goroutine)).ChannelIn(r.Expr))]
		if obj == nil {
			return reply
		}
		r.Object = obj.object.Number
	}
	var objects []*objectState
	for o, obj := range d.objects {
		if o.Number == r.Object || r.Object == 0 && (!r.Values || !obj.site.InLibrary()) {
			objects = append(objects, obj)
		}
	}
	slices.SortFunc(objects, func(x, y *objectState) int { return cmp.Compare(x.object.Number, y.object.Number) })
	if len(objects) > maxListed { // the user's are not to be crowded out
		objects = slices.DeleteFunc(objects, func(obj *objectState) bool { return obj.site.InLibrary() })
	}
	reply.Omitted = max(0, len(objects)-maxListed)
	scope := d.editScope(nil)
	for _, obj := range objects[:min(len(objects), maxListed)] {
		o := protocol.Object{
			Number: obj.object.Number, ID: obj.id, Class: obj.object.Class, Site: obj.site, Events: obj.events,
			Sent: obj.sent, Received: obj.received, Holders: slices.Clone(obj.holders), Counter: obj.counter,
		}
		if o.Class != trace.ClassChannel || d.addContents(&o, obj, r, scope) {
			reply.Objects = append(reply.Objects, o)
		}
	}
	return reply
}

// addContents reports false if the channel is gone.
func (d *debugger) addContents(o *protocol.Object, obj *objectState, r *protocol.Request, scope *inspect.Scope) bool {
	limit := fewMessages
	if r.Object != 0 || r.Values {
		limit = maxMessages
	}
	view, err := peek(obj.object, limit)
	if err != nil {
		return !errors.Is(err, errGone)
	}
	o.Element, o.Length, o.Capacity, o.Closed, o.Foreign = inspect.TypeName(view.Element), view.Length, view.Capacity, view.Closed, d.isShared(obj, view)
	for _, message := range view.Messages {
		if !r.Values {
			o.Messages = append(o.Messages, scope.Format(message))
		} else if !scope.Unsettled {
			o.Messages = append(o.Messages, string(newEncoder().Message(message)))
		}
	}
	return true
}
