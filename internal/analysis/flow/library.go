package flow

import (
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// isFolded reports whether e counts for its call, if at all, and not as itself.
func (t *tally) isFolded(e *history.Event) bool {
	return t.folds && e.Folded && !t.selection.Unfolds(e)
}

// addCall counts the call that a kept event stands for.
func (t *tally) addCall(e *history.Event) {
	role := t.role(e.Ref)
	role.Events++
	role.Blocked.add(e.Call.Waited, e.Ref)
	if e.Call.Waited == 0 {
		return
	}
	key := origin{place: t.names.Position(e.Site), name: e.Site.Callee}
	if t.byCall[key] == nil {
		t.byCall[key] = &Call{Site: e.Site}
		t.calls = append(t.calls, t.byCall[key])
	}
	t.byCall[key].Blocked.add(e.Call.Waited, e.Ref)
}

// linkVia counts the messages that libraries have brought to e.
// What leads a library to start a goroutine is left out, since the message that it is started for follows.
func (t *tally) linkVia(e *history.Event, kept bool) {
	if e.Kind == trace.Start || e.Kind == trace.Go {
		return
	}
	for _, from := range e.Via {
		if kept || t.selection.Picks() && t.selection.Keeps(&history.Event{Ref: from, Call: new(history.Call)}) {
			key := ends{kind: Library, from: t.role(from), to: t.role(e.Ref), callee: t.passage(from, e)}
			t.edgeBetween(key, e).Messages++
		}
	}
}

// passage names the way by which a message came: the call that waited for it, or else the one that sent it.
func (t *tally) passage(from history.Ref, e *history.Event) string {
	switch {
	case e.Call != nil && e.Call.Received:
		return t.names.Callee(e.Site)
	case from.Folded:
		return t.names.Callee(from.Site)
	case e.Object.Socket() != nil:
		return t.names.Object(e.Object)
	}
	return "a library"
}
