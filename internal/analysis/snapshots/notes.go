package snapshots

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A report is the payload of a Snapshot note.
type report struct {
	Summary
	Goroutines []reportedGoroutine
	Transit    []reportedMessage
}

type reportedGoroutine struct {
	Number, Cut uint64
	Site        uint32
	Blocked     bool
	Vars        json.RawMessage
}

type reportedMessage struct {
	Goroutine, Seq, Object uint64
	Value                  json.RawMessage
}

// An entry says which goroutine wrote a snapshot.
type entry struct{ number, initiator uint64 }

// scan passes every Snapshot note of a trace to visit, until that returns false.
func scan(file *trace.File, visit func(*trace.Record) bool) error {
	for number := range file.Goroutines() {
		cursor := file.Cursor(number)
		for r := cursor.Next(); r != nil; r = cursor.Next() {
			if r.Kind == trace.Snapshot && !visit(r) {
				return nil
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Count returns how many snapshots a run has.
func Count(run *history.Run) (count int, err error) {
	for _, p := range run.Processes {
		err = cmp.Or(err, scan(p.Trace, func(*trace.Record) bool {
			count++
			return true
		}))
	}
	return count, err
}

// NoneIn reports whether the folder holds traces that can be read, and no snapshot in them.
func NoneIn(dir string) bool {
	paths, _ := trace.List(dir)
	for _, path := range paths {
		file, err := trace.Open(path)
		if err != nil {
			return false
		}
		none := true
		err = scan(file, func(*trace.Record) bool {
			none = false
			return false
		})
		file.Close()
		if err != nil || !none {
			return false
		}
	}
	return len(paths) > 0
}

// readNotes finds the snapshots, and the objects that they may name.
func (s *Series) readNotes() error {
	err := scan(s.Process.Trace, func(r *trace.Record) bool {
		if r.Value > 0 {
			s.entries = append(s.entries, entry{uint64(r.Value), r.Goroutine})
		}
		return true
	})
	if err != nil || len(s.entries) == 0 {
		return err
	}
	slices.SortFunc(s.entries, func(a, b entry) int { return cmp.Compare(a.number, b.number) })
	s.entries = slices.CompactFunc(s.entries, func(a, b entry) bool { return a.number == b.number })
	s.objects = slices.DeleteFunc(slices.Collect(s.Process.Objects()), func(o history.Object) bool { return o.Creator() == nil })
	return nil
}

// object returns the object that the trace declares with a number, or none.
func (s *Series) object(number uint64) history.Object {
	if i, found := slices.BinarySearchFunc(s.objects, number, func(o history.Object, n uint64) int { return cmp.Compare(o.Number(), n) }); found {
		return s.objects[i]
	}
	return history.Object{}
}

// noSite stands for a position that the trace lacks.
var noSite = new(trace.Site)

func (s *Series) site(number uint32) *trace.Site {
	if sites := s.Process.Sites(); number > 0 && int64(number) <= int64(len(sites)) {
		return sites[number-1]
	}
	return noSite
}

// readReport goes on to the note of a snapshot. A goroutine writes its snapshots in order.
func readReport(cursor *trace.Cursor, number uint64) (*report, error) {
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if r.Kind == trace.Snapshot && uint64(r.Value) == number {
			read := new(report)
			return read, json.Unmarshal(r.Payload, read)
		}
	}
	return nil, cmp.Or(cursor.Err(), errOutOfOrder)
}

// A gap is what a goroutine's records say of the time between two of its events.
type gap struct {
	seq          uint64 // of the event that ends it
	before, next neighbor
	waitsOnCond  bool          // a CondWait has yet to get its lock back
	block, shown *trace.Record // its Block and Variables notes, if it has them
}

// A neighbor is an event beside a gap. Its kind is 0 if there is none.
type neighbor struct {
	kind trace.Kind
	site uint32
}

// A tracker reads one goroutine's gaps in order.
type tracker struct {
	cursor *trace.Cursor
	gap
}

func newTracker(file *trace.File, goroutine uint64) *tracker {
	t := &tracker{cursor: file.Cursor(goroutine)}
	t.read(true)
	return t
}

// seek goes on to the gap after so many events.
func (t *tracker) seek(cut uint64) error {
	for t.seq < cut && t.next.kind != 0 {
		waits := t.next.kind == trace.CondWait || t.waitsOnCond && t.next.kind != trace.Lock && t.next.kind != trace.RLock
		t.gap = gap{seq: t.seq + 1, before: t.next, waitsOnCond: waits}
		t.read(t.seq == cut)
	}
	return t.cursor.Err()
}

func (t *tracker) read(keepNotes bool) {
	for r := t.cursor.Next(); r != nil; r = t.cursor.Next() {
		switch {
		case r.Kind.IsEvent():
			t.next = neighbor{r.Kind, r.Site}
			return
		case !keepNotes:
		case r.Kind == trace.Block:
			t.block = &trace.Record{Site: r.Site, Waits: slices.Clone(r.Waits)}
		case r.Kind == trace.Variables:
			t.shown = &trace.Record{Site: r.Site, Payload: slices.Clone(r.Payload)}
		}
	}
}
