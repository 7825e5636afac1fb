package export

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A sequence draws events as a Mermaid sequence diagram.
//
// An arrow there has one moment, which is that of its effect. So each event is
// held back: it needs no note of its own if its arrow is its goroutine's next mark.
type sequence struct {
	*subset
	*mermaid
	held     map[*history.Goroutine]heldEvent
	shown    []*history.Goroutine // in order of appearance
	listed   map[*history.Goroutine]bool
	starters map[*history.Goroutine]history.Ref // the sender whose dial started each, until its next event
}

type heldEvent struct {
	seq  uint64
	text string
}

func (s *subset) drawSequence(m *mermaid) error {
	q := sequence{subset: s, mermaid: m, held: map[*history.Goroutine]heldEvent{}, listed: map[*history.Goroutine]bool{}, starters: map[*history.Goroutine]history.Ref{}}
	fmt.Fprintln(m, "sequenceDiagram")
	for e, err := range s.events() {
		if err != nil {
			return err
		}
		if !m.fits(-q.heldBytes()) {
			break
		}
		q.event(e)
	}
	for _, g := range q.shown {
		q.release(g)
	}
	if m.cut && len(q.shown) > 0 {
		q.note(q.shown[0], cutNote)
	}
	return nil
}

func (q *sequence) heldBytes() (total int) {
	if q.unbounded {
		return 0
	}
	for _, held := range q.held {
		total += len("  Note over g000000: \n") + len(mermaidText(held.text))
	}
	return total
}

func (q *sequence) note(g *history.Goroutine, text string) {
	q.line("Note over g%d: %s", g.Index, mermaidText(text))
}

// release draws the event that is held for g, if there is one.
func (q *sequence) release(g *history.Goroutine) {
	if held, ok := q.held[g]; ok {
		q.note(g, held.text)
		delete(q.held, g)
	}
}

func (q *sequence) event(e *history.Event) {
	g := e.Goroutine
	if !q.listed[g] {
		q.listed[g], q.shown = true, append(q.shown, g)
		q.line("participant g%d as %s", g.Index, mermaidText(q.names.Goroutine(g)))
	}
	q.release(g)
	drawn := false
	starter := q.starters[g]
	delete(q.starters, g)
	for cause, relation := range q.causes(e) {
		if relation == library && cause == starter { // the first request on a connection has its arrow already
			continue
		}
		if relation == library && e.Kind == trace.Start {
			q.starters[g] = cause
		}
		// The order of the lines already has what libraries order in passing, as by log's mutex.
		if relation != handshake && (relation != through || !q.onlyFolds()) && q.fits(lastStep) {
			drawn = q.connect(cause, relation, e) || drawn
		}
	}
	if !drawn {
		q.held[g] = heldEvent{e.Seq, q.sentence(e)}
	}
	if waiting := q.waitingAtEnd(e); waiting != "" {
		q.release(g)
		q.note(g, waiting)
	}
}

// carrier names the call by which a message from sender came to e.
func (q *sequence) carrier(sender *history.Goroutine, e *history.Event) string {
	if q.isCall(e) && e.Call.Received {
		return "to " + q.sentence(e)
	}
	for _, cause := range e.Via {
		if cause.Goroutine == sender && cause.Site.Inner != nil {
			return q.names.Callee(cause.Site) + q.at(cause.Site)
		}
	}
	return "through libraries"
}

// connect draws an edge, and reports whether the arrow says all that there is to say of e.
func (q *sequence) connect(cause history.Ref, relation relation, e *history.Event) bool {
	line, text, whole := "--)", cause.Action(), false
	switch relation {
	case message:
		line, text, whole = "-)", q.objectName(e.Object)+q.details(e), true
		if e.Object.Class() == trace.ClassChannel && e.Object.Capacity() == 0 {
			line = "->>"
		}
		text += ", " + q.names.Position(cause.Site) + " → " + q.names.Position(e.Site)
	case spawn:
		text, whole = "go at "+q.names.Position(cause.Site), true
	case library:
		line, text, whole = "-)", q.carrier(cause.Goroutine, e), q.isCall(e) && e.Call.Received
	case through:
		text = "through hidden events"
	}
	if held, ok := q.held[cause.Goroutine]; ok && held.seq == cause.Seq && whole && relation != library {
		delete(q.held, cause.Goroutine)
	}
	q.release(cause.Goroutine)
	q.line("g%d%sg%d: %s", cause.Goroutine.Index, line, e.Goroutine.Index, mermaidText(text))
	return whole
}
