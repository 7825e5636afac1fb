package diagram

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
)

// maxListed bounds each list of a Detail.
const maxListed = 24

// A Choice names an event, by its id or else by its node.
type Choice struct {
	Lens
	ID   string `json:"id,omitempty"`
	Node Node   `json:"node"`
}

// A Detail is all that the index knows of an event.
type Detail struct {
	Brief
	Shown   bool              `json:"shown"`
	Folded  bool              `json:"folded,omitempty"` // the lens does not unfold it
	Events  uint64            `json:"events,omitempty"` // of the call that it stands for
	Object  string            `json:"object,omitempty"` // its id
	About   string            `json:"about,omitempty"`  // what and where the object is
	Value   string            `json:"value,omitempty"`
	Wants   []string          `json:"wants,omitempty"` // of a wait that never ended
	Lamport clock.Lamport     `json:"lamport"`
	Time    time.Duration     `json:"time,omitempty"` // as recorded, in nanoseconds since its process began
	Waited  time.Duration     `json:"waited,omitempty"`
	Tags    map[string]uint32 `json:"tags,omitempty"`

	Sender   *Brief  `json:"sender,omitempty"`
	Receiver *Brief  `json:"receiver,omitempty"`
	Causes   []Brief `json:"causes"` // in other goroutines, apart from Sender
	Effects  []Brief `json:"effects"`
	// Senders and Receivers are at the other ends of its passages.
	Senders   []Brief `json:"senders,omitempty"`
	Receivers []Brief `json:"receivers,omitempty"`
	// The next three count in full what the lists may hold only the first of.
	CauseCount  int `json:"causeCount"`
	EffectCount int `json:"effectCount"`
	VectorSize  int `json:"vectorSize"`

	Vector []Count `json:"vector"` // its own goroutine first
	// Of the other events that are shown, so many happen before it, after it, and neither.
	Past       int `json:"past"`
	Future     int `json:"future"`
	Concurrent int `json:"concurrent"`
}

// A Count is an entry of a vector clock.
type Count struct {
	Goroutine string `json:"goroutine"`
	Events    uint64 `json:"events"`
}

// Detail returns the chosen event.
func (x *Index) Detail(choice Choice) (*Detail, error) {
	n := choice.Node
	if choice.ID != "" {
		n = x.Lookup(choice.ID)
	}
	if n == None || int(n) > x.Len() {
		return nil, fmt.Errorf("the run has no event %q", choice.ID)
	}
	if err := choice.Check(); err != nil {
		return nil, err
	}
	a := x.axisOf(choice.Lens)
	d := &Detail{
		Brief: x.brief(a, n), Shown: a.shown[n], Folded: a.shape[n] == 0 && x.shape[n] != 0,
		Wants: x.wants(n), Lamport: x.Lamport(n), Time: x.Recorded(n), Tags: x.tagsOf(n),
		Causes: []Brief{}, Effects: []Brief{}, Vector: []Count{},
	}
	if x.isCall(a, n) {
		d.Events, d.Waited = x.Call(n).Events, x.Call(n).Waited
	} else {
		d.Object, d.About, d.Value, d.Waited = x.objectID(x.object[n]), x.about(x.object[n]), x.valueOf(n), x.Waited(n)
		x.addNeighbours(d, a, n)
	}
	x.addPassages(d, a, n)
	x.addCone(d, a, n)
	return d, nil
}

func (x *Index) about(object int32) string {
	if object == 0 {
		return ""
	}
	return x.withoutFolder(x.names.Describe(x.objects[object]), x.objects[object])
}

// withoutFolder shortens the place where o was made, in a text about it.
func (x *Index) withoutFolder(text string, o history.Object) string {
	if !o.Exists() {
		return text
	}
	made := x.names.Position(o.Site())
	return strings.Replace(text, made, Base(made), 1)
}

// Base returns a position without its folder, for where there is little room.
func Base(position string) string { return position[strings.LastIndexAny(position, `/\`)+1:] }

func (x *Index) wants(n Node) (wants []string) {
	if !x.isWait(n) {
		return nil
	}
	for _, want := range x.Goroutine(n).Block.Wants {
		wants = append(wants, x.withoutFolder(x.names.Want(want), want.Object))
	}
	if wants == nil {
		return []string{"for ever"}
	}
	return wants
}

func (x *Index) addNeighbours(d *Detail, a *axis, n Node) {
	add := func(list *[]Brief, count *int, other Node) {
		if x.lane(other) != x.lane(n) && (x.Shapes[x.shape[n]].Folded || !x.isFoldedAway(a, other)) {
			*count++
			if *count <= maxListed {
				*list = append(*list, x.brief(a, other))
			}
		}
	}
	if send := x.From(n); send != None {
		d.Sender = new(x.brief(a, send))
	} else if receive := x.Mate(n); receive != None {
		d.Receiver, d.Value = new(x.brief(a, receive)), x.valueOf(receive)
	}
	for _, cause := range x.After(n) {
		add(&d.Causes, &d.CauseCount, cause)
	}
	follows := map[Node]bool{} // the first waiters of the barriers that n is a cause of
	for later := n + 1; int(later) <= x.Len(); later++ {
		barrier := x.Barrier(later)
		if barrier != None && barrier != later {
			if follows[barrier] {
				add(&d.Effects, &d.EffectCount, later)
			}
		} else if slices.Contains(x.After(later), n) {
			follows[barrier] = true
			add(&d.Effects, &d.EffectCount, later)
		}
	}
}

func (x *Index) addCone(d *Detail, a *axis, apex Node) {
	c := x.coneOf(apex)
	for n, shown := range a.shown {
		if !shown {
			continue
		}
		switch x.light(&c, Node(n)) {
		case Past:
			d.Past++
		case Future:
			d.Future++
		case 0:
			d.Concurrent++
		}
	}
	// The past of an event is its vector clock. A wait is no event, and does not count itself.
	counts := slices.Clone(c.past)
	if x.isWait(apex) {
		counts = x.ResetLine(apex)
	}
	add := func(lane int32) {
		if g := x.Lanes[lane].Index; counts[g] > 0 {
			d.VectorSize++
			if d.VectorSize <= maxListed {
				d.Vector = append(d.Vector, Count{x.laneID(lane), counts[g]})
			}
			counts[g] = 0
		}
	}
	add(x.lane(apex))
	for lane := range x.Lanes {
		if a.lens.Unfold || x.Folded == 0 || !x.Lanes[lane].IsLibrary() {
			add(int32(lane))
		}
	}
}
