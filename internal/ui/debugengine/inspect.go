package debugengine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file inspects the program at the session's position. In a recording, that takes a replay.

// Goroutines returns those that are alive, by number, and how many more were too many to list.
func (s *Session) Goroutines(ctx context.Context) (_ []protocol.Goroutine, omitted int, _ error) {
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListGoroutines})
	return reply.Goroutines, reply.Omitted, err
}

// Stack returns a goroutine's calls as they would be without ddgen, the innermost first.
func (s *Session) Stack(ctx context.Context, goroutine uint64) (frames []stacks.Frame, _ error) {
	reply, err := s.query(ctx, protocol.Request{Op: protocol.Stack, Goroutine: goroutine})
	for _, stack := range stacks.Parse("goroutine 1 [halted]:\n" + reply.Text).Goroutines {
		frames = programFrames(stack.Frames)
	}
	return frames, err
}

// programFrames leaves out ddgen's.
func programFrames(frames []stacks.Frame) (kept []stacks.Frame) {
	isGo := func(f stacks.Frame) bool { return f.In("runtime.", "sync.", "internal/", "reflect.", "time.") }
	isOwn := func(f stacks.Frame) bool {
		return runtimepath.Machinery(f.Function) != "" || f.In(runtimepath.Module+"/snapshot")
	}
	// What the innermost frame of ddgen's waits in is ddgen's too.
	if first := slices.IndexFunc(frames, func(f stacks.Frame) bool { return !isGo(f) }); first >= 0 && isOwn(frames[first]) {
		frames = frames[first:]
	}
	for i, f := range frames {
		// The literal that holds a select's native cases is called by the runtime, and calls nothing of the program's.
		parks := len(kept) == 0 && i+1 < len(frames) && runtimepath.Machinery(frames[i+1].Function) == "channel"
		if !isOwn(f) && !parks {
			kept = append(kept, f)
		}
	}
	return kept
}

// Variables returns those of the function in which a goroutine's operation stands.
func (s *Session) Variables(ctx context.Context, goroutine uint64) ([]protocol.Variable, error) {
	reply, err := s.query(ctx, protocol.Request{Op: protocol.Variables, Goroutine: goroutine})
	return reply.Variables, err
}

// Evaluate returns, as Go source, the value of an expression over a goroutine's variables.
func (s *Session) Evaluate(ctx context.Context, goroutine uint64, e *eval.Node) (string, error) {
	reply, err := s.query(ctx, protocol.Request{Op: protocol.Print, Goroutine: goroutine, Expr: e})
	return reply.Text, err
}

// An Object is a channel, a lock or a wait group.
type Object struct {
	protocol.Object
	Waiters []Waiter // the first in line first
}

// A Waiter is a goroutine that stands at an operation on an object.
type Waiter struct {
	ID        string
	Operation protocol.Operation
}

// Channels returns those that the program still has, each with its first few messages, and how many objects were too many to list.
func (s *Session) Channels(ctx context.Context) (_ []Object, omitted int, _ error) {
	objects, omitted, err := s.objects(ctx, 0)
	return slices.DeleteFunc(objects, func(o Object) bool { return o.Class != trace.ClassChannel }), omitted, err
}

// Locks is [Session.Channels] for locks and wait groups.
func (s *Session) Locks(ctx context.Context) (_ []Object, omitted int, _ error) {
	if err := s.ReplayWhole(ctx); err != nil {
		return nil, 0, err
	}
	objects, omitted, err := s.objects(ctx, 0)
	return slices.DeleteFunc(objects, func(o Object) bool { return o.Class == trace.ClassChannel }), omitted, err
}

// Channel returns one, with many more of its messages than a list has.
func (s *Session) Channel(ctx context.Context, name ChannelName) (*Object, error) {
	found, err := s.findChannel(ctx, name)
	if err != nil {
		return nil, err
	}
	objects, _, err := s.objects(ctx, found.Number)
	if err != nil || len(objects) == 0 { // the garbage collector has taken it meanwhile
		return &Object{Object: *found}, err
	}
	return &objects[0], nil
}

// ReplayWhole sees to it that the counts of events and messages which follow are exact. Otherwise
// a replay may come to the session's position by way of checkpoints, and count only from there.
func (s *Session) ReplayWhole(ctx context.Context) error {
	_, err := s.current(ctx, wholeReplay)
	return err
}

// objects returns all of them, or only the one with a number.
func (s *Session) objects(ctx context.Context, only uint64) (objects []Object, omitted int, _ error) {
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListObjects, Object: only})
	if err != nil {
		return nil, 0, err
	}
	goroutines, _, err := s.Goroutines(ctx)
	place := func(g protocol.Goroutine) uint64 {
		if g.State == protocol.Blocked {
			return g.Since
		}
		return math.MaxUint64
	}
	slices.SortStableFunc(goroutines, func(a, b protocol.Goroutine) int { return cmp.Compare(place(a), place(b)) })
	waiters := map[uint64][]Waiter{}
	for _, g := range goroutines {
		for _, option := range g.Options {
			waiters[option.Object] = append(waiters[option.Object], Waiter{g.ID, option})
		}
	}
	for _, o := range reply.Objects {
		objects = append(objects, Object{o, waiters[o.Number]})
	}
	return objects, reply.Omitted, err
}
