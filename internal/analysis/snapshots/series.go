package snapshots

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/ddgen/ddgen/internal/history"
)

// A Series is the snapshots of one process, with what its history says of them.
type Series struct {
	Process *history.Process
	// Unfold makes its snapshots list the goroutines and messages of libraries, and count their events.
	Unfold bool

	entries []entry          // by number
	objects []history.Object // by number

	colorings map[uint64]*coloring // by number
	byBirth   []*coloring
	colors    map[uint64]eventCount // how many events have each
	transfers map[sendKey]*transfer // the messages that cross some cut, and during the walk those not yet received
	bySend    []*transfer           // those that a protocol must report, by the color of their send
	backward  []backwardEdge
}

type eventCount struct{ all, folded uint64 }

// never is the color of what did not happen.
const never = math.MaxUint64

// A coloring is the colors of a goroutine's events. An event's color is the number of the latest snapshot before it, so colors never decrease.
type coloring struct {
	*history.Goroutine
	birth uint64 // the color of its go statement, or else of its first event
	steps []step
}

// A step is a goroutine's first event of a color.
type step struct{ color, seq uint64 }

// cut returns how many of the goroutine's events have a color below number.
func (l *coloring) cut(number uint64) uint64 {
	if i := sort.Search(len(l.steps), func(i int) bool { return l.steps[i].color >= number }); i < len(l.steps) {
		return l.steps[i].seq
	}
	return l.Events
}

func (l *coloring) colorOf(seq uint64) uint64 {
	i := len(l.steps) - 1
	if i >= 0 && l.steps[i].seq > seq {
		i = sort.Search(i, func(i int) bool { return l.steps[i].seq > seq }) - 1
	}
	if i < 0 {
		return 0
	}
	return l.steps[i].color
}

type sendKey struct{ goroutine, seq uint64 }

func keyOf(send history.Ref) sendKey { return sendKey{send.Goroutine.Number(), send.Seq} }

// A transfer is a message with the colors of its two ends.
type transfer struct {
	from           history.Ref
	object         history.Object
	sent, received uint64
}

func (f *transfer) crosses(number uint64) bool { return f.sent < number && number <= f.received }

// A backwardEdge leads from a higher color to a lower one, so the cuts between them are inconsistent.
type backwardEdge struct {
	cause, effect history.Ref
	high, low     uint64
}

// maxBackward bounds how many such edges are kept. Any one shows that the recording is at fault.
const maxBackward = 1000

// Open returns a Series for each process of run that has snapshots.
func Open(run *history.Run) ([]*Series, error) {
	var all []*Series
	colorings, seriesOf := make([]coloring, len(run.Goroutines)), map[*history.Process]*Series{}
	for _, p := range run.Processes {
		s := &Series{Process: p, colorings: map[uint64]*coloring{}, colors: map[uint64]eventCount{}, transfers: map[sendKey]*transfer{}}
		if err := s.readNotes(); err != nil {
			return nil, err
		}
		if len(s.entries) == 0 {
			continue
		}
		all, seriesOf[p] = append(all, s), s
		for _, g := range p.Goroutines {
			colorings[g.Index] = coloring{Goroutine: g, birth: never}
			s.colorings[g.Number()], s.byBirth = &colorings[g.Index], append(s.byBirth, &colorings[g.Index])
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	for e, err := range run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		if s := seriesOf[e.Goroutine.Process]; s != nil {
			s.add(e, colorings)
		}
	}
	for _, s := range all {
		s.sort()
	}
	return all, nil
}

func (s *Series) add(e *history.Event, colorings []coloring) {
	l := &colorings[e.Goroutine.Index]
	if len(l.steps) == 0 || e.Color > l.steps[len(l.steps)-1].color {
		l.steps, l.birth = append(l.steps, step{e.Color, e.Seq}), min(l.birth, e.Color)
	}
	count := s.colors[e.Color]
	count.all++
	if e.Folded {
		count.folded++
	}
	s.colors[e.Color] = count
	if e.Child != nil {
		colorings[e.Child.Index].birth = e.Color
	}
	follows := func(cause history.Ref) {
		if color := colorings[cause.Goroutine.Index].colorOf(cause.Seq); color > e.Color && len(s.backward) < maxBackward {
			s.backward = append(s.backward, backwardEdge{cause, e.Ref, color, e.Color})
		}
	}
	for _, cause := range e.After {
		if cause.Goroutine.Process == e.Goroutine.Process { // a snapshot is of one process
			follows(cause)
		}
	}
	if e.Seq > 0 {
		follows(history.Ref{Goroutine: e.Goroutine, Seq: e.Seq - 1})
	}
	switch {
	case e.IsMessage() && e.Object.Exists():
		s.transfers[keyOf(e.Ref)] = &transfer{e.Ref, e.Object, e.Color, never}
	case e.From.Exists():
		follows(e.From)
		if f := s.transfers[keyOf(e.From)]; f != nil && f.sent < e.Color {
			f.received = e.Color
		} else {
			delete(s.transfers, keyOf(e.From))
		}
	}
}

func (s *Series) sort() {
	slices.SortStableFunc(s.byBirth, func(a, b *coloring) int { return cmp.Compare(a.birth, b.birth) })
	for _, f := range s.transfers {
		// Uninstrumented code may have received it at any time.
		if excused := f.received == never && (f.object.Foreign() || !f.object.Made()); !excused {
			s.bySend = append(s.bySend, f)
		}
	}
	slices.SortFunc(s.bySend, func(a, b *transfer) int {
		return cmp.Or(cmp.Compare(a.sent, b.sent), cmp.Compare(a.from.Goroutine.Index, b.from.Goroutine.Index), cmp.Compare(a.from.Seq, b.from.Seq))
	})
}

// Numbers returns the numbers of the snapshots, in order. There is at least one.
func (s *Series) Numbers() []uint64 {
	numbers := make([]uint64, len(s.entries))
	for i, e := range s.entries {
		numbers[i] = e.number
	}
	return numbers
}
