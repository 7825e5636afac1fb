// Package course works out where a replay of one process can stand still, and how to move between such cuts.
//
// A replay keeps more order than the history has: all of each object's events follow
// each other, an unbuffered send and its receive are one, and a console's change
// comes after all that preceded it. Every cut that this package returns respects that.
package course

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// A Cut has a count of events for each goroutine, by its number. No function changes one that it is given.
type Cut []uint32

// A Ref names an event. The zero Ref names none.
type Ref struct{ Goroutine, Seq uint32 }

// Holds reports whether an event lies before the cut.
func (c Cut) Holds(event Ref) bool { return event.Goroutine == 0 || event.Seq < c[event.Goroutine] }

// Includes reports whether every event before other lies before c.
func (c Cut) Includes(other Cut) bool {
	for g, count := range other {
		if count > c[g] {
			return false
		}
	}
	return true
}

// Events returns how many lie before the cut.
func (c Cut) Events() (total uint64) {
	for _, count := range c {
		total += uint64(count)
	}
	return total
}

// Join returns the events that lie before either cut.
func (c Cut) Join(other Cut) Cut {
	joined := slices.Clone(c)
	for g, count := range other {
		joined[g] = max(joined[g], count)
	}
	return joined
}

// An Event is what a course keeps of one.
type Event struct {
	Kind    trace.Kind
	Flags   trace.Flags
	timed   bool // it waits for time to pass
	Site    uint32
	Object  uint32
	Lamport uint32
	order   uint32
	era     uint32
	cause   struct{ object, order uint32 }
}

// An edit is a change that a console made. Its events are those from start to end in Lamport time.
type edit struct {
	start, end    uint32
	before, after Cut
}

// A Course is the events of one trace.
type Course struct {
	Ending     replay.Ending
	Exits      bool          // some goroutine may end the process
	LongestRun time.Duration // as in [replay.Script]
	Panics     Ref           // the event at which a panic ends the process, if one does

	lanes   [][]Event
	spawns  []Ref   // the Go of each goroutine
	objects [][]Ref // the events of each
	origins []uint32
	edits   []edit
	end     Cut
}

// ErrEmpty is the error of a trace with no events.
var ErrEmpty = errors.New("the run has no events")

var errRange = errors.New("the trace is damaged, or too long for the console")

// Load reads the whole trace of a process.
func Load(process *history.Process) (*Course, error) {
	file := process.Trace
	script, err := replay.NewScript(file)
	if err != nil {
		return nil, err
	}
	if script.Goroutines < 2 {
		return nil, ErrEmpty
	}
	if limit := uint64(file.Size); script.Goroutines > limit || script.Objects > limit {
		return nil, errRange
	}
	t := &Course{
		Ending: script.Ending, LongestRun: script.LongestRun, lanes: make([][]Event, script.Goroutines), spawns: make([]Ref, script.Goroutines),
		objects: make([][]Ref, script.Objects), origins: make([]uint32, script.Objects), end: make(Cut, script.Goroutines),
	}
	for _, g := range process.Goroutines {
		if g.Number() < script.Goroutines {
			t.lanes[g.Number()] = make([]Event, 0, min(g.Events, uint64(file.Size)))
		}
	}
	for number := range file.Goroutines() {
		if err := t.read(file, uint32(number)); err != nil {
			return nil, err
		}
		lane := t.lanes[number]
		t.end[number] = uint32(len(lane))
		exit, ok := script.Exit(number)
		t.Exits = t.Exits || ok
		if ok && len(lane) > 0 && (exit.Certain || lane[len(lane)-1].Kind == trace.End) {
			t.end[number]--
			if lane[len(lane)-1].Flags&trace.Panicked != 0 {
				t.Panics = Ref{uint32(number), t.end[number]}
			}
		}
	}
	slices.SortFunc(t.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	for i := range t.edits {
		e := &t.edits[i]
		e.before, e.after = t.earlier(t.end, e.start), t.earlier(t.end, e.end+1)
	}
	return t, nil
}

func (t *Course) read(file *trace.File, number uint32) error {
	lane, editor := t.lanes[number], false
	cursor := file.Cursor(uint64(number))
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if r.Kind == trace.Declare {
			t.origins[r.Object] = r.Site
		}
		if !r.Kind.IsEvent() {
			continue
		}
		if r.Seq != uint64(len(lane)) || r.Lamport >= math.MaxUint32 || r.Order > uint64(file.Size) || r.Object != 0 && r.Order == 0 {
			return errRange
		}
		e := Event{
			Kind: r.Kind, Flags: r.Flags, timed: replay.WaitsForTime(r), Site: r.Site, Object: uint32(r.Object),
			Lamport: uint32(r.Lamport), order: uint32(r.Order), era: uint32(r.Era),
		}
		e.cause.object, e.cause.order = uint32(r.Cause.Object), uint32(r.Cause.Order)
		ref := Ref{number, uint32(len(lane))}
		lane = append(lane, e)
		if r.Object != 0 {
			list := &t.objects[r.Object]
			if missing := int(r.Order) - len(*list); missing > 0 {
				*list = append(*list, make([]Ref, missing)...)
			}
			(*list)[r.Order-1] = ref
		}
		switch r.Kind {
		case trace.Go:
			t.spawns[r.Value] = ref
		case trace.Start:
			editor = string(r.Payload) == protocol.Editor
		}
	}
	t.lanes[number] = lane
	if editor {
		t.edits = append(t.edits, edit{start: lane[0].Lamport, end: lane[len(lane)-1].Lamport})
	}
	return cursor.Err()
}

