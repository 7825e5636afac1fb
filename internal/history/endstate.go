package history

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// An EndState is where a goroutine stood when its trace ended.
type EndState uint8

// The end states. A goroutine with any from Blocked on has a Block, and the later
// the state, the surer it is that the goroutine would have gone on.
const (
	Ended     EndState = iota // it returned, or it ended the program
	Panicked                  // it ended by a panic
	Unstarted                 // it has no events
	Running                   // or it waited for something that is not recorded, such as I/O
	Unknown                   // uninstrumented code started it, or recording stopped, so its end would not be recorded
	Blocked                   // it waited, and the trace shows no timer or uninstrumented user of what it wanted
	Wakeable                  // it waited, and a timer, a deadline or uninstrumented code might end that
	Sleeping                  // its sleep would have ended
	Released                  // what it waited for had become possible
)

func (s EndState) String() string {
	return [...]string{"ended", "panicked", "unstarted", "running", "unknown", "blocked", "wakeable", "sleeping", "released"}[s]
}

// EndState returns where g stood at the end. The walk must have reached the end.
func (w *Walk) EndState(g *Goroutine) EndState {
	switch {
	case g.Block != nil:
	case g.Dropped():
		return Unknown
	case g.Events == 0 && !g.Process.Trace.Stopped:
		return Unstarted
	case g.Last.Kind == trace.End && g.panicked:
		return Panicked
	case g.Last.Kind == trace.End || g.Last.Kind == trace.Quit || g.Last.Kind == trace.TestEnd && g.Origin == Test:
		return Ended
	case g.Process.Trace.Stopped:
		return Unknown
	case g.Origin == Main && g.Process.Quit == nil && g.Process.Trace.Exit != nil && g.Process.Trace.Exit.Status == 0:
		return Ended // the main function of a test binary is not instrumented
	case g.Origin == Adopted:
		return Unknown
	default:
		return Running
	}
	state := Blocked
	if g.Block.Sleep > 0 {
		state = Sleeping
	}
	for _, want := range g.Block.Wants {
		state = max(state, w.endStateWaitingFor(g, want))
	}
	return state
}

// endStateWaitingFor returns the end state of a goroutine that waits for want alone.
func (w *Walk) endStateWaitingFor(g *Goroutine, want Want) EndState {
	if want.Kind == trace.Sleep {
		return Sleeping
	}
	if want.Kind == trace.OSSignal {
		return Wakeable
	}
	if want.Kind.IsPipe() {
		return endStateOnPipe(g, want)
	}
	if !want.Object.Exists() {
		return Blocked
	}
	s, class := w.State(want.Object), want.Object.Class()
	possible, outside := false, s.Inexact
	switch want.Kind {
	case trace.Send:
		possible = s.Closed || !s.Inexact && s.Buffered() < s.capacity || s.capacity == 0 && w.anotherWants(g, trace.Recv, s)
		outside = outside || !want.Object.Made()
	case trace.Recv:
		possible = s.Closed || !s.Inexact && s.Buffered() > 0 || s.capacity == 0 && w.anotherWants(g, trace.Send, s)
		switch {
		case !want.Object.Made():
			outside = true
		case class == trace.ClassTimer:
			outside = s.Armed
		case class == trace.ClassContext:
			cancelled, expires := s.scope.ending()
			possible, outside = possible || cancelled, expires
		}
	case trace.Lock:
		possible = !s.isHeld()
	case trace.RLock: // a waiting writer keeps new readers out
		possible = !s.Holder.Exists() && (!s.isHeld() || !w.anotherWants(g, trace.Lock, s))
	case trace.Wait:
		possible = s.Counter <= 0 && !s.Inexact
	case trace.CondWait, trace.CondWake:
		possible = w.progress[g.Index].ticket <= s.woken
	case trace.Once:
		possible = s.Closed
	default:
		outside = true
	}
	switch {
	case possible:
		return Released
	case outside:
		return Wakeable
	}
	return Blocked
}

// Callers returns the user's calls that had led to the function in which g waited at the end, the nearest first.
// It returns none if the trace does not have them. It reads all of g's records.
func (g *Goroutine) Callers() (calls []*trace.Site) {
	var noted, last []uint32
	cursor := g.Process.Trace.Cursor(g.number)
	for r := cursor.Next(); r != nil && g.Block != nil; r = cursor.Next() {
		if r.Kind == trace.Block {
			last = noted
		}
		if !IsIncidental(r.Kind) {
			noted = r.Callers()
		}
	}
	for _, number := range last {
		calls = append(calls, g.Process.site(number))
	}
	return calls
}

type operation struct {
	kind   trace.Kind
	object Object
}

// waiters are the first and the last goroutine that waited for an operation at the end.
type waiters struct{ first, last *Goroutine }

func (w *Walk) anotherWants(g *Goroutine, kind trace.Kind, s *State) bool {
	if w.wanted == nil {
		w.wanted = map[operation]waiters{}
		for _, waiter := range w.run.Goroutines {
			if waiter.Block == nil {
				continue
			}
			for _, want := range waiter.Block.Wants {
				key := operation{want.Kind, want.Object}
				w.wanted[key] = waiters{cmp.Or(w.wanted[key].first, waiter), waiter}
			}
		}
	}
	found, ok := w.wanted[operation{kind, s.Object}]
	return ok && (found.first != g || found.last != g)
}

// State returns the present state of an object that a goroutine's Block wants,
// or of a lock that is held. Another object's state lasts only until the event
// at which it is [State.Final], and after that State returns nil.
func (w *Walk) State(object Object) *State {
	if object.Exists() && object.record().uses == forever {
		return w.state(object)
	}
	return w.states[object]
}

// Held returns the locks that are held at present, and each Once whose function is running.
func (w *Walk) Held() []*State {
	var held []*State
	for _, state := range w.states {
		if state.isHeld() {
			held = append(held, state)
		}
	}
	slices.SortFunc(held, func(a, b *State) int {
		return cmp.Or(cmp.Compare(a.Object.process.ID, b.Object.process.ID), cmp.Compare(a.Object.number, b.Object.number))
	})
	return held
}
