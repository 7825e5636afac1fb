package eventgraph

import (
	"cmp"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Trace is the events of one process as a replay follows them. Its edges are only the causes that
// the records name, and those from each go statement. In return it knows the order of each object's events.
//
// Its nodes are numbered goroutine by goroutine, so a cause may be greater than its effect.
// Unlike a walk, it has the events of the first epoch even if later ones were dropped.
type Trace struct {
	dag
	// Objects are those that records name, in the order in which they were read. The first stands for none.
	Objects []Object

	numbers  []uint64              // by goroutine
	spawns   []Node                // by goroutine
	byObject []Node                // the events of one object after another
	indexes  history.Table[uint32] // in Objects, by number

	order, era, epoch column
}

// An Object is what a [Trace] knows of a channel, a lock or anything else that events act on.
type Object struct {
	Number   uint64
	Capacity uint64
	Site     uint32      // where it was made, or first used
	Class    trace.Class // 0 if the trace has dropped its declaration
	Foreign  bool        // uninstrumented code made or used it

	first, count uint32 // in byObject
}

// Number returns the number that the trace has for a goroutine.
func (t *Trace) Number(goroutine int) uint64 { return t.numbers[goroutine] }

// Spawn returns the go statement that started a goroutine, or None.
func (t *Trace) Spawn(goroutine int) Node { return t.spawns[goroutine] }

// Hole returns how many of a goroutine's Events come before those that were dropped, and whether any were.
func (t *Trace) Hole(goroutine int) (rank int, exists bool) {
	return int(t.sequences[goroutine].hole), t.sequences[goroutine].dropped > 0
}

// Cause returns the event that n's record names as its cause. That is None if it names none, or if its label is Lost.
func (t *Trace) Cause(n Node) Node {
	after := t.After(n)
	if t.Rank(n) == 0 && t.Spawn(t.Index(n)) != None {
		after = after[:len(after)-1]
	}
	if len(after) > 0 {
		return after[0]
	}
	return t.From(n)
}

// ObjectOf returns the index in Objects of what n acted on, or 0.
func (t *Trace) ObjectOf(n Node) int { return int(t.object.at(n)) }

// ObjectNumbered returns the index in Objects of the one that has a number in the trace, or 0.
func (t *Trace) ObjectNumbered(number uint64) int { return int(t.indexes.Get(number)) }

// Order returns the place of n among the events of its object, from 1, counting those that were dropped.
func (t *Trace) Order(n Node) uint64 { return t.order.at(n) }

// On returns the events of an object by their Order. The caller must not change them.
func (t *Trace) On(object int) []Node {
	o := &t.Objects[object]
	return t.byObject[o.first : o.first+o.count]
}

// Place returns where in On(object) the event with an Order is or would be, and whether it is there.
func (t *Trace) Place(object int, order uint64) (int, bool) {
	events := t.On(object)
	if order-1 < uint64(len(events)) && t.Order(events[order-1]) == order {
		return int(order - 1), true
	}
	return slices.BinarySearchFunc(events, order, func(n Node, order uint64) int { return cmp.Compare(t.Order(n), order) })
}

// Find returns the event of an object that has an Order, or None.
func (t *Trace) Find(object int, order uint64) Node {
	if place, found := t.Place(object, order); found {
		return t.On(object)[place]
	}
	return None
}

// An Observer sees each record while a trace is read, with the index of its goroutine. For an event n is its node, and for a note None.
// The trace then has the goroutine's Events so far and its Hole, but no edges and no order of objects.
type Observer func(t *Trace, goroutine int, n Node, r *trace.Record)

// ReadTrace reads a trace on its own. It indexes the goroutines in the order of their numbers.
func ReadTrace(file *trace.File, observe Observer) (*Trace, error) {
	numbers := file.KeptGoroutines()
	counts := make(history.Cut, len(numbers))
	for i, number := range numbers {
		counts[i] = countEvents(file, number)
	}
	return (&reader{file: file, keepsEpochs: true}).read(numbers, counts, observe)
}

// countEvents returns about how many events the trace holds of a goroutine, and decodes few of them.
// It leaves any error to the reading that follows.
func countEvents(file *trace.File, number uint64) (count uint64) {
	if file.Horizon != 0 {
		cursor := file.Kept(number)
		for r := cursor.Next(); r != nil && r.Epoch == 0; r = cursor.Next() {
			count = r.Seq + 1
		}
	}
	cursor := file.Cursor(number)
	r := cursor.Next()
	if r == nil {
		return count
	}
	first, last := r.Seq, r.Seq
	cursor.SkipTo(math.MaxUint64)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		last = r.Seq
	}
	return count + last - first + 1
}

// ReadProcess reads the trace of one process of a run. It indexes the goroutines as the run
// does, so its cuts are the run's. The goroutines of other processes have no events, and the Number 0.
func ReadProcess(run *history.Run, p *history.Process, observe Observer) (*Trace, error) {
	numbers, counts := make([]uint64, len(run.Goroutines)), run.Start()
	for _, g := range p.Goroutines {
		numbers[g.Index] = g.Number()
		if p.Trace.Horizon == 0 { // or else Events also counts those that were dropped
			counts[g.Index] = g.Events
		}
	}
	return (&reader{file: p.Trace}).read(numbers, counts, observe)
}

// A reader has what is needed only until a trace's events are linked.
type reader struct {
	*Trace
	file        *trace.File
	keepsEpochs bool
	labeller    labeller
	sites       []*trace.Site
	children    map[uint64]Node // the go statement of each goroutine, by its number
	// A record names its cause by an object and an order, which may be those of an event that is yet to be read.
	causeObject, causeOrder column
}

