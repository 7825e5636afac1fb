package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/readout"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
	"github.com/ddgen/ddgen/logging/trace"
)

// replays reads values by running the program again. That can take long, so it
// opens the run a second time, and the diagram goes on answering meanwhile.
type replays struct {
	mutex sync.Mutex
	run   *history.Run
	store *readout.Store
}

// Close releases what the viewer has opened itself.
func (v *Viewer) Close() error {
	r := &v.replays
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.run == nil {
		return nil
	}
	return r.run.Close()
}

// An eventName holds in either opening of the run.
type eventName struct {
	goroutine string
	seq       uint64
}

// replay returns the variables at an event, and the message that it sent or received.
func (v *Viewer) replay(choice diagram.Choice) (*card, error) {
	if !v.options.Replay {
		return nil, errors.New("this viewer may not run the program")
	}
	event, send, found := v.nameEvent(choice.ID)
	if !found {
		return nil, fmt.Errorf("the run has no event %q", choice.ID)
	}
	r := &v.replays
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.run == nil {
		run, err := history.Open(v.run.Path)
		if err != nil {
			return nil, err
		}
		note := func(format string, args ...any) { v.options.Warn(fmt.Sprintf(format, args...)) }
		r.run, r.store = run, readout.Open(run, readout.Options{AllVariables: true, Messages: true, Consent: v.options.Consent, Note: note})
	}
	return r.read(event, send)
}

// nameEvent returns the names of an event and of the send whose value it passed, which may be none.
func (v *Viewer) nameEvent(id string) (event, send eventName, found bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	nameOf := func(n diagram.Node) eventName { return eventName{v.index.Goroutine(n).ID(), v.index.Seq(n)} }
	n := v.index.Lookup(id)
	switch {
	case n == diagram.None:
		return event, send, false
	case v.index.Shape(n).Kind == trace.Send.String():
		send = nameOf(n)
	case v.index.From(n) != diagram.None:
		send = nameOf(v.index.From(n))
	}
	return nameOf(n), send, true
}

func (r *replays) goroutine(id string) *history.Goroutine {
	if at := slices.IndexFunc(r.run.Goroutines, func(g *history.Goroutine) bool { return g.ID() == id }); at >= 0 {
		return r.run.Goroutines[at]
	}
	return nil
}

func (r *replays) read(event, send eventName) (*card, error) {
	g, names, s := r.goroutine(event.goroutine), display.NewNames(r.run), newCard("Values")
	if g == nil {
		return nil, errors.New("the run has changed since the viewer began")
	}
	if err := r.store.Load(g.Process); err != nil {
		return nil, err
	}
	unread := false
	if sender := r.goroutine(send.goroutine); sender != nil {
		message := r.store.Message(sender, send.seq)
		unread = message == nil || message.Kind == captured.Unread
		if !unread {
			s.fact("Message", valueText(names, message))
		}
	}
	record := r.store.Variables(g, event.seq)
	if variables := variablesOf(names, record); len(variables) > 0 {
		s.Lists = append(s.Lists, listing{Title: "Variables just before", Entries: []entry{{Values: variables}}})
	} else if record != nil && record.Kind == captured.Unread {
		unread = true
	} else {
		s.fact("Variables", "none are shown at this event")
	}
	if unread {
		s.Doubts = append(s.Doubts, "not read: "+display.Clip(cmp.Or(r.store.Unread(g.Process), "the replay did not get the value"), maxText))
	}
	return s, nil
}