// Start returns the cut before the first event.
func (t *Course) Start() Cut { return make(Cut, len(t.lanes)) }

// End returns the last cut at which the process is still there.
func (t *Course) End() Cut { return slices.Clone(t.end) }

// Edited reports whether a console has changed the run.
func (t *Course) Edited() bool { return len(t.edits) > 0 }

// IsEdit reports whether a goroutine that has events makes a change for a console.
func (t *Course) IsEdit(goroutine uint32) bool {
	return t.editAt(t.lanes[goroutine][0].Lamport) != nil && t.spawns[goroutine] == Ref{}
}

// Alive reports whether a goroutine of the program's has been started before a cut, and has not ended.
func (t *Course) Alive(c Cut, goroutine uint32) bool {
	if int(goroutine) >= len(c) {
		return false
	} else if had := c[goroutine]; had > 0 {
		return t.lanes[goroutine][had-1].Kind != trace.End
	}
	return goroutine == 1 || t.spawns[goroutine] != Ref{} && c.Holds(t.spawns[goroutine])
}

// Event returns an event, or nil if the trace has none of that name.
func (t *Course) Event(ref Ref) *Event {
	if int(ref.Goroutine) >= len(t.lanes) || int(ref.Seq) >= len(t.lanes[ref.Goroutine]) {
		return nil
	}
	return &t.lanes[ref.Goroutine][ref.Seq]
}

// Events yields all but those of a console's changes, a goroutine at a time.
func (t *Course) Events() iter.Seq2[Ref, *Event] {
	return func(yield func(Ref, *Event) bool) {
		for g, lane := range t.lanes {
			for seq := range lane {
				if e := &lane[seq]; t.editAt(e.Lamport) == nil && !yield(Ref{uint32(g), uint32(seq)}, e) {
					return
				}
			}
		}
	}
}

func (t *Course) editAt(lamport uint32) *edit {
	for i := range t.edits {
		if e := &t.edits[i]; e.start <= lamport && lamport <= e.end {
			return e
		}
	}
	return nil
}

// Origin returns the site at which an object was made, or first used.
func (t *Course) Origin(object uint32) uint32 { return t.origins[object] }

// Compare orders events so that each cause comes before its effects.
func (t *Course) Compare(a, b Ref) int {
	return cmp.Or(cmp.Compare(t.Event(a).Lamport, t.Event(b).Lamport), cmp.Compare(a.Goroutine, b.Goroutine))
}

// Latest returns the Lamport time of a cut's latest event.
func (t *Course) Latest(c Cut) (lamport uint32) {
	for g, count := range c {
		if count > 0 {
			lamport = max(lamport, t.lanes[g][count-1].Lamport)
		}
	}
	return lamport
}

func (t *Course) on(object, order uint32) Ref {
	if int(object) >= len(t.objects) || order == 0 || int(order) > len(t.objects[object]) {
		return Ref{}
	}
	return t.objects[object][order-1]
}

// Mate returns the other half of an unbuffered message, or none.
func (t *Course) Mate(ref Ref) Ref {
	switch e := t.Event(ref); {
	case e.Kind == trace.Send && e.Flags&trace.Direct != 0:
		return t.on(e.Object, e.order+1)
	case e.Kind == trace.Recv:
		if send := t.on(e.Object, e.order-1); send != (Ref{}) && t.Event(send).Flags&trace.Direct != 0 {
			return send
		}
	}
	return Ref{}
}

// causes returns what must have happened before an event, beside its goroutine's earlier ones. Its mate may be among them.
func (t *Course) causes(ref Ref) [3]Ref {
	e := t.Event(ref)
	causes := [3]Ref{t.on(e.Object, e.order-1), t.on(e.cause.object, e.cause.order)}
	if ref.Seq == 0 {
		causes[2] = t.spawns[ref.Goroutine]
	}
	return causes
}
