package readout

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	// The more variables and messages a cut has, the fewer values each gets.
	cutBudget, minBudget = 1 << 20, 100

	tick = 5 * time.Millisecond
	// How long all must be idle before a cut goes ahead without a goroutine that has had its events,
	shortWait = 30 * time.Millisecond
	// or without one that the recording saw come to an operation,
	longWait = 10 * shortWait
	// and before a cut is given up because events are missing. A replay gives up a little later.
	lastWait = 3 * time.Second
	// So many missed cuts in a row end the replay.
	maxMisses = 3
)

// A cutReader holds each goroutine as that comes to its part of a cut. Once all stand still, each writes its
// own variables, which lie on its stack, and all go on to the next cut. After the last the process ends.
type cutReader struct {
	*writer
	plan       []string // the cuts to come
	cut        valuefile.Cut
	fields     []string                // of its line
	reading    bool                    // all stand at the cut
	awaited    map[*heldGoroutine]bool // those that the cut still waits for
	unwritten  map[*heldGoroutine]bool // those that are held with variables that they have yet to write
	misses     int                     // cuts in a row
	goroutines map[uint64]*heldGoroutine
	transit    map[valuefile.Event]*transit
	// Held goroutines wait for this lock, which any goroutine can release and a synctest bubble waits for.
	hold     *sync.RWMutex
	progress uint64
	idle     quiesce.IdleTimer
}

// A heldGoroutine is what a cutReader keeps of one.
type heldGoroutine struct {
	valuefile.Stop
	id, events uint64
	visits     map[valuefile.Place]uint64 // since its latest event
	excused    bool                       // since its latest event, a cut has stopped waiting for it
	inLibrary  bool                       // the latest operation that it has come to is a library's
	writtenFor uint64                     // the latest cut for which it wrote its variables
}

// A transit is a message that is in transit at some of the cuts to come.
type transit struct {
	value reflect.Value
	cuts  int
}

func newCutReader(w *writer, plan string) *cutReader {
	r := &cutReader{writer: w, plan: slices.Collect(strings.Lines(plan)), goroutines: map[uint64]*heldGoroutine{}, transit: map[valuefile.Event]*transit{}}
	for _, line := range r.plan {
		for _, send := range valuefile.ParseCut(line).Messages {
			if r.transit[send] == nil {
				r.transit[send] = new(transit)
			}
			r.transit[send].cuts++
		}
	}
	r.nextCut()
	return r
}

func (r *cutReader) stateOf(number uint64) *heldGoroutine {
	h := r.goroutines[number]
	if h == nil { // it has no event before the cut
		h = new(heldGoroutine)
		r.goroutines[number] = h
	}
	return h
}

// Sending implements [goroutine.Observer].
func (r *cutReader) Sending(g *goroutine.G, kind reflect.Type, sent unsafe.Pointer) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if m := r.transit[valuefile.Event{Goroutine: g.Number, Seq: g.Seq}]; m != nil {
		m.value = copyMessage(kind, sent)
	}
}

// Logged implements [goroutine.Observer].
func (r *cutReader) Logged(g *goroutine.G, o *object.Object, event trace.Record) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	h := r.stateOf(g.Number)
	h.id, h.events, h.visits, h.excused = g.ID, g.Seq, nil, false
	r.progress++
	if h.needsNoWait() {
		r.stopAwaiting(h)
	}
	r.noteUse(o, valuefile.Event{Goroutine: g.Number, Seq: event.Seq})
}

// Variables implements [goroutine.Observer].
func (r *cutReader) Variables(g *goroutine.G, at site.Text, names string, values []any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	h := r.stateOf(g.Number)
	h.excused = false
	for r.advance(); h.stopsAt(at); r.advance() {
		r.stopAwaiting(h)
		if h.Mode == valuefile.Reading && h.events == h.Seq && h.writtenFor != r.cut.Number {
			r.offerVariables(h, names, values)
		}
		r.wait()
	}
}

// offerVariables writes a goroutine's variables if all stand still, and else makes the cut wait for them.
func (r *cutReader) offerVariables(h *heldGoroutine, names string, values []any) {
	r.unwritten[h] = true
	if r.reading {
		r.fields = append(r.fields, strconv.FormatUint(h.Goroutine, 10), string(r.cutEncoder().Variables(names, values)))
		h.writtenFor = r.cut.Number
		delete(r.unwritten, h)
		r.progress++
	}
}

// Arrive implements [goroutine.Observer].
func (r *cutReader) Arrive(g *goroutine.G, at site.Text) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	h := r.stateOf(g.Number)
	h.inLibrary = at.InLibrary()
	for r.advance(); h.stopsAt(at); r.advance() {
		r.stopAwaiting(h)
		r.wait()
	}
	if h.events == h.Seq {
		if h.visits == nil {
			h.visits = map[valuefile.Place]uint64{}
		}
		h.visits[placeOf(at)]++
	}
}

// Depart implements [goroutine.Observer]. It catches those whose event, such as a start, had no Arrive.
func (r *cutReader) Depart(g *goroutine.G) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	h := r.stateOf(g.Number)
	for r.advance(); h.events > h.Seq; r.advance() {
		r.wait()
	}
}

