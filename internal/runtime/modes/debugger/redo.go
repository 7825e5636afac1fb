package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file makes the console's changes again, in any replay of a run that has some.

// A recordedEdit is a change with the cuts around it.
type recordedEdit struct {
	protocol.Edit
	editor        uint64
	start, end    clock.Lamport
	before, after counts
	limits        counts // before, and after from when the change is under way
}

// readEdits returns the changes that any of the candidate goroutines has made, in order.
func readEdits(file *trace.File, candidates []uint64) (edits []*recordedEdit, err error) {
	for _, number := range candidates {
		cursor := file.Cursor(number)
		first := cursor.Next()
		for first != nil && first.Kind != trace.Start {
			first = cursor.Next()
		}
		if first == nil || string(first.Payload) != protocol.Editor {
			continue
		}
		e := &recordedEdit{editor: number, start: first.Lamport}
		for r := cursor.Next(); r != nil; r = cursor.Next() {
			e.end = r.Lamport
			if r.Kind == trace.Edit {
				err = errors.Join(err, wire.ParseMessage(r.Payload, &e.Edit))
			}
		}
		edits = append(edits, e)
	}
	slices.SortFunc(edits, func(x, y *recordedEdit) int { return cmp.Compare(x.start, y.start) })
	if len(edits) > 0 {
		findCuts(file, edits)
	}
	return edits, err
}

// findCuts works out from the Lamport times how many events each goroutine has had before and after each edit.
func findCuts(file *trace.File, edits []*recordedEdit) {
	for number := range file.Goroutines() {
		cursor, count := file.Cursor(number), uint64(0)
		r := cursor.Next()
		upTo := func(limit clock.Lamport) uint64 {
			for ; r != nil && (!r.Kind.IsEvent() || r.Lamport <= limit); r = cursor.Next() {
				if r.Kind.IsEvent() {
					count = r.Seq + 1
				}
			}
			return count
		}
		for _, e := range edits {
			e.before.set(number, upTo(e.start-1))
			e.after.set(number, upTo(e.end))
		}
	}
	for _, e := range edits {
		e.limits = e.before
	}
}

// redo runs on a goroutine of its own, until the last change is made or the replay has branched.
func (d *debugger) redo(edits []*recordedEdit) {
	for i, e := range edits {
		if !d.awaitEdit(e, e.before) {
			return
		}
		d.settle()
		var planned *plan
		var at site.Text
		var err error
		d.locked(func() {
			planned, err = d.plan(&e.Edit)
			at, e.limits = d.editSite(e.Request.Text), e.after
			d.admitAll()
		})
		if err == nil {
			done := make(chan error)
			go func() { done <- d.edit(at, &e.Edit, planned, make(chan *goroutineState, 1)) }()
			err = <-done
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "ddgen: cannot repeat the console's %q: %v\n", e.Request.Text, err)
			syscall.Exit(job.FailureStatus)
		}
		d.awaitEdit(e, e.after)
		d.locked(func() {
			d.pending = nil
			if d.inner == nil { // it has branched
				return
			} else if i+1 < len(edits) {
				d.pending = edits[i+1]
			}
			for gs := range d.goroutines {
				if gs.state == paused && !d.pausesForEdit(gs) && !gs.mayExit {
					gs.release()
				}
			}
			d.admitAll()
		})
	}
}

// pausesForEdit reports whether the next change found the goroutine on its way out of this operation. The mutex is held.
func (d *debugger) pausesForEdit(gs *goroutineState) bool {
	e := d.pending
	return e != nil && gs.events == e.before.of(gs.number) && slices.Contains(e.After, gs.number)
}

// awaitEdit waits until the replay is at a cut, and the console allows the change. It reports false after a branch.
func (d *debugger) awaitEdit(e *recordedEdit, cut counts) bool {
	for ; ; time.Sleep(time.Millisecond) {
		var branched bool
		barred := func() (barred bool) {
			d.locked(func() { branched, barred = d.inner == nil, d.limited && d.limits.of(e.editor) == 0 })
			return barred || branched
		}
		if !barred() && d.await(&protocol.Request{Awaited: cut.list(), Patient: true}, barred) == protocol.Arrived {
			return true
		} else if branched {
			return false
		}
	}
}