func (rd *reader) read(numbers []uint64, counts history.Cut, observe Observer) (*Trace, error) {
	t := &Trace{dag: newDAG(len(numbers)), Objects: make([]Object, 1), numbers: numbers}
	t.indexes.Limit = uint64(rd.file.Size)
	t.reserve(counts)
	rd.Trace, rd.children = t, map[uint64]Node{}
	for goroutine, number := range numbers {
		if number == 0 {
			continue
		}
		cursor := rd.file.Kept(number)
		for r := cursor.Next(); r != nil; r = cursor.Next() {
			if t.Len() == maxEvents {
				return nil, errTooLarge
			}
			if n := rd.add(goroutine, r); observe != nil {
				observe(t, goroutine, n, r)
			}
		}
		if err := cursor.Err(); err != nil {
			return nil, err
		}
	}
	rd.orderObjects()
	rd.link()
	return t, nil
}

// add returns the node of an event, and None for a note.
func (rd *reader) add(goroutine int, r *trace.Record) Node {
	rd.skipTo(goroutine, r.Seq)
	if r.Kind == trace.Declare && r.Object != 0 {
		o := &rd.Objects[rd.objectIndex(r.Object)]
		o.Class, o.Capacity, o.Site = trace.Class(r.Value), r.Order, r.Site
		o.Foreign = o.Foreign || r.Flags&trace.Foreign != 0
	}
	if !r.Kind.IsEvent() {
		return None
	}
	n := rd.push(goroutine, rd.labeller.number(&rd.dag, labelKey{site: rd.site(r.Site), kind: r.Kind, flags: r.Flags}, history.Object{}))
	room := cap(rd.nodes)
	if r.Object != 0 {
		index := rd.objectIndex(r.Object)
		o := &rd.Objects[index]
		o.count++
		o.Foreign = o.Foreign || r.Flags&(trace.Foreign|trace.Unsure) != 0
		rd.object.set(n, uint64(index), room)
		rd.order.set(n, r.Order, room)
	}
	if r.Kind == trace.Go {
		rd.children[uint64(r.Value)] = n
	}
	if r.Cause.Order != 0 {
		rd.causeObject.set(n, uint64(rd.objectIndex(r.Cause.Object)), room)
		rd.causeOrder.set(n, r.Cause.Order, room)
	}
	rd.lamport.set(n, uint64(r.Lamport), room)
	rd.era.set(n, r.Era, room)
	if rd.keepsEpochs {
		rd.epoch.set(n, r.Epoch, room)
	}
	return n
}

// site returns the one pointer that stands for a site. A cursor yields no record whose site the file lacks.
func (rd *reader) site(number uint32) *trace.Site {
	for len(rd.sites) <= int(number) {
		rd.sites = append(rd.sites, new(rd.file.Site(uint32(len(rd.sites)))))
	}
	return rd.sites[number]
}

// objectIndex is ObjectNumbered, but adds the object if it is new.
func (rd *reader) objectIndex(number uint64) int {
	if index := rd.ObjectNumbered(number); index != 0 || number == 0 {
		return index
	}
	index := len(rd.Objects)
	if index == cap(rd.Objects) { // append grows a long list by only a quarter
		rd.Objects = slices.Grow(rd.Objects, index)
	}
	rd.Objects = append(rd.Objects, Object{Number: number})
	*rd.indexes.At(number) = uint32(index)
	return index
}

// orderObjects fills byObject. Each event goes straight to the place that its order names. Only an
// object whose orders are not exactly 1 to its count, because some were dropped or lost, needs a sort.
func (rd *reader) orderObjects() {
	var total uint32
	for i := range rd.Objects {
		rd.Objects[i].first = total
		total += rd.Objects[i].count
	}
	rd.byObject = make([]Node, total)
	misplaced := map[int][]Node{}
	for n := Node(1); int(n) <= rd.Len(); n++ {
		object := rd.ObjectOf(n)
		if object == 0 {
			continue
		}
		if events, place := rd.On(object), rd.Order(n)-1; place < uint64(len(events)) && events[place] == None {
			events[place] = n
		} else {
			misplaced[object] = append(misplaced[object], n)
		}
	}
	for object, others := range misplaced {
		events := rd.On(object)
		placed := slices.DeleteFunc(events, func(n Node) bool { return n == None })
		copy(events[len(placed):], others)
		slices.SortFunc(events, func(a, b Node) int { return cmp.Compare(rd.Order(a), rd.Order(b)) })
	}
}

// link adds the edges. A first event has its go statement last among its After.
func (rd *reader) link() {
	rd.spawns = make([]Node, len(rd.numbers))
	for goroutine, number := range rd.numbers {
		// A parent has a lower number than its child. In a damaged trace the go statements might else form a circle.
		if spawn := rd.children[number]; spawn != None && rd.Number(rd.Index(spawn)) < number {
			rd.spawns[goroutine] = spawn
		}
	}
	var causes []Node
	for n := Node(1); int(n) <= rd.Len(); n++ {
		causes = causes[:0]
		if order := rd.causeOrder.at(n); order != 0 {
			switch cause, label := rd.Find(int(rd.causeObject.at(n)), order), rd.Label(n); {
			case cause == None:
				key := labelKey{site: label.Site, kind: label.Kind, flags: label.Flags, lost: true}
				rd.nodes[n].label = rd.labeller.number(&rd.dag, key, history.Object{})
			case label.Kind == trace.Recv && rd.Label(cause).Kind == trace.Send:
				rd.pair(cause, n)
			default:
				causes = append(causes, cause)
			}
		}
		if rd.Rank(n) == 0 && rd.Spawn(rd.Index(n)) != None {
			causes = append(causes, rd.Spawn(rd.Index(n)))
		}
		rd.nodes[n].after[0] = rd.encode(causes)
	}
}
