package diagram

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// MaxEvents is the most events that an index holds, shown or not.
	MaxEvents = 50_000_000
	// hubCauses is the number of causes from which an event reaches them through a hub.
	hubCauses = 64
)

var errTooLarge = fmt.Errorf("the run has more than %s events, which is too many to hold in memory; "+
	"take its beginning with --limit, or name a single trace as RUN", display.Number(MaxEvents))

type builder struct {
	*Index
	limit int

	shapes         map[shapeKey]int32
	objectNumber   map[history.Object]int32
	familyOf       []int32 // by object
	families       []family
	familyNumber   map[family]int32
	hues           map[[2]string]int
	hubs           map[history.Object]Node // each object's latest
	colors, epochs []uint32
	received       []bool // by node
}

// Build walks run once. The events that wanted drops are never shown.
func Build(run *history.Run, wanted filter.Filter) (*Index, error) {
	selection, err := wanted.Select(run)
	if err != nil {
		return nil, errors.New(display.Clean(err.Error()))
	}
	b := &builder{
		Index: &Index{
			Run: run, Selection: selection, Shapes: make([]Shape, 1), objects: make([]history.Object, 1), names: display.NewNames(run),
			tags: map[string][]uint32{}, parts: map[string][]Stretch{}, Report: new(findings.Report),
		},
		limit: wanted.Limit, shapes: map[shapeKey]int32{}, objectNumber: map[history.Object]int32{},
		familyOf: make([]int32, 1), families: make([]family, 1), familyNumber: map[family]int32{},
		hues: map[[2]string]int{}, hubs: map[history.Object]Node{},
	}
	var total uint64
	for _, g := range run.Goroutines {
		total += min(g.Events, MaxEvents+1)
	}
	b.layLanes()
	walk := run.Walk(history.Options{})
	if b.limit > 0 && uint64(b.limit) < total {
		err = b.readBeginning(walk)
	} else {
		b.reserve(total)
		err = b.readAll(walk)
	}
	if err != nil {
		return nil, err
	}
	b.finishTags()
	b.laySteps()
	return b.Index, nil
}

func (b *builder) readBeginning(walk *history.Walk) error {
	for e, err := range walk.Events() {
		if err != nil {
			return err
		}
		b.add(e)
		if b.Events == b.limit {
			break
		} else if b.Len() >= MaxEvents {
			return errTooLarge
		}
	}
	b.firstWait = Node(b.Len())
	return nil
}

func (b *builder) readAll(walk *history.Walk) (err error) {
	b.Report, err = findings.Of(b.Run, findings.Options{
		Walk: walk, Observe: b.add, Waits: func(w findings.Wait) { b.Waits = append(b.Waits, w) },
	})
	if err != nil {
		return err
	}
	if b.Len() >= MaxEvents {
		return errTooLarge
	}
	b.Whole, b.firstWait = true, Node(b.Len())
	b.markUnreceived()
	stuck := b.stuck()
	for i := range b.Lanes {
		lane := &b.Lanes[i]
		lane.Fate = walk.Fate(lane.Goroutine)
		if lane.Block != nil {
			b.addWait(lane, stuck[lane.Goroutine])
		}
	}
	return nil
}

// stuck marks the goroutines that wait for good in a process with a deadlock or a leak.
func (b *builder) stuck() map[*history.Goroutine]shapeMarks {
	troubled, marks := map[string]bool{}, map[*history.Goroutine]shapeMarks{}
	for _, f := range b.Report.Findings {
		if f.Kind == findings.Deadlock || f.Kind == findings.Leak {
			troubled[f.Process] = true
			for _, party := range f.Parties {
				if lane := b.findLane(party.Goroutine); lane >= 0 {
					marks[b.Lanes[lane].Goroutine] = failed
				}
			}
		}
	}
	for _, wait := range b.Waits {
		for _, waiter := range wait.Waiters {
			if troubled[waiter.Process.ID] {
				marks[waiter.Goroutine] = failed
			}
		}
	}
	return marks
}

// reserve makes room for events, as far as the traces could hold so many.
func (b *builder) reserve(events uint64) {
	var size int64
	for _, p := range b.Run.Processes {
		size += p.Trace.Size
	}
	if events > uint64(min(size/4, MaxEvents)) {
		return
	}
	n := int(events) + len(b.Lanes)
	nodes := make([]Node, n)
	for i := range b.Lanes {
		room := b.Lanes[i].Events + 1
		b.Lanes[i].nodes, nodes = nodes[:0:room], nodes[room:]
	}
	b.lane, b.shape, b.object = make([]int32, 0, n), make([]int32, 0, n), make([]int32, 0, n)
	b.seq, b.afterEnd, b.lamport = make([]uint32, 0, n), make([]uint32, 0, n), make([]uint32, 0, n)
	b.previous, b.from = make([]Node, 0, n), make([]Node, 0, n)
	b.time, b.waited = make([]int64, 0, n), make([]int64, 0, n)
}

