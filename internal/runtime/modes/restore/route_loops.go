package restore

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/internal/runtime/ops/loops"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A jumper escorts one execution of a loop that is restored or checked.
type jumper struct {
	follower
	*member
	subject
	deep    bool   // it needs an image
	passing uint64 // the round up to which a counted loop is being passed over, or 0
}

// A subject is a loop whose state is read.
type subject struct {
	at    site.Text
	facts checkpoint.Loop
	home  string
	image *heapcodec.Image
}

func subjectAt(at site.Text) subject {
	decoded, _ := at.Decode() // the rewriter made it
	return subject{at: at, facts: checkpoint.ParseLoop(decoded.Name), home: decoded.Package}
}

func (f follower) escort(g *goroutine.G, at site.Text, loop uint64) loops.Escort {
	m := f.memberOf(g)
	var attended, deep bool
	for _, j := range m.part.Jumps {
		if j.From.Loop == loop {
			attended, deep = true, deep || !j.Flat
		}
	}
	for _, check := range m.part.Checks {
		if check.Loop == loop {
			attended, deep = true, deep || !check.Flat
		}
	}
	if !attended {
		return nil
	}
	return &jumper{follower: f, member: m, subject: subjectAt(at), deep: deep}
}

// Reach implements [loops.Escort].
func (e *jumper) Reach(g *goroutine.G, l *loops.Loop, values []any) bool {
	if l.Round < e.passing {
		return true
	}
	var jump *checkpoint.Jump
	var check *checkpoint.Check
	if part := &e.part; len(part.Jumps) > 0 && part.Jumps[0].From == l.Head {
		jump, part.Jumps = &part.Jumps[0], part.Jumps[1:]
	}
	if part := &e.part; len(part.Checks) > 0 && part.Checks[0].Head == l.Head {
		check, part.Checks = &part.Checks[0], part.Checks[1:]
	}
	if jump == nil && check == nil && (!e.deep || e.image != nil) {
		return false
	}
	e.rest(e.member)
	if jump != nil {
		e.stage.BeginJump(g, jump)
	}
	// Only now is the state looked at, so that it shows what others have done to it while the jump was due.
	if err := e.visit(l, values, check, jump); err != nil {
		e.stage.Reject(g, e.at, err.Error())
	}
	if jump != nil {
		e.stage.EndJump(g, jump)
		g.Loops = jump.Loops
		if e.facts.Counted {
			e.passing = jump.Round
		} else {
			l.Round = jump.Round
		}
	}
	e.proceed(e.member)
	return jump != nil
}

// Assigned implements [loops.Escort].
func (e *jumper) Assigned() {
	if e.deep {
		heapcodec.Unpin()
	}
}

var (
	errOtherState = errors.New("it comes to a checkpoint in another state than it did")
	errUnfaithful = errors.New("its state reads back differently once it is restored")
)

// visit does all that is due at a head. If it leaves values to be assigned, the stack stays pinned for them.
func (e *jumper) visit(l *loops.Loop, values []any, check *checkpoint.Check, jump *checkpoint.Jump) (err error) {
	e.desk.Lock()
	defer e.leaveDesk()
	if e.deep {
		if !e.takeFloor(true) {
			return errors.New(neverStill)
		}
		heapcodec.Pin()
	}
	present := values
	if e.deep && e.image == nil {
		e.image, present = e.codec.Image(&e.facts, e.home, values), nil
	}
	if check != nil && checkpoint.Sum(e.encode(values, check.Flat)) != check.Sum {
		return errOtherState
	}
	var assigned []any
	switch {
	case jump == nil:
	case jump.Flat:
		assigned, err = e.decodeAll(jump.State, values)
	default:
		assigned, err = e.codec.Restore(e.image, jump.State, present)
	}
	if err == nil && jump != nil && !bytes.Equal(e.encode(slices.Concat(assigned, values[len(assigned):]), jump.Flat), jump.State) {
		err = errUnfaithful
	}
	l.Restored = assigned
	if len(assigned) == 0 {
		e.Assigned()
	}
	return err
}

func (e *jumper) encode(values []any, flat bool) []byte {
	if flat {
		data, _ := loops.AppendFlat(nil, values, e.channels.Number) // nothing matches no state
		return data
	}
	return e.codec.Capture(e.image, values).Data
}

func (e *jumper) decodeAll(data []byte, like []any) (values []any, err error) {
	for _, current := range like {
		value := reflect.New(reflect.TypeOf(current))
		data, err = e.channels.decodeFlat(data, value.Type().Elem(), value.UnsafePointer())
		if err != nil {
			return nil, err
		}
		values = append(values, value.Elem().Interface())
	}
	return values, nil
}
