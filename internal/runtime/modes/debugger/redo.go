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
	"github.com/ddgen/ddgen/logging/trace"
)

// This file makes the console's changes again, in any replay of a run that has some.

// A recordedEdit is a change with the cuts around it.
type recordedEdit struct {
	protocol.Edit
	editor        uint64
	start, end    clock.Lamport
	before, after counts
	limits        counts // one of those
}

// readEdits returns those of the given goroutines' changes, in order.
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
				err = errors.Join(err, protocol.Decode(r.Payload, &e.Edit))
			}
		}
		edits = append(edits, e)
	}
	slices.SortFunc(edits, func(a, b *recordedEdit) int { return cmp.Compare(a.start, b.start) })
	if len(edits) > 0 {
		findCuts(file, edits)
	}
	return edits, err
}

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

func (c counts) list() (list []protocol.Count) {
	for number, count := range c {
		if count > 0 {
			list = append(list, protocol.Count{Goroutine: uint64(number), Events: count})
		}
	}
	return list
}

// redo runs on a goroutine of its own, until the last change is made or the replay has branched.
func (p *point) redo(edits []*recordedEdit) {
	for i, e := range edits {
		if !p.awaitEdit(e, e.before) {
			return
		}
		p.settle()
		var planned *plan
		var at site.Text
		var err error
		p.locked(func() {
			level := p.level
			p.level = protocol.PseudoRealTime
			planned, err = p.plan(&e.Edit)
			p.level, at, e.limits = level, p.editSite(e.Request.Text), e.after
			p.admitAll()
		})
		if err == nil {
			done := make(chan error)
			go func() { done <- p.edit(at, &e.Edit, planned, make(chan *actor, 1)) }()
			err = <-done
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "ddgen: cannot repeat the console's %q: %v\n", e.Request.Text, err)
			syscall.Exit(job.FailureStatus)
		}
		p.awaitEdit(e, e.after)
		p.locked(func() {
			p.pending = nil
			if i+1 < len(edits) && p.inner != nil {
				p.pending = edits[i+1]
			}
			for a := range p.actors {
				if a.state == paused && p.inner != nil && !p.pausesForEdit(a) && !a.mayExit {
					a.release()
				}
			}
			if p.inner != nil {
				p.admitAll()
			}
		})
	}
}

// pausesForEdit reports whether the next change found the actor on its way out of this operation. The mutex is held.
func (p *point) pausesForEdit(a *actor) bool {
	e := p.pending
	return e != nil && a.events == e.before.of(a.number) && slices.Contains(e.After, a.number)
}

// awaitEdit waits until the replay is at a cut, and the console allows the change. It reports false after a branch.
func (p *point) awaitEdit(e *recordedEdit, cut counts) bool {
	for ; ; time.Sleep(time.Millisecond) {
		var branched bool
		barred := func() (barred bool) {
			p.locked(func() { branched, barred = p.inner == nil, p.limited && p.limits.of(e.editor) == 0 })
			return barred || branched
		}
		if !barred() && p.await(&protocol.Request{Awaited: cut.list(), Patient: true}, barred) == protocol.Arrived {
			return true
		} else if branched {
			return false
		}
	}
}