// push adds a node whose causes have just been appended to after.
func (b *builder) push(lane int32, e *history.Event) Node {
	n, previous, from, seq := Node(b.Len()), None, None, 0
	if lane >= 0 {
		own := &b.Lanes[lane]
		seq = len(own.nodes)
		if seq > 0 {
			previous = own.nodes[seq-1]
		} else {
			own.base = e.Seq
		}
		own.nodes = append(own.nodes, n)
	}
	if e.From.Exists() {
		from = b.Node(e.From.Goroutine, e.From.Seq)
		if from != None {
			b.received[from] = true
		}
	}
	b.lane, b.seq, b.shape = append(b.lane, lane), append(b.seq, uint32(seq)), append(b.shape, 0)
	b.object, b.previous, b.from = append(b.object, b.numberOf(e.Object)), append(b.previous, previous), append(b.from, from)
	b.afterEnd, b.lamport = append(b.afterEnd, uint32(len(b.after))), append(b.lamport, uint32(min(e.Lamport, math.MaxUint32)))
	b.time, b.waited = append(b.time, max(int64(e.Time), 0)), append(b.waited, int64(e.Waited))
	b.received = append(b.received, false)
	b.extendTag(&b.colors, e.Color)
	b.extendTag(&b.epochs, e.Epoch)
	return n
}

// extendTag gives the newest node its number under a tag, which comes to exist with the first number that is not 0.
func (b *builder) extendTag(numbers *[]uint32, number uint64) {
	if *numbers == nil && number == 0 {
		return
	}
	if *numbers == nil {
		*numbers = make([]uint32, b.Len()-1, cap(b.lane))
	}
	*numbers = append(*numbers, uint32(min(number, lastLevel-1)))
}

// finishTags puts the waits after every cut.
func (b *builder) finishTags() {
	for name, numbers := range map[string][]uint32{TagSnapshot: b.colors, TagEpoch: b.epochs} {
		if numbers != nil {
			for n := int(b.firstWait); n < len(numbers); n++ {
				numbers[n] = lastLevel
			}
			b.tags[name] = numbers
		}
	}
}

// lastLevel is the tag of what comes after every cut.
const lastLevel = math.MaxInt32

func (b *builder) add(e *history.Event) {
	if b.Len() >= MaxEvents {
		return
	}
	if len(e.After) < hubCauses {
		b.link(e.After)
	} else {
		hub := b.hubOf(e)
		b.after = append(b.after, hub)
	}
	n := b.push(b.laneOf[e.Goroutine.Index], e)
	if !b.Selection.Keeps(e) {
		return
	}
	key := shapeKey{site: e.Site, family: b.familyOf[b.object[n]], kind: e.Kind, flags: e.Flags &^ trace.Direct}
	switch e.Logging {
	case history.Logged:
		key.marks |= logged
	case history.Withheld:
		key.marks |= withheld
	}
	if e.Lost {
		key.marks |= lost
	}
	if (e.Kind == trace.TestEnd || e.Kind == trace.Return) && e.Value == 1 || e.Kind == trace.Quit && e.Value != 0 {
		key.marks |= failed
	}
	b.shape[n] = b.shapeOf(key)
	b.Events++
	b.noteValue(n, e)
}

func (b *builder) link(causes []history.Ref) {
	for _, cause := range causes {
		if n := b.Node(cause.Goroutine, cause.Seq); n != None {
			b.after = append(b.after, n)
		}
	}
}

// hubOf returns a hub that has the causes of e.
func (b *builder) hubOf(e *history.Event) Node {
	if hub, exists := b.hubs[e.Object]; exists &&
		slices.EqualFunc(b.afterOf(hub), e.After, func(n Node, r history.Ref) bool { return n == b.Node(r.Goroutine, r.Seq) }) {
		return hub
	}
	b.link(e.After)
	b.hubs[e.Object] = b.push(-1, &history.Event{Color: e.Color, Epoch: e.Epoch})
	return b.hubs[e.Object]
}

// addWait adds the wait at which a goroutine's trace ends.
func (b *builder) addWait(lane *Lane, marks shapeMarks) {
	e := history.Event{Ref: history.Ref{Goroutine: lane.Goroutine, Seq: lane.Events, Site: lane.Block.Site}, Time: lane.Block.Time}
	if len(lane.Block.Wants) == 1 {
		e.Object = lane.Block.Wants[0].Object
	}
	// To the filter it is any of the operations that it wants, at the time of the goroutine's last event.
	keeps := func(want history.Want) bool {
		return b.Selection.Keeps(&history.Event{
			Ref: history.Ref{Goroutine: lane.Goroutine, Seq: lane.Last.Seq, Kind: want.Kind, Site: want.Site}, Object: want.Object,
		})
	}
	kept := slices.ContainsFunc(lane.Block.Wants, keeps) || keeps(history.Want{Site: e.Site})
	n := b.push(b.laneOf[lane.Index], &e)
	if kept {
		b.shape[n] = b.shapeOf(shapeKey{site: e.Site, family: b.familyOf[b.object[n]], kind: trace.Block, marks: marks, fate: lane.Fate})
	}
}

// markUnreceived gives a shape of their own to the sends whose values are certain to have stayed in their channels.
func (b *builder) markUnreceived() {
	for n, number := range b.shape {
		key := b.Shapes[number].key
		if o := b.objects[b.object[n]]; key.kind == trace.Send && key.flags == 0 && !b.received[n] && o.Exists() && !o.Foreign() {
			b.Shapes[number].Count--
			key.marks |= unreceived
			b.shape[n] = b.shapeOf(key)
		}
	}
}

func (b *builder) numberOf(o history.Object) int32 {
	if !o.Exists() {
		return 0
	}
	number, known := b.objectNumber[o]
	if known {
		return number
	}
	key := family{o.Site(), o.Name(), o.Class()}
	if b.familyNumber[key] == 0 {
		b.familyNumber[key], b.families = int32(len(b.families)), append(b.families, key)
	}
	number = int32(len(b.objects))
	b.objectNumber[o], b.objects, b.familyOf = number, append(b.objects, o), append(b.familyOf, b.familyNumber[key])
	return number
}
