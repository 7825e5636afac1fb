package debugger

import (
	"errors"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// Each change is made by a goroutine of its own, an editor, whose sends and receives are
// events like any other. Its Start is later in Lamport time than all that came before, and its
// End earlier than all that comes after. So the trace says at which cut a replay must make it again.

// change makes one of the console's changes, and returns the message that it took, if it took one.
func (p *point) change(r *protocol.Request) (reply protocol.Reply, err error) {
	var planned *plan
	edit := protocol.Edit{Request: *r}
	p.locked(func() { planned, err = p.plan(&edit) })
	if err != nil || r.Check {
		return reply, err
	}
	reply.Branched = p.branch()
	p.settle()
	var at site.Text
	p.locked(func() {
		p.unfreeze()
		for a := range p.actors {
			if a.state == paused {
				edit.After = append(edit.After, a.number)
			}
		}
		at = p.editSite(r.Text)
	})
	p.settle()
	done, started := make(chan error, 1), make(chan *actor, 1)
	go func() { done <- p.edit(at, &edit, planned, started) }()
	err = p.assist(<-started, planned, done)
	reply.Stop = p.halt(protocol.Arrived)
	p.locked(func() { reply.Text = p.describe(deed{message: planned.taken}).Message })
	return reply, err
}

// editSite is called with the mutex held.
func (p *point) editSite(command string) site.Text {
	p.edits++
	return site.Site{Package: "ddgen", Function: "console", Ordinal: p.edits, File: "console", Line: p.edits, Name: "console", Source: command}.Encode()
}

// assist lets each peer that stands at the gate come to meet the editor, once that waits for it.
func (p *point) assist(editor *actor, planned *plan, done <-chan error) error {
	var wait backoff
	for began := now(); now()-began < 10*time.Second; wait.pause() {
		if len(done) > 0 {
			return <-done
		}
		var t *transfer
		p.locked(func() {
			if c := planned.current; editor.state == blocked && c != nil && c.peer != nil && c.peer.state == held {
				t = c
			}
		})
		if t == nil {
			continue
		}
		// Others that wait to do the same would come before the editor.
		for channel.Requeue(channel.ObjectOf(t.channel), t.sends, editor.g) {
			p.settle()
		}
		p.locked(func() {
			t.peer.preferred, t.peer.insists = t.peerIndex+1, true
			t.peer.release()
		})
		p.awaitStill(t.peer, time.Second)
	}
	return errors.New("the change is not complete: the goroutine at the channel's other end has not taken part")
}

// edit runs as the editor, which it sends to started.
func (p *point) edit(at site.Text, edit *protocol.Edit, planned *plan, started chan<- *actor) (err error) {
	g, id := goroutine.Current()
	g.Begin(goroutine.Life{ID: id, Number: gate.Identify(gate.Birth{Site: at, Name: protocol.Editor})})
	p.locked(func() {
		a := p.actorOf(g)
		a.editor = true
		started <- a
	})
	p.raiseFloor()
	gate.Before(g, trace.Start, at, nil)
	start := gate.StartEvent(g, at)
	start.Flags, start.Payload = trace.Foreign, []byte(protocol.Editor)
	g.Log(nil, &start)
	g.Note(&trace.Record{Kind: trace.Edit, Site: start.Site, Payload: protocol.Encode(edit)})
	gate.After(g)
	if planned.assign != nil {
		p.locked(planned.assign)
	}
	for i := range planned.transfers {
		t := &planned.transfers[i]
		p.locked(func() { planned.current = t })
		if !channel.Transfer(at, t.channel, t.value, t.sends, t.peer != nil) {
			err = errors.New("the change is not complete: uninstrumented code has used the channel meanwhile")
			break
		}
	}
	p.raiseFloor()
	gate.End(g, at, false)
	p.raiseFloor()
	return err
}

func (p *point) raiseFloor() { p.locked(func() { p.floor.Store(uint64(p.lamport)) }) }
