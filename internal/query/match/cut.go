package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// MismatchCut names the moment at which the first goroutine of the first [Mismatch] is about to differ.
const MismatchCut = "mismatch"

// Cut returns the consistent cut that is named "before PATH", "after PATH" or [MismatchCut].
// A colon may stand for the space.
func (r *Result) Cut(name string) (_ cuts.Cut, err error) {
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
func (r *Result) after(all []bounds) cuts.Cut {
	var last []eventgraph.Node
	for _, b := range all {
		last = append(last, b.last)
	}
	return r.graph.Past(last, func(list []eventgraph.Node, n eventgraph.Node) []eventgraph.Node {
		if r.label(n).Flags&trace.Direct != 0 && r.graph.Mate(n) != eventgraph.None {
			list = append(list, r.graph.Mate(n))
		}
		return list
	})
}

// before returns the cut after the events, less those events and all that comes of them.
func (r *Result) before(all []bounds) cuts.Cut {
	cut := r.after(all)
	affected, floor := make([]bool, r.graph.Len()+1), eventgraph.Node(r.graph.Len())
	for _, b := range all {
		affected[b.first], floor = true, min(floor, b.first)
	}
	var causes []eventgraph.Node
	for n, top := floor, slices.Max(cut.Frontier(r.graph)); n <= top; n++ {
		causes = r.graph.Causes(causes[:0], n)
		affected[n] = affected[n] || slices.ContainsFunc(causes, func(cause eventgraph.Node) bool { return affected[cause] })
		if g := r.graph.Goroutine(n); affected[n] && !affected[r.graph.Previous(n)] {
			cut[g] = min(cut[g], r.graph.Seq(n))
			if cut[g] == 0 {
				delete(cut, g)
			}
		}
	}
	return cut
}

func (r *Result) mismatchCut() (cuts.Cut, error) {
	for _, t := range r.trees {
		if t.mismatch == nil {
			continue
		}
		r.refill(t.model.Root.At)
		for _, alike := range t.groupStandings() {
			m := alike[0]
			switch s := t.mismatch.standings[m]; {
			case !s.status.isFault() || len(m.lane) == 0:
			case int(s.next) < len(m.lane):
				return r.before([]bounds{{m.lane[s.next], m.lane[s.next]}}), nil
			case m.Last.Kind == trace.End:
				return cuts.ResetLine(r.graph, m.lane[len(m.lane)-1]), nil
			default:
				return r.after([]bounds{{last: m.lane[len(m.lane)-1]}}), nil
			}
		}
	}
	return nil, ErrNoMismatch
}

// ErrNoMismatch is the error for [MismatchCut] when there is no such moment.
var ErrNoMismatch = errors.New("no goroutine differs from the model, so there is no moment of mismatch")
