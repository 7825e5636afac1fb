package debugger

import (
	"errors"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/logging/trace"
)

// Each change is made by a goroutine of its own, an editor, whose sends and receives are
// events like any other. Its Start is later in Lamport time than all that came before, and its
// End earlier than all that comes after. So the trace says at which cut a replay must make it again.

// change makes one of the console's changes, and returns the message that it took, if it took one.
func (d *debugger) change(r *protocol.Request) (reply protocol.Reply, err error) {
	var planned *plan
	edit := protocol.Edit{Request: *r}
	d.locked(func() {
		err = protocol.ErrFreeRun
		if d.level != protocol.FreeRun {
			planned, err = d.plan(&edit)
		}
	})
	if err != nil || r.Check {
		return reply, err
	}
	d.branch()
	d.settle()
	var at site.Text
	d.locked(func() {
		d.unfreeze()
		for gs := range d.goroutines {
			if gs.state == paused {
				edit.After = append(edit.After, gs.number)
			}
		}
		at = d.editSite(r.Text)
	})
	d.settle()
	done, started := make(chan error, 1), make(chan *goroutineState, 1)
	go func() { done <- d.edit(at, &edit, planned, started) }()
	err = d.bringPeers(<-started, planned, done)
	reply.Stop = d.halt(protocol.Arrived)
	d.locked(func() { reply.Text = d.describe(operation{message: planned.taken}).Message })
	return reply, err
}

// editSite makes up the site of the next change. It is called with the mutex held.
func (d *debugger) editSite(command string) site.Text {
	d.edits++
	return site.Site{Package: "ddgen", Function: "console", Ordinal: d.edits, File: "console", Line: d.edits, Name: "console", Source: command}.Encode()
}

// bringPeers lets each peer that stands at the gate come to meet the editor, once that waits for it.
func (d *debugger) bringPeers(editor *goroutineState, planned *plan, done <-chan error) error {
	for poller := quiesce.NewPoller(nil); poller.Waited() < 10*time.Second; poller.Pause() {
		if len(done) > 0 {
			return <-done
		}
		var t *transfer
		d.locked(func() {
			if c := planned.current; editor.state == blocked && c != nil && c.peer != nil && c.peer.state == held {
				t = c
			}
		})
		if t == nil {
			continue
		}
		// Others that wait to do the same would come before the editor.
		for channel.Requeue(channel.ObjectOf(t.channel), t.sends, editor.g) {
			d.settle()
		}
		d.locked(func() {
			t.peer.preferred, t.peer.insists = t.peerIndex+1, true
			t.peer.release()
		})
		d.awaitStill(t.peer, time.Second)
	}
	return errors.New("the change is not complete: the goroutine at the channel's other end has not taken part")
}

// edit runs as the editor, which it sends to started.
func (d *debugger) edit(at site.Text, edit *protocol.Edit, planned *plan, started chan<- *goroutineState) (err error) {
	g, id := goroutine.Current()
	g.Begin(goroutine.Life{ID: id, Number: gate.Identify(gate.Origin{Site: at, Name: protocol.Editor})})
	d.locked(func() {
		gs := d.stateOf(g)
		gs.editor = true
		started <- gs
	})
	d.raiseFloor()
	gate.Before(g, trace.Start, at, nil)
	start := gate.StartEvent(g, at)
	start.Flags, start.Payload = trace.Foreign, []byte(protocol.Editor)
	g.Log(nil, &start)
	g.Note(&trace.Record{Kind: trace.Edit, Site: start.Site, Payload: wire.AppendMessage(nil, edit)})
	gate.After(g)
	if planned.assign != nil {
		d.locked(planned.assign)
	}
	for i := range planned.transfers {
		t := &planned.transfers[i]
		d.locked(func() { planned.current = t })
		if !channel.Transfer(at, t.channel, t.value, t.sends, t.peer != nil) {
			err = errors.New("the change is not complete: uninstrumented code has used the channel meanwhile")
			break
		}
	}
	d.raiseFloor()
	gate.End(g, at, false)
	d.raiseFloor()
	return err
}

// raiseFloor makes every event from now on later in Lamport time than every event so far.
func (d *debugger) raiseFloor() { d.locked(func() { d.floor.Store(uint64(d.lamport)) }) }
