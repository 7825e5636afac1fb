package diagram

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxEvents is the most events that an index holds, shown or not.
const maxEvents = 50_000_000

var errTooLarge = fmt.Errorf("the run has more than %s events, which is too many to hold in memory; "+
	"take its beginning with --limit, or name a single trace as RUN", display.Number(maxEvents))

type builder struct {
	*Index
	unfolded *filter.Selection // Selection without its folding
	limit    int
	lines    source.Lines
	nodes    *eventgraph.Builder

	shapes         map[shapeKey]int32
	objectNumber   map[history.Object]int32
	familyOf       []*family // by object
	families       map[family]*family
	calls          map[[2]string]*trace.Site // by position and callee
	colors, epochs []uint32
}

// Build walks run once. The events that wanted drops are never shown.
func Build(run *history.Run, wanted filter.Filter) (*Index, error) {
	selection, err := wanted.Select(run)
	if err != nil {
		return nil, errors.New(display.Clean(err.Error()))
	}
	unfolded := selection
	if selection.Folds() {
		wanted.Unfold = true
		unfolded, err = wanted.Select(run)
		if err != nil {
			return nil, errors.New(display.Clean(err.Error()))
		}
	}
	nodes := eventgraph.NewBuilder(run, eventgraph.Lamports, eventgraph.Times)
	b := &builder{
		Index: &Index{
			Graph: nodes.Graph, Selection: selection, Shapes: make([]Shape, 1), objects: make([]history.Object, 1), names: display.NewNames(run),
			tags: map[string][]uint32{}, parts: map[string][]Stretch{}, Report: new(findings.Report),
			events: nodes.Graph, shape: make([]int32, 1), object: make([]int32, 1),
		},
		unfolded: unfolded, limit: wanted.Limit, nodes: nodes, shapes: map[shapeKey]int32{}, objectNumber: map[history.Object]int32{},
		familyOf: []*family{{}}, families: map[family]*family{}, calls: map[[2]string]*trace.Site{},
	}
	b.layLanes()
	walk := run.Walk(history.Options{})
	if b.limit > 0 && uint64(b.limit) < run.End().Events() {
		err = b.readBeginning(walk)
	} else {
		err = b.readAll(walk)
	}
	if err != nil {
		return nil, err
	}
	b.finishTags()
	b.giveHues()
	b.findPassages()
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
		} else if b.Len() >= maxEvents {
			return errTooLarge
		}
	}
	return nil
}

func (b *builder) readAll(walk *history.Walk) (err error) {
	if b.Run.End().Events() <= maxEvents {
		size := b.nodes.Reserve()
		b.shape, b.object = make([]int32, 1, size), make([]int32, 1, size)
	}
	b.Report, err = findings.Of(b.Run, findings.Options{
		Walk: walk, Observe: b.add, Waits: func(w findings.Wait) { b.Waits = append(b.Waits, w) },
	})
	if err != nil {
		return err
	}
	if b.Len() >= maxEvents {
		return errTooLarge
	}
	b.Whole, b.events = true, b.Clone()
	b.markUnreceived()
	stuck := b.stuck()
	for i := range b.Lanes {
		lane := &b.Lanes[i]
		lane.EndState = walk.EndState(lane.Goroutine)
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

// push adds a node that is not shown.
func (b *builder) push(e *history.Event) Node {
	n := b.nodes.Add(e)
	b.shape, b.object = append(b.shape, 0), append(b.object, b.numberOf(e.Object))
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
		*numbers = make([]uint32, b.Len(), cap(b.shape))
	}
	*numbers = append(*numbers, uint32(min(number, lastLevel-1)))
}

// finishTags puts the waits after every cut.
func (b *builder) finishTags() {
	for name, numbers := range map[string][]uint32{TagSnapshot: b.colors, TagEpoch: b.epochs} {
		if numbers != nil {
			for n := b.events.Len() + 1; n < len(numbers); n++ {
				numbers[n] = lastLevel
			}
			b.tags[name] = numbers
		}
	}
}

// lastLevel is the tag of what comes after every cut.
const lastLevel = math.MaxInt32

func (b *builder) add(e *history.Event) {
	if b.Len() >= maxEvents {
		return
	}
	n := b.push(e)
	if !b.unfolded.Keeps(e) {
		return
	}
	key := shapeKey{process: e.Goroutine.Process, site: e.Site, family: b.familyOf[b.object[n]], kind: e.Kind, flags: e.Flags &^ trace.Direct, fault: e.Fault()}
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
	if b.foldEvent(&key, e) {
		b.Events++
	}
	b.shape[n] = b.shapeOf(key)
	b.noteValue(n, e)
}

// addWait adds the wait at which a goroutine's trace ends.
func (b *builder) addWait(lane *Lane, marks shapeMarks) {
	e := history.Event{Ref: history.Ref{Goroutine: lane.Goroutine, Seq: lane.Events, Kind: trace.Block, Site: lane.Block.Site}, Time: lane.Block.Time}
	if len(lane.Block.Wants) == 1 {
		e.Object = lane.Block.Wants[0].Object
	}
	// To the filter it is any of the operations that it wants, at the time of the goroutine's last event.
	keeps := func(want history.Want) bool {
		return b.unfolded.Keeps(&history.Event{
			Ref: history.Ref{Goroutine: lane.Goroutine, Seq: lane.Last.Seq, Kind: want.Kind, Site: want.Site}, Object: want.Object,
		})
	}
	kept := slices.ContainsFunc(lane.Block.Wants, keeps) || keeps(history.Want{Site: e.Site})
	n := b.push(&e)
	if kept && marks != failed && lane.IsIdle() && !b.Selection.Unfolds(&e) {
		marks |= folded
		b.Folded++
	}
	if kept {
		b.shape[n] = b.shapeOf(shapeKey{process: e.Goroutine.Process, site: e.Site, family: b.familyOf[b.object[n]], kind: trace.Block, marks: marks, state: lane.EndState})
	}
}

// markUnreceived gives a shape of their own to the sends whose values are certain to have stayed in their channels.
func (b *builder) markUnreceived() {
	for n, number := range b.shape {
		key := b.Shapes[number].key
		if o := b.objects[b.object[n]]; key.kind == trace.Send && key.flags == 0 && b.Mate(Node(n)) == None && o.Exists() && !o.Foreign() {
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
	if b.families[key] == nil {
		b.families[key] = new(key)
	}
	number = int32(len(b.objects))
	b.objectNumber[o], b.objects, b.familyOf = number, append(b.objects, o), append(b.familyOf, b.families[key])
	return number
}
