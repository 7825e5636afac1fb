package match

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// MismatchCut names the moment at which the first goroutine of the first [Mismatch] is about to differ.
const MismatchCut = "mismatch"

// Cut returns the consistent cut that is named "before PATH", "after PATH" or [MismatchCut].
// A colon may stand for the space.
func (r *Result) Cut(name string) (_ history.Cut, err error) {
	defer catch(&err)
	name = strings.TrimSpace(name)
	if name == MismatchCut {
		return r.mismatchCut()
	}
	split := strings.IndexAny(name+":", " :")
	moment, path := name[:split], strings.TrimLeft(name[split:], " :")
	if moment != "before" && moment != "after" || path == "" {
		return nil, fmt.Errorf(`%q is not a moment; write "before PATH", "after PATH" or %q, as in "before Round[3]"`, name, MismatchCut)
	}
	i, err := r.Find(path)
	if err != nil {
		return nil, err
	}
	all := boundsOf([]Instance{i})
	switch {
	case len(all) == 0:
		return nil, fmt.Errorf("%s has no events, and so no moment %s it", display.Clean(path), moment)
	case moment == "after":
		return r.after(all), nil
	}
	return r.before(all), nil
}

// after returns the least cut that holds the events. It does not part the two halves of an unbuffered message.
func (r *Result) after(all []bounds) history.Cut {
	var last []eventgraph.Node
	for _, b := range all {
		last = append(last, b.last)
	}
	return r.graph.Extend(r.graph.Run.Start(), last, func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
		return append(r.graph.Causes(list, n), r.graph.Handoff(n))
	})
}

// before returns the cut after the events, less those events and all that comes of them.
func (r *Result) before(all []bounds) history.Cut {
	var first []eventgraph.Node
	for _, b := range all {
		first = append(first, b.first)
	}
	return r.after(all).Meet(r.graph.Without(first...))
}

func (r *Result) mismatchCut() (history.Cut, error) {
	for _, t := range r.trees {
		if t.mismatch == nil {
			continue
		}
		r.refill(t.model.Root.At)
		for _, alike := range t.groupOutcomes() {
			m := alike[0]
			switch s := t.mismatch.outcomes[m]; {
			case !s.status.isFault() || len(m.events) == 0:
			case int(s.next) < len(m.events):
				return r.before([]bounds{{m.events[s.next], m.events[s.next]}}), nil
			case m.Last.Kind == trace.End:
				return r.graph.ResetLine(m.events[len(m.events)-1]), nil
			default:
				return r.after([]bounds{{last: m.events[len(m.events)-1]}}), nil
			}
		}
	}
	return nil, errNoMismatch
}

// errNoMismatch is the error for [MismatchCut] when there is no such moment.
var errNoMismatch = errors.New("no goroutine differs from the model, so there is no moment of mismatch")
