package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// A plan is a change that has been checked.
type plan struct {
	assign    func()
	transfers []transfer
	current   *transfer
	taken     reflect.Value
}

// A transfer is a send or a receive of the editor's.
type transfer struct {
	channel   unsafe.Pointer
	value     reflect.Value
	sends     bool
	peer      *actor // at the gate, and needed for the other half
	peerIndex int
	partner   *actor // the peer, or the parked goroutine that takes part
}

// plan is called with the mutex held. It fills in the channels of edit, unless that comes from a recording.
func (p *point) plan(edit *protocol.Edit) (planned *plan, err error) {
	r, planned := &edit.Request, new(plan)
	if p.level == protocol.FreeRun {
		return nil, errors.New("nothing can be changed at the level free; choose another with 'level'")
	}
	a := p.byNumber.Get(r.Goroutine)
	if r.Op == protocol.Set {
		if err := checkStill(a); err != nil || r.Expr == nil || r.Value == nil {
			return nil, cmp.Or(err, errIncomplete)
		}
		planned.assign, err = p.editScope(a).Assignment(r.Expr, r.Value)
		return planned, err
	}
	from, err := p.editable(r.Object, &edit.Object)
	if err != nil {
		return nil, err
	}
	if r.Op == protocol.Insert {
		if r.Value == nil {
			return nil, errIncomplete
		}
		value, err := p.editScope(a).Value(r.Value, from.Element)
		if err != nil {
			return nil, err
		}
		return planned, p.planSend(planned, from, value)
	}
	if err := p.planReceive(planned, from, r.Index); err != nil || r.Op == protocol.Extract {
		return planned, err
	}
	to, err := p.editable(r.Target, &edit.Target)
	switch {
	case err != nil:
		return nil, err
	case to.Element != from.Element:
		return nil, fmt.Errorf("%s carries %s, and %s carries %s", from.name, inspect.TypeName(from.Element), to.name, inspect.TypeName(to.Element))
	case to.thing == from.thing && planned.transfers[0].partner != nil:
		return nil, fmt.Errorf("a waiting sender would take the room in %s", to.name)
	case to.thing == from.thing:
		to.Length--
	}
	return planned, p.planSend(planned, to, planned.taken)
}

var errIncomplete = errors.New("the request is incomplete")

// An editedChannel is one that may be changed.
type editedChannel struct {
	channel.View
	thing   *thing
	address unsafe.Pointer
	name    string
}

func (p *point) editable(number uint64, origin *protocol.Count) (c editedChannel, err error) {
	c.thing = p.find(func(t *thing) bool {
		return origin.Goroutine == 0 && t.object.Number == number || origin.Goroutine != 0 && t.origin == *origin
	})
	if c.thing == nil || c.thing.object.Class != trace.ClassChannel {
		return c, errGone
	}
	c.View, err = peek(c.thing.object, 0)
	if err != nil {
		return c, err
	}
	c.address, c.name, *origin = object.Thing(c.thing.object), p.nameOf(c.thing), c.thing.origin
	if p.isShared(c.thing, c.View) {
		return c, fmt.Errorf("uninstrumented code also uses %s, so a change to it could not be replayed; instrument that code with --deps", c.name)
	}
	return c, nil
}

// partner finds who can do the other half of a transfer that the buffer alone cannot.
func (p *point) partner(t *transfer, c editedChannel, kind trace.Kind, except *actor) bool {
	t.partner, _ = p.peer(c.thing.object, kind, except, blocked)
	if t.partner == nil && c.Capacity == 0 {
		t.peer, t.peerIndex = p.peer(c.thing.object, kind, except, held)
		t.partner = t.peer
	}
	return t.partner != nil
}

func (p *point) planSend(planned *plan, c editedChannel, value reflect.Value) error {
	t := transfer{channel: c.address, value: value, sends: true}
	var busy *actor
	if len(planned.transfers) > 0 {
		busy = planned.transfers[0].partner
	}
	switch met := p.partner(&t, c, trace.Recv, busy); {
	case c.Closed:
		return fmt.Errorf("%s is closed", c.name)
	case !met && c.Capacity == 0:
		return fmt.Errorf("%s has no buffer, and no goroutine is at a receive from it", c.name)
	case !met && c.Length == c.Capacity:
		return fmt.Errorf("%s is full: its buffer holds %d", c.name, c.Capacity)
	}
	planned.transfers = append(planned.transfers, t)
	return nil
}

// planReceive takes out the message that has index others before it. For that, all the rest must go round once.
func (p *point) planReceive(planned *plan, c editedChannel, index int) error {
	first := transfer{channel: c.address}
	count := 1
	switch met := p.partner(&first, c, trace.Send, nil); {
	case c.Length == 0 && (!met || c.Closed):
		return fmt.Errorf("%s has no message", c.name)
	case index < 0 || index >= max(c.Length, 1):
		return fmt.Errorf("%s has no message %d: it holds %d", c.name, index+1, c.Length)
	case index > 0 && (met || c.Closed):
		return fmt.Errorf("only the first message can leave %s, as it is closed or has a waiting sender", c.name)
	case index > 0:
		count = c.Length
	}
	for i := range count {
		first.value = reflect.New(c.Element).Elem()
		planned.transfers = append(planned.transfers, first)
		if i == index {
			planned.taken = first.value
		} else {
			planned.transfers = append(planned.transfers, transfer{channel: c.address, value: first.value, sends: true})
		}
	}
	return nil
}
