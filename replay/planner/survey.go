package planner

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file reads a trace into what a [Planner] works on.

// A lane is one goroutine.
type lane struct {
	number uint64
	events []event
	// borders cut the events into segments. The first is the goroutine's birth.
	borders []border
	logged  []loggedMessage
	spawn   ref
	waits   []trace.Want // of a Block after its last event
	refused []uint32     // the sites of its Refusal notes
	// If epochs were dropped, the events from hole on have a Seq that is higher than their index by lost.
	hole int32
	lost uint64
}

// A ref names an event by the indices of its lane and in that lane.
type ref struct{ lane, index int32 }

var (
	none    = ref{-1, 0}
	dropped = ref{-2, 0} // it was in an epoch that the trace no longer has
)

type event struct {
	lamport, order uint64
	// link is a send's receive, a Go's Start, the other half of a lock's use, and any other event's cause.
	link       ref
	object     int32 // -1 if it has none
	era, epoch uint32
	kind       trace.Kind
	flags      trace.Flags
}

func (e *event) moment() checkpoint.Moment {
	return checkpoint.Moment{Era: uint64(e.era), Epoch: uint64(e.epoch), Tick: 2 * e.lamport}
}

type loggedMessage struct {
	index int32 // of the receive
	kept  bool
	value []byte
}

// A border is where a segment begins: at a birth, a loop's first head, a checkpoint, or where events were dropped.
type border struct {
	at              int32 // the index of the segment's first event
	checkpoint.Note       // of a first head, only the Head and Loops
	role            role
	site            uint32
	moment          checkpoint.Moment
}

type role uint8

const (
	birth role = iota
	firstHead
	checkpointed
	beforeHole
)

type object struct {
	number, capacity uint64
	class            trace.Class // 0 if its declaration was dropped
	events           []ref       // by order
	shared           bool        // several goroutines use it
	foreign          bool        // it is a channel that uninstrumented code made or used
	rests            []int       // of a wait group; see findRests
	starts           bool        // it is a timer that started goroutines
}

func (l *lane) seq(index int32) uint64 {
	if index >= l.hole {
		return uint64(index) + l.lost
	}
	return uint64(index)
}

// index is the inverse of seq. It gives the hole for a dropped event.
func (l *lane) index(seq uint64) int32 {
	if seq > uint64(l.hole) {
		seq = max(seq, uint64(l.hole)+l.lost) - l.lost
	}
	return int32(min(seq, uint64(len(l.events))))
}

func (l *lane) ended() bool {
	return len(l.events) > 0 && (l.events[len(l.events)-1].kind == trace.End || l.events[len(l.events)-1].kind == trace.Quit)
}

// segmentOf returns the last segment that begins at or before an index.
func (l *lane) segmentOf(index int32) int {
	next, _ := slices.BinarySearchFunc(l.borders, index+1, func(b border, at int32) int { return cmp.Compare(b.at, at) })
	return next - 1
}

func (l *lane) end(segment int) int32 {
	if segment+1 < len(l.borders) {
		return l.borders[segment+1].at
	}
	return int32(len(l.events))
}

func (l *lane) loggedAt(index int32) *loggedMessage {
	if i, found := slices.BinarySearchFunc(l.logged, index, func(m loggedMessage, at int32) int { return cmp.Compare(m.index, at) }); found {
		return &l.logged[i]
	}
	return nil
}

// A surveyor has what is needed only until all is linked.
type surveyor struct {
	*Planner
	causes   []cause
	children map[uint64]ref
	deltas   map[ref]int64 // of wait groups
	recent   [16]int32     // objects, by their numbers
}

type cause struct {
	of     ref
	object int32
	order  uint64
}

var errTooLong = errors.New("a goroutine has too many events for a replay to be planned")

func (s *surveyor) objectOf(number uint64) int32 {
	recent := &s.recent[number%uint64(len(s.recent))]
	if int(*recent) < len(s.objects) && s.objects[*recent].number == number {
		return *recent
	}
	known, ok := s.numbered[number]
	if !ok {
		known = int32(len(s.objects))
		if len(s.objects) == cap(s.objects) { // append grows a long list by only a quarter
			s.objects = slices.Grow(s.objects, len(s.objects))
		}
		s.numbered[number], s.objects = known, append(s.objects, object{number: number, events: make([]ref, 0, 4)})
	}
	*recent = known
	return known
}

func (s *surveyor) readLane(number uint64) error {
	l := &lane{number: number, spawn: none, borders: []border{{}}, hole: math.MaxInt32}
	here, entered := int32(len(s.lanes)), map[uint64]bool{}
	s.lanes = append(s.lanes, l)
	if s.file.Horizon == 0 {
		l.events = make([]event, 0, min(countEvents(s.file, number), math.MaxInt32))
		s.causes = slices.Grow(s.causes, cap(l.events)/2)
	}
	cursor := s.file.Kept(number)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		at := int32(len(l.events))
		if at == math.MaxInt32-1 {
			return errTooLong
		}
		if r.Seq > l.seq(at) && l.lost == 0 {
			l.hole, l.lost, l.borders = at, r.Seq-uint64(at), append(l.borders, border{at: at, role: beforeHole, Note: l.borders[len(l.borders)-1].Note})
		}
		if r.Kind.IsEvent() {
			s.readEvent(l, ref{here, at}, r)
		} else {
			s.readNote(l, r, entered)
		}
	}
	if s.file.Horizon != 0 && l.lost == 0 && !l.ended() && s.file.Cursor(number).Next() == nil {
		l.borders = append(l.borders, border{at: int32(len(l.events)), role: beforeHole})
	}
	// A first head is known only from a later checkpoint. Among borders with no event between, the count of loops tells the order.
	slices.SortStableFunc(l.borders[1:], func(a, b border) int {
		if a.at != b.at || a.role == beforeHole || b.role == beforeHole {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(cmp.Compare(a.Loops, b.Loops), cmp.Compare(a.role, b.role))
	})
	return cursor.Err()
}

