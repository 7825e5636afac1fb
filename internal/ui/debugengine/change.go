package debugengine

import (
	"context"
	"errors"
	"fmt"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote"
)

// This file changes the program. In a recording, each change first branches into a new run.

// Edit makes a Set, an Insert, an Extract or a Forward for the selected goroutine, or fails and changes nothing. In place of
// the request's Object and Target it takes the names of channels. The request's Text comes back in [Jumped.Undone].
//
// It calls made as soon as the change is made, and so before the events that follow from it, with the channels that it has found
// and with the message that it has taken or the variable's new value. That is "" if the change has moved its own variable.
func (s *Session) Edit(ctx context.Context, request protocol.Request, names []ChannelName, made func(value string, channels []protocol.Object)) error {
	if err := s.ReplayWhole(ctx); err != nil { // the numbers of objects hold only in the process that is changed
		return err
	}
	request.Goroutine = s.selected
	var channels []protocol.Object
	for i, name := range names {
		found, err := s.findChannel(ctx, name)
		if err != nil {
			return err
		} else if i == 0 {
			request.Object = found.Number
		} else {
			request.Target = found.Number
		}
		channels = append(channels, *found)
	}
	reply, err := s.change(ctx, request)
	if err != nil {
		return err
	}
	value := reply.Text
	if request.Op == protocol.Set {
		value, _ = s.Evaluate(ctx, s.selected, request.Expr)
	}
	made(value, channels)
	_, err = s.report(ctx, reply)
	return err
}

// Choose lets the case with an index win, in the select of the goroutine with a name, and selects that goroutine.
// The index is negative for a plain send or receive. If the operation cannot be done yet, the goroutine gets the first place in line.
func (s *Session) Choose(ctx context.Context, goroutine string, index int) error {
	if s.level == protocol.FreeRun {
		return protocol.ErrFreeRun
	} else if err := s.ReplayWhole(ctx); err != nil {
		return err
	}
	g, err := s.Goroutine(ctx, goroutine)
	if err != nil {
		return err
	}
	reply, err := s.change(ctx, protocol.Request{Op: protocol.Choose, Goroutine: g.Number, Index: index})
	if err != nil && !errors.Is(err, remote.ErrGone) {
		return fmt.Errorf("%s: %w", g.ID, err)
	}
	s.selected = g.Number
	if stopped, err := s.report(ctx, reply); stopped {
		return err
	}
	return s.stopped(ctx, Stopped{})
}

// Branch leaves the recording at the session's position, and goes on live in a new run.
func (s *Session) Branch(ctx context.Context) error {
	if s.past == nil {
		return errors.New("the program is live already")
	}
	_, err := s.change(ctx, protocol.Request{Op: protocol.Branch})
	return err
}

// change makes a request that changes the program. With that a replay leaves its recording, and becomes the live process of a new run.
func (s *Session) change(ctx context.Context, request protocol.Request) (reply protocol.Reply, _ error) {
	p, err := s.current(ctx, wholeReplay)
	if err != nil {
		return reply, err
	}
	if s.past == nil {
		if err := s.sendBreakpoints(); err != nil {
			return reply, err
		}
		return p.call(request)
	}
	if request.Op != protocol.Branch { // a change that is refused must not leave a run behind
		check := request
		check.Check = true
		if reply, err := p.call(check); err != nil {
			return reply, err
		}
	}
	p.run, p.destination, err = s.newRun()
	if err != nil {
		return reply, err
	}
	s.branchTo(p)
	s.note("this is a new run from here on, %s; the recording stays as it is", p.runName())
	reply, err = p.call(request)
	return reply, errors.Join(err, p.syncRun())
}
