package restore

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/internal/runtime/ops/loops"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A loopRestorer follows one execution of a loop that the route restores or checks.
type loopRestorer struct {
	follower
	execution
	part    *checkpoint.Part
	deep    bool   // it needs an image
	passing uint64 // the round up to which a counted loop is being passed over, or 0
}

func (f follower) enterLoop(g *goroutine.G, at site.Text, loop uint64) gate.LoopFollower {
	part := f.ahead.Part(g.Number)
	if part == nil {
		return nil
	}
	var onRoute, deep bool
	for _, jump := range part.Jumps {
		if jump.From.Loop == loop {
			onRoute, deep = true, deep || !jump.Flat
		}
	}
	for _, check := range part.Checks {
		if check.Loop == loop {
			onRoute, deep = true, deep || !check.Flat
		}
	}
	if !onRoute {
		return nil
	}
	return &loopRestorer{follower: f, execution: executionAt(at), part: part, deep: deep}
}

// Reach implements [gate.LoopFollower].
func (r *loopRestorer) Reach(g *goroutine.G, l *gate.LoopState, values []any) bool {
	if l.Round < r.passing {
		return true
	}
	var jump *checkpoint.Jump
	var check *checkpoint.Check
	if part := r.part; len(part.Jumps) > 0 && part.Jumps[0].From == l.Head {
		jump, part.Jumps = &part.Jumps[0], part.Jumps[1:]
	}
	if part := r.part; len(part.Checks) > 0 && part.Checks[0].Head == l.Head {
		check, part.Checks = &part.Checks[0], part.Checks[1:]
	}
	if jump == nil && check == nil && (!r.deep || r.image != nil) {
		return false
	}
	r.Arrive(g)
	if jump != nil {
		r.replayer.BeginJump(g, jump)
	}
	// Only now is the state looked at, so that it shows what others have done to it while the jump was due.
	if err := r.atHead(l, values, check, jump); err != nil {
		r.replayer.Reject(g, r.at, err.Error())
	}
	if jump != nil {
		r.replayer.EndJump(g, jump)
		g.Loops = jump.Loops
		if r.facts.Counted {
			r.passing = jump.Round
		} else {
			l.Round = jump.Round
		}
	}
	r.resume(g)
	return jump != nil
}

// Assigned implements [gate.LoopFollower].
func (r *loopRestorer) Assigned() {
	if r.deep {
		heapcodec.Unpin()
	}
}

var (
	errOtherState = errors.New("it comes to a checkpoint in another state than it did")
	errUnfaithful = errors.New("its state reads back differently once it is restored")
)

// atHead makes a check, a jump, both or neither. If it leaves values to be assigned, the stack stays pinned for them.
func (r *loopRestorer) atHead(l *gate.LoopState, values []any, check *checkpoint.Check, jump *checkpoint.Jump) (err error) {
	r.barrier.Lock()
	defer r.barrier.Unlock()
	if r.deep {
		if !r.barrier.Stop(false) {
			return errors.New(neverStill)
		}
		heapcodec.Pin()
	}
	present := values
	if r.deep && r.image == nil {
		r.image, present = r.codec.Image(&r.facts, r.home, values), nil
	}
	if check != nil && checkpoint.Sum(r.encode(values, check.Flat)) != check.Sum {
		return errOtherState
	}
	var assigned []any
	switch {
	case jump == nil:
	case jump.Flat:
		assigned, err = r.decodeAll(jump.State, values)
	default:
		assigned, err = r.codec.Restore(r.image, jump.State, present)
	}
	if err == nil && jump != nil && !bytes.Equal(r.encode(slices.Concat(assigned, values[len(assigned):]), jump.Flat), jump.State) {
		err = errUnfaithful
	}
	l.Restored = assigned
	if len(assigned) == 0 {
		r.Assigned()
	}
	return err
}

func (r *loopRestorer) encode(values []any, flat bool) []byte {
	if flat {
		data, _ := loops.AppendFlat(nil, values, r.channels.Number) // nothing matches no state
		return data
	}
	return r.codec.Capture(r.image, values).Data
}

func (r *loopRestorer) decodeAll(data []byte, like []any) (values []any, err error) {
	for _, current := range like {
		value := reflect.New(reflect.TypeOf(current))
		data, err = r.channels.decodeFlat(data, value.Type().Elem(), value.UnsafePointer())
		if err != nil {
			return nil, err
		}
		values = append(values, value.Elem().Interface())
	}
	return values, nil
}