// needsNoWait reports whether the goroutine is as near to its stop as it will come.
func (h *heldGoroutine) needsNoWait() bool {
	return h.events > h.Seq || h.events == h.Seq && (h.Mode == valuefile.Passive || h.excused)
}

func (h *heldGoroutine) stopsAt(at site.Text) bool {
	if h.events != h.Seq {
		return h.events > h.Seq
	}
	return h.Mode < valuefile.AtPlace || placeOf(at) == h.Place && h.visits[h.Place] >= h.Visit
}

func placeOf(at site.Text) valuefile.Place {
	decoded, _ := at.Decode() // a call of package snapshot has no site
	return valuefile.Place{Line: uint64(decoded.Line), Column: uint64(decoded.Column), Ordinal: uint64(decoded.Ordinal)}
}

func (r *cutReader) stopAwaiting(h *heldGoroutine) {
	if r.awaited[h] {
		delete(r.awaited, h)
		r.progress++
	}
}

// wait returns once the reading has begun or the cut has changed, or at once if either is due.
func (r *cutReader) wait() {
	if r.due() {
		return
	}
	hold := r.hold
	r.mutex.Unlock()
	hold.RLock()
	r.mutex.Lock()
}

func (r *cutReader) due() bool {
	return !r.reading && len(r.awaited) == 0 || r.reading && len(r.unwritten) == 0
}

// advance takes the steps that are due.
func (r *cutReader) advance() {
	for r.due() {
		if r.reading {
			r.finishCut()
		} else {
			r.reading = true
			r.wake()
		}
	}
}

// wake makes every held goroutine look again at whether it must stay.
func (r *cutReader) wake() {
	r.progress++
	if r.hold != nil {
		r.hold.Unlock()
	}
	r.hold = new(sync.RWMutex)
	r.hold.Lock()
}

func (r *cutReader) cutEncoder() *valuejson.Deep {
	share := cutBudget / (len(r.cut.Stops) + len(r.cut.Messages) + 1)
	return r.encoder(min(max(share, minBudget), maxBudget), false)
}

// finishCut writes the cut's line, and goes on to the next cut or ends the process. The cut is missed unless the reading has begun.
func (r *cutReader) finishCut() {
	for _, send := range r.cut.Messages {
		m := r.transit[send]
		if m.value.IsValid() && r.reading {
			r.fields = append(r.fields, send.Key(), string(r.cutEncoder().Message(m.value)))
		}
		m.cuts--
		if m.cuts == 0 {
			delete(r.transit, send)
		}
	}
	if r.reading {
		r.misses = 0
		r.writeLine(valuefile.CutLine, []uint64{r.cut.Number}, r.fields...)
	} else {
		r.misses++
		r.writeLine(valuefile.MissedLine, []uint64{r.cut.Number})
	}
	if len(r.plan) == 0 || r.misses == maxMisses {
		r.exit(0)
	}
	r.nextCut()
}

// nextCut lets the goroutines go on.
func (r *cutReader) nextCut() {
	for _, stop := range r.cut.Stops {
		r.stateOf(stop.Goroutine).Mode = valuefile.Passive
	}
	r.cut, r.plan = valuefile.ParseCut(r.plan[0]), r.plan[1:]
	r.fields, r.reading, r.awaited, r.unwritten = nil, false, map[*heldGoroutine]bool{}, map[*heldGoroutine]bool{}
	for _, stop := range r.cut.Stops {
		h := r.stateOf(stop.Goroutine)
		h.Stop = stop
		if !h.needsNoWait() {
			r.awaited[h] = true
		}
	}
	r.wake()
}

// watch stops the wait for goroutines that sit in uninstrumented code.
// It uses a timer rather than a goroutine, so that the program's leak checks do not see it.
func (r *cutReader) watch() {
	time.AfterFunc(tick, func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if idle := r.idle.Tick(tick, r.progress); !r.reading && idle > 0 && idle%shortWait == 0 {
			r.giveUpWaiting(idle, quiesce.Look)
		}
		r.advance()
		r.watch()
	})
}

// giveUpWaiting goes on without the awaited goroutines if all have been idle for long enough,
// unless one of them is computing, and so may be changing what would be read.
func (r *cutReader) giveUpWaiting(idle time.Duration, look func() quiesce.View) {
	awaited, patience := slices.Collect(maps.Keys(r.awaited)), shortWait
	for _, h := range awaited {
		// One that showed its variables only after a call into a library may wait there for a goroutine that is held.
		if h.events < h.Seq && (h.Mode < valuefile.AtPlace || !h.inLibrary) {
			patience = lastWait
		} else if h.Mode >= valuefile.AtPlace {
			patience = max(patience, longWait)
		}
	}
	if idle < patience {
		return
	}
	switch view := look(); {
	case slices.ContainsFunc(awaited, func(h *heldGoroutine) bool { return view.Activity(h.id) == stacks.Computing }):
	case patience == lastWait:
		r.finishCut()
	default:
		for _, h := range awaited {
			h.excused = true
			r.stopAwaiting(h)
		}
	}
}
