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

// A plan is a change that has been checked, so that it can be made whole.
type plan struct {
	assign    func() // nil unless it sets a variable
	transfers []transfer
	current   *transfer     // the one that the editor is at
	taken     reflect.Value // gets the message that is extracted or forwarded
}

// A transfer is a send or a receive of the editor's.
type transfer struct {
	channel   unsafe.Pointer
	value     reflect.Value
	sends     bool
	peer      *goroutineState // at the gate, and needed for the other half
	peerIndex int
	partner   *goroutineState // the peer, or the parked goroutine that takes part
}

// plan is called with the mutex held. It fills in the channels of edit, unless that comes from a recording.
func (d *debugger) plan(edit *protocol.Edit) (planned *plan, err error) {
	r, planned := &edit.Request, new(plan)
	gs := d.byNumber.Get(r.Goroutine)
	if r.Op == protocol.Set {
		if err := checkStill(gs); err != nil || r.Expr == nil || r.Value == nil {
			return nil, cmp.Or(err, errIncomplete)
		}
		planned.assign, err = d.editScope(gs).Assignment(r.Expr, r.Value)
		return planned, err
	}
	from, err := d.editable(r.Object, &edit.Object)
	if err != nil {
		return nil, err
	}
	if r.Op == protocol.Insert {
		if r.Value == nil {
			return nil, errIncomplete
		}
		value, err := d.editScope(gs).Value(r.Value, from.Element)
		if err != nil {
			return nil, err
		}
		return planned, d.planSend(planned, from, value)
	}
	if err := d.planReceive(planned, from, r.Index); err != nil || r.Op == protocol.Extract {
		return planned, err
	}
	to, err := d.editable(r.Target, &edit.Target)
	switch {
	case err != nil:
		return nil, err
	case to.Element != from.Element:
		return nil, fmt.Errorf("%s carries %s, and %s carries %s", from.name, inspect.TypeName(from.Element), to.name, inspect.TypeName(to.Element))
	case to.state == from.state && planned.transfers[0].partner != nil:
		return nil, fmt.Errorf("a waiting sender would take the room in %s", to.name)
	case to.state == from.state:
		to.Length--
	}
	return planned, d.planSend(planned, to, planned.taken)
}

var errIncomplete = errors.New("the request is incomplete")

// An editedChannel is one that may be changed.
type editedChannel struct {
	channel.View
	state   *objectState
	address unsafe.Pointer
	name    string
}

// editable finds a channel by its origin, which holds in every replay, or else by its number, and then sets the origin.
func (d *debugger) editable(number uint64, origin *protocol.Count) (c editedChannel, err error) {
	for o, obj := range d.objects {
		if origin.Goroutine == 0 && o.Number == number || origin.Goroutine != 0 && obj.origin == *origin {
			c.state = obj
			break
		}
	}
	if c.state == nil || c.state.object.Class != trace.ClassChannel {
		return c, errGone
	}
	c.View, err = peek(c.state.object, 0)
	if err != nil {
		return c, err
	}
	c.address, c.name, *origin = object.Address(c.state.object), d.nameOf(c.state), c.state.origin
	if d.isShared(c.state, c.View) {
		return c, fmt.Errorf("uninstrumented code also uses %s, so a change to it could not be replayed", c.name)
	}
	return c, nil
}

// partner finds who can do the other half of a transfer that the buffer alone cannot.
func (d *debugger) partner(t *transfer, c editedChannel, kind trace.Kind, except *goroutineState) bool {
	t.partner, _ = d.peer(c.state.object, kind, except, blocked)
	if t.partner == nil && c.Capacity == 0 {
		t.peer, t.peerIndex = d.peer(c.state.object, kind, except, held)
		t.partner = t.peer
	}
	return t.partner != nil
}

func (d *debugger) planSend(planned *plan, c editedChannel, value reflect.Value) error {
	t := transfer{channel: c.address, value: value, sends: true}
	var busy *goroutineState
	if len(planned.transfers) > 0 {
		busy = planned.transfers[0].partner
	}
	switch met := d.partner(&t, c, trace.Recv, busy); {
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

// planReceive takes out the message at an index. Unless that is the first, it receives all of them and sends the others again.
func (d *debugger) planReceive(planned *plan, c editedChannel, index int) error {
	first := transfer{channel: c.address}
	count := 1
	switch met := d.partner(&first, c, trace.Send, nil); {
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
