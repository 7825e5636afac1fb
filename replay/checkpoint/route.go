package checkpoint

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Route tells a replay which events to execute, and how to do without the others.
type Route struct {
	// Parts has the goroutines that run, by increasing number.
	Parts []Part
	// Gaps are the stretches of each object's events that are left out, and that an executed event follows.
	Gaps []Gap
	// Capacities has the channels that are used although their making is left out.
	Capacities map[uint64]uint64
	// Partial says that the program is not to end by itself.
	Partial bool
}

// A Gap runs from the event after After up to Last, by their orders on Object.
type Gap struct{ Object, After, Last uint64 }

// A Part is what one goroutine executes.
type Part struct {
	Goroutine uint64
	Limit     uint64 // it stops before this event
	Cut       uint64 // no goroutine waits for its events from this one on, as a debugger may hold it there
	Jumps     []Jump
	Checks    []Check
	Steps     []Step // by Seq
}

// Never is a Limit or a Cut that is not reached.
const Never = math.MaxUint64

// A Jump passes over rounds of a loop.
type Jump struct {
	From        Head
	Round       uint64 // that it leads to
	Seq, Resume uint64 // the events that it leaves out are from Seq up to Resume
	Loops       uint64 // as in a Note
	// Others can count on what the goroutine did before the jump from Leave on, and on its effect from Arrive on.
	Leave, Arrive Moment
	Flat          bool
	State         []byte
}

// A Check is a state that a goroutine must have at a head.
type Check struct {
	Head
	Flat bool
	Sum  uint64
}

// Sum stands for a state in a [Check].
func Sum(state []byte) uint64 { return wire.MixBytes(uint64(len(state)), state) }

// A Step says what is special about one event.
type Step struct {
	Seq uint64
	// After, unless it is zero, makes the event wait until all goroutines have come to all that is earlier.
	// That stands in for the order which events that are left out gave it.
	After  Moment
	Action Action
	Value  []byte
}

// An Action is done in place of a send or a receive, or beside it.
type Action uint8

// The actions.
const (
	Perform       Action = iota // as in any replay
	Compare                     // and the message must be Value, unless that is empty
	Drop                        // as Compare, but nothing is sent
	DeliverFlat                 // Value, which is from the log, is received
	DeliverDeep                 // Value, which is from the index, is received
	DeliverClosed               // the channel is found closed
)

// A Moment places an event in an order that puts each cause before its effects, and is near to that of real time.
type Moment struct {
	Era, Epoch uint64
	Tick       uint64 // twice the Lamport time, so that a jump fits between two
}

// Last is after every event.
var Last = Moment{Era: math.MaxUint64}

// Compare orders moments.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(cmp.Compare(m.Era, other.Era), cmp.Compare(m.Epoch, other.Epoch), cmp.Compare(m.Tick, other.Tick))
}

// Part returns a goroutine's part, or nil if it does not run.
func (r *Route) Part(goroutine uint64) *Part {
	if i, found := slices.BinarySearchFunc(r.Parts, goroutine, func(p Part, g uint64) int { return cmp.Compare(p.Goroutine, g) }); found {
		return &r.Parts[i]
	}
	return nil
}

func (m Moment) append(data []byte) []byte { return wire.AppendNumbers(data, m.Era, m.Epoch, m.Tick) }
func scanMoment(s *wire.Scanner) Moment    { return Moment{s.Number(), s.Number(), s.Number()} }

// Append encodes the route.
func (r *Route) Append(data []byte) []byte {
	data = wire.AppendNumbers(data, bit(r.Partial), uint64(len(r.Gaps)), uint64(len(r.Capacities)), uint64(len(r.Parts)))
	for _, gap := range r.Gaps {
		data = wire.AppendNumbers(data, gap.Object, gap.After, gap.Last)
	}
	for object, capacity := range r.Capacities {
		data = wire.AppendNumbers(data, object, capacity)
	}
	for _, p := range r.Parts {
		data = wire.AppendNumbers(data, p.Goroutine, p.Limit, p.Cut, uint64(len(p.Jumps)), uint64(len(p.Checks)), uint64(len(p.Steps)))
		for _, j := range p.Jumps {
			data = wire.AppendNumbers(data, j.From.Loop, j.From.Round, j.Round, j.Seq, j.Resume, j.Loops)
			data = wire.AppendBytes(wire.AppendNumbers(j.Arrive.append(j.Leave.append(data)), bit(j.Flat)), j.State)
		}
		for _, c := range p.Checks {
			data = wire.AppendNumbers(data, c.Loop, c.Round, bit(c.Flat), c.Sum)
		}
		for _, s := range p.Steps {
			data = wire.AppendBytes(wire.AppendNumbers(s.After.append(wire.AppendNumbers(data, s.Seq)), uint64(s.Action)), s.Value)
		}
	}
	return data
}

// ParseRoute is the inverse of [Route.Append]. The result refers to data.
func ParseRoute(data []byte) (*Route, error) {
	s := wire.Scanner{Data: data}
	r := &Route{Partial: s.Number() != 0, Capacities: map[uint64]uint64{}}
	gaps, capacities, parts := s.Count(), s.Count(), s.Count()
	for range gaps {
		r.Gaps = append(r.Gaps, Gap{s.Number(), s.Number(), s.Number()})
	}
	for range capacities {
		object := s.Number()
		r.Capacities[object] = s.Number()
	}
	for range parts {
		p := Part{Goroutine: s.Number(), Limit: s.Number(), Cut: s.Number()}
		jumps, checks, steps := s.Count(), s.Count(), s.Count()
		for range jumps {
			p.Jumps = append(p.Jumps, Jump{Head{s.Number(), s.Number()}, s.Number(), s.Number(), s.Number(), s.Number(), scanMoment(&s), scanMoment(&s), s.Number() != 0, s.Bytes()})
		}
		for range checks {
			p.Checks = append(p.Checks, Check{Head{s.Number(), s.Number()}, s.Number() != 0, s.Number()})
		}
		for range steps {
			p.Steps = append(p.Steps, Step{s.Number(), scanMoment(&s), Action(s.Number()), s.Bytes()})
		}
		r.Parts = append(r.Parts, p)
	}
	if s.Failed || len(s.Data) > 0 {
		return nil, errors.New("the route is malformed")
	}
	return r, nil
}
