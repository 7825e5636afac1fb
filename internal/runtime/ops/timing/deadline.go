package timing

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"
	"weak"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// In a replay or under a [gate.Clock], a deadline must not pass in real time. A context of ddgen's own
// would make its children report Canceled instead of DeadlineExceeded, so the
// context stays package context's, made with a deadline far away. Its timer and
// its deadline are then taken over.

// Postponed is the timeout for a context whose deadline is to be taken over.
const Postponed = never

// timeless hides a parent's deadline, so that package context gives the child a timer of its own.
type timeless struct{ Context }

func (timeless) Deadline() (time.Time, bool) { return time.Time{}, false }

// String is the name that package context gives the parent.
func (t timeless) String() string {
	if named, ok := t.Context.(fmt.Stringer); ok {
		return named.String()
	}
	return reflect.TypeOf(t.Context).String()
}

// field returns the address of an unexported field of one of package context's structs, having checked its type.
// That package's lock is not taken. So deadline is written only before the program has the context, and cause is read only
// once the context has ended, after which it never changes. timer may be stale if the parent ends meanwhile, and is then spent.
func field[T any](ctx Context, name string) *T {
	f := reflect.ValueOf(ctx).Elem().FieldByName(name)
	if !f.IsValid() || f.Type() != reflect.TypeFor[T]() {
		panic("ddgen: cannot control a context's deadline on this version of Go; upgrade ddgen")
	}
	return (*T)(unsafe.Pointer(f.UnsafeAddr()))
}

// held has the contexts whose deadlines a replay holds, by their numbers in the recording.
var held container.Cache[Scope]

// hold gives a postponed context its true deadline.
//
//go:norace
func (s *Scope) hold(ctx Context, recorded *trace.Record, deadline Deadline, inherited time.Time, inherits bool) {
	var due time.Time
	var left time.Duration
	clock := gate.Installed.Clock
	if recorded != nil {
		due, left = decodeTime(recorded.Payload), time.Duration(recorded.Value)
	} else {
		due = clock.Now().Add(deadline.Timeout)
		if deadline.At != nil {
			due = *deadline.At
		}
	}
	if deadline.At != nil && due.Equal(*deadline.At) {
		due = *deadline.At // with its zone
	}
	own := !inherits || due.Before(inherited)
	if !own {
		due = inherited
	}
	*field[time.Time](ctx, "deadline") = due
	real := *field[*time.Timer](ctx, "timer")
	if real == nil { // its parent has ended
		return
	}
	real.Stop()
	s.trigger = trigger{timer: weak.Make(real), armed: race.Release()}
	switch {
	case !own:
	case recorded != nil && recorded.Flags&trace.Expired != 0 && recorded.Cause.Object == 0 || recorded == nil && !due.After(clock.Now()):
		s.trigger.Ring()
		<-ctx.Done()
	default:
		mayExpire := recorded != nil && !gate.Script().Cancelled(recorded.Object)
		// Natively its running timer would keep the context alive, for those who have only its channel.
		if clock != nil || mayExpire {
			s.trigger.pinned = real
		}
		if clock != nil {
			s.alarm = &gate.Alarm{Site: s.site, Ringer: &s.trigger}
			clock.Set(s.alarm, due)
		}
		if recorded != nil {
			s.recorded = recorded.Object
			held.Add(recorded.Object, s)
		}
		if mayExpire {
			gate.Installed.Recording.Expire(recorded.Object, left, s)
		}
	}
}

// expire lets the deadline pass that a recorded event saw had passed.
//
//go:norace
func expire(g *goroutine.G, recorded *trace.Record) {
	if recorded.Flags&trace.Expired != 0 {
		letExpire(g, recorded.Cause.Object)
	}
}

// letExpire takes a context's number in the recording, or 0 for none.
//
//go:norace
func letExpire(g *goroutine.G, context uint64) {
	if context == 0 || g.Bubble != 0 {
		return
	}
	if s := held.Get(context); s != nil {
		s.Ring()
	}
}

// Ring implements [gate.Ringer] for a deadline that a replay holds.
//
//go:norace
func (s *Scope) Ring() {
	expireBelow(s.recorded)
	s.trigger.Ring()
}

// expireBelow lets the deadlines pass that did so, perhaps unnoticed, before a context above them ended.
//
//go:norace
func expireBelow(recorded uint64) {
	for _, below := range gate.Script().ExpiredBelow(recorded) {
		s := held.Get(below)
		if s == nil {
			continue
		}
		if ctx := s.context(); ctx != nil && quietErr(ctx) == nil {
			s.trigger.Ring()
			for tries := 0; quietErr(ctx) == nil; tries++ {
				race.Pause(tries)
			}
		}
	}
}