func countEvents(file *trace.File, goroutine uint64) (count uint64) {
	cursor := file.Cursor(goroutine)
	cursor.SkipTo(math.MaxUint64)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		count = r.Seq + 1
	}
	return count
}

func (s *surveyor) readEvent(l *lane, at ref, r *trace.Record) {
	e := event{lamport: uint64(r.Lamport), order: r.Order, link: none, object: -1, era: uint32(r.Era), epoch: uint32(r.Epoch), kind: r.Kind, flags: r.Flags}
	if r.Object != 0 {
		e.object = s.objectOf(r.Object)
		o := &s.objects[e.object]
		o.shared = o.shared || len(o.events) > 0 && o.events[0].lane != at.lane
		o.events, o.starts = append(o.events, at), o.starts || r.Kind == trace.Start
		o.foreign = o.foreign || r.Flags&(trace.Foreign|trace.Unsure) != 0
	}
	if r.Kind == trace.Add || r.Kind == trace.Done {
		s.deltas[at] = r.Value
	}
	if r.Kind == trace.Go {
		s.children[uint64(r.Value)] = at
	} else if r.Cause.Order != 0 {
		s.causes = append(s.causes, cause{at, s.objectOf(r.Cause.Object), r.Cause.Order})
	}
	l.events, l.waits = append(l.events, e), l.waits[:0]
}

func (s *surveyor) readNote(l *lane, r *trace.Record, entered map[uint64]bool) {
	at := int32(len(l.events))
	switch r.Kind {
	case trace.Declare:
		o := &s.objects[s.objectOf(r.Object)]
		o.class, o.capacity, o.foreign = trace.Class(r.Value), r.Order, o.foreign || r.Flags&trace.Foreign != 0
	case trace.Block:
		l.waits = append(l.waits[:0], r.Waits...)
	case trace.Message:
		l.logged = append(l.logged, loggedMessage{at, r.Value != 0, slices.Clone(r.Payload)})
	case trace.Refusal:
		if !slices.Contains(l.refused, r.Site) {
			l.refused = append(l.refused, r.Site)
		}
	case trace.Checkpoint:
		note, ok := checkpoint.ParseNote(slices.Clone(r.Payload))
		if !ok || note.Entered > r.Seq {
			return
		}
		if first := l.index(note.Entered); !entered[note.Loop] && (note.Entered <= uint64(l.hole) || l.seq(first) == note.Entered) {
			head := border{at: first, role: firstHead, site: r.Site, Note: checkpoint.Note{Head: checkpoint.Head{Loop: note.Loop, Round: note.First}, Loops: note.Loop}}
			place := len(l.borders)
			if note.Entered == uint64(l.hole) { // it comes before the border of the hole
				place = slices.IndexFunc(l.borders, func(b border) bool { return b.role == beforeHole })
			}
			l.borders = slices.Insert(l.borders, place, head)
		}
		entered[note.Loop] = true
		moment := checkpoint.Moment{Era: r.Era, Epoch: r.Epoch, Tick: 2*uint64(r.Lamport) + 1}
		l.borders = append(l.borders, border{at, note, checkpointed, r.Site, moment})
	}
}

// link orders each object's events, and turns causes into refs.
func (s *surveyor) link() {
	for i := range s.objects {
		s.sortEvents(&s.objects[i])
	}
	for _, c := range s.causes {
		effect := s.event(c.of)
		effect.link = s.find(&s.objects[c.object], c.order)
		if effect.link.lane >= 0 && effect.kind == trace.Recv {
			if send := s.event(effect.link); send.kind == trace.Send {
				send.link = c.of
			}
		}
	}
	for i := range s.objects {
		switch o := &s.objects[i]; o.class {
		case trace.ClassMutex, trace.ClassRWMutex:
			s.pairLocks(o)
		case trace.ClassWaitGroup:
			s.findRests(o)
		}
	}
	for i, l := range s.lanes {
		if spawn, ok := s.children[l.number]; ok && int(spawn.lane) < i {
			l.spawn, s.event(spawn).link = spawn, ref{int32(i), 0}
		}
	}
}

func (s *surveyor) sortEvents(o *object) {
	byOrder := func(a, b ref) int { return cmp.Compare(s.event(a).order, s.event(b).order) }
	const few = 8
	if len(o.events) <= few {
		slices.SortFunc(o.events, byOrder)
		return
	}
	sorted := make([]ref, len(o.events))
	for i := range sorted {
		sorted[i] = none
	}
	for _, at := range o.events {
		place := s.event(at).order - 1
		if place >= uint64(len(sorted)) || sorted[place] != none { // some were dropped
			slices.SortFunc(o.events, byOrder)
			return
		}
		sorted[place] = at
	}
	o.events = sorted
}

// place returns where among an object's events the one with an order is, or would be.
func (p *Planner) place(o *object, order uint64) (int, bool) {
	if order-1 < uint64(len(o.events)) && p.event(o.events[order-1]).order == order {
		return int(order - 1), true
	}
	return slices.BinarySearchFunc(o.events, order, func(at ref, order uint64) int { return cmp.Compare(p.event(at).order, order) })
}

func (p *Planner) find(o *object, order uint64) ref {
	if i, found := p.place(o, order); found {
		return o.events[i]
	}
	return dropped
}

func (p *Planner) event(at ref) *event { return &p.lanes[at.lane].events[at.index] }
