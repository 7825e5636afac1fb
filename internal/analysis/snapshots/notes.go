package snapshots

import (
	"cmp"
	"encoding/json"
	"math"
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
	Shown       uint64
	Earlier     struct {
		Site uint32
		Vars json.RawMessage
	}
}

type reportedMessage struct {
	Goroutine, Seq, Object uint64
	Value                  json.RawMessage
}

// An entry says which goroutine wrote a snapshot.
type entry struct{ number, initiator uint64 }

// findNotes returns an entry for each Snapshot note of a trace, up to a limit.
func findNotes(file *trace.File, limit int) (found []entry, err error) {
	for number := range file.Goroutines() {
		cursor := file.Cursor(number)
		for r := cursor.Next(); r != nil && len(found) < limit; r = cursor.Next() {
			if r.Kind == trace.Snapshot {
				found = append(found, entry{uint64(max(r.Value, 0)), r.Goroutine})
			}
		}
		if len(found) == limit || cursor.Err() != nil {
			return found, cursor.Err()
		}
	}
	return found, nil
}

// Count returns how many snapshots a run has.
func Count(run *history.Run) (count int, err error) {
	for _, p := range run.Processes {
		found, failure := findNotes(p.Trace, math.MaxInt)
		count, err = count+len(found), cmp.Or(err, failure)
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
		found, err := findNotes(file, 1)
		file.Close()
		if err != nil || len(found) > 0 {
			return false
		}
	}
	return len(paths) > 0
}

// readNotes finds the snapshots, and the objects that they may name.
func (s *Series) readNotes() error {
	found, err := findNotes(s.Process.Trace, math.MaxInt)
	if err != nil || len(found) == 0 {
		return err
	}
	found = slices.DeleteFunc(found, func(e entry) bool { return e.number == 0 })
	slices.SortFunc(found, func(a, b entry) int { return cmp.Compare(a.number, b.number) })
	s.entries = slices.CompactFunc(found, func(a, b entry) bool { return a.number == b.number })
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

func (s *Series) site(number uint32) *trace.Site { return s.Process.SiteNumbered(number) }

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
