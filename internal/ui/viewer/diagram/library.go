package diagram

import (
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// An index has the events in libraries too, so that a page can unfold them without reading the run again.
// Their shapes are Folded. Under a lens that does not unfold it, such an event takes the shape of
// the call that it stands for, or has none. What libraries carry from one goroutine to another is then a [Passage].

// CategoryLibrary is that of a whole call into a library.
const CategoryLibrary = "library"

// A Passage is a message that libraries have brought to an event from the user's code on another goroutine.
type Passage[T Node | Item] struct {
	Sender T `json:"sender"` // the event or the call that sent it
	// Tail is where its arrow begins. A call's mark stands at its end, after any answer, so this may be a folded event within Sender.
	Tail T `json:"tail"`
}

// foldedShape returns the shape of n while libraries are folded.
func (x *Index) foldedShape(n Node) int32 {
	if shape := &x.Shapes[x.shape[n]]; shape.Folded {
		return shape.Call
	}
	return x.shape[n]
}

// shapesUnder returns the shape of each node under a lens, before its terms.
func (x *Index) shapesUnder(lens Lens) []int32 {
	if lens.Unfold || x.Folded == 0 {
		return x.shape
	}
	shapes := make([]int32, len(x.shape))
	for n := range shapes {
		shapes[n] = x.foldedShape(Node(n))
	}
	for _, id := range lens.Opened {
		for _, n := range x.foldAround(x.Lookup(id)) {
			shapes[n] = x.shape[n]
		}
	}
	return shapes
}

// foldAround returns the call that n stands for, or else the folded events next to n in its goroutine.
func (x *Index) foldAround(n Node) []Node {
	if !x.Shapes[x.shape[n]].Folded {
		return nil
	}
	nodes := x.nodesOf(x.lane(n))
	first, last := x.Rank(n), x.Rank(n)
	if x.foldedShape(n) != 0 {
		return nodes[x.Held(x.Index(n), x.Call(n).First) : last+1]
	}
	for first > 0 && x.foldedShape(nodes[first-1]) == 0 {
		first--
	}
	for last+1 < len(nodes) && x.foldedShape(nodes[last]) == 0 {
		last++
	}
	return nodes[first : last+1]
}

// isCall reports whether n stands for a whole call on an axis.
func (x *Index) isCall(a *axis, n Node) bool { return x.Shapes[a.shape[n]].Category == CategoryLibrary }

// isFoldedAway reports whether n's own edges are out of sight on an axis.
func (x *Index) isFoldedAway(a *axis, n Node) bool { return a.shape[n] != x.shape[n] }

// waitBefore returns how long n's goroutine was blocked before n, and the node after which that began.
func (x *Index) waitBefore(a *axis, n Node) (previous Node, waited time.Duration) {
	previous = x.Previous(n)
	if !x.isCall(a, n) {
		return previous, x.Waited(n)
	}
	for previous != None && a.shape[previous] == 0 {
		previous = x.Previous(previous)
	}
	return previous, x.Call(n).Waited
}

// passagesTo returns those that end at n. With everything unfolded, the libraries' own arrows take their place.
func (x *Index) passagesTo(a *axis, n Node) []Passage[Node] {
	if a.lens.Unfold {
		return nil
	}
	return x.passages[n]
}

// findPassages follows the walk, since a call is known only at its end.
func (b *builder) findPassages() {
	if b.Folded == 0 {
		return
	}
	b.passages = map[Node][]Passage[Node]{}
	for n := Node(1); int(n) <= b.events.Len(); n++ {
		if b.foldedShape(n) == 0 {
			continue
		}
		for _, cause := range b.Via(n) {
			sender := b.ShownAs(cause)
			for earlier := cause; sender == None && earlier != None; earlier = b.Previous(earlier) {
				if b.Label(earlier).IsShown() { // the call that sent it has no mark
					sender = earlier
				}
			}
			if b.foldedShape(sender) != 0 {
				b.passages[n] = append(b.passages[n], Passage[Node]{sender, min(sender, cause)})
			}
		}
	}
	// The dial that started a handler's goroutine would be a second arrow for its first request.
	for n := range b.passages {
		if label := b.Label(n); label.Kind == trace.Start && !label.Site.HasUserFrame() && b.passages[b.nextShown(n)] != nil {
			delete(b.passages, n)
		}
	}
}

func (x *Index) nextShown(n Node) Node {
	n = x.Next(n)
	for n != None && x.foldedShape(n) == 0 {
		n = x.Next(n)
	}
	return n
}

// foldEvent marks the shape of an event that the filter would keep if it did not fold. It reports whether the diagram has the event all the same.
func (b *builder) foldEvent(key *shapeKey, e *history.Event) (shown bool) {
	if !e.Folded || b.Selection.Unfolds(e) {
		return true
	}
	key.marks |= folded
	b.Folded++
	if !b.Selection.Keeps(e) {
		return false
	}
	key.call = b.shapeOf(shapeKey{process: e.Goroutine.Process, site: e.Site, family: b.familyOf[0], marks: wholeCall})
	return true
}

// addPassages lists what libraries brought to n, and to whom they brought what n sent.
func (x *Index) addPassages(d *Detail, a *axis, n Node) {
	for _, p := range x.passagesTo(a, n) {
		if len(d.Senders) < maxListed {
			d.Senders = append(d.Senders, x.brief(a, p.Sender))
		}
	}
	var receivers []Node
	for receiver := range x.passages {
		if slices.ContainsFunc(x.passagesTo(a, receiver), func(p Passage[Node]) bool { return p.Sender == n }) {
			receivers = append(receivers, receiver)
		}
	}
	slices.Sort(receivers)
	for _, receiver := range receivers[:min(len(receivers), maxListed)] {
		d.Receivers = append(d.Receivers, x.brief(a, receiver))
	}
}
