// Package recall reads, in a replay, the values that a live snapshot must not: those behind references.
//
// It holds each goroutine as that comes to its cut. Once all stand still, each
// writes its own variables, which lie on its stack, and all go on to the next cut.
// After the last the process ends. A cut's result is one line of JSON, written at once:
//
//	{"number": 3, "goroutines": {"2": {"seen": {"a": 1}}}, "transit": {"2@39": [1, 2]},
//	 "channels": {"7": {"goroutine": 1, "seq": 4}}, "missed": false}
//
// The replay numbers channels in its own way, so "channels" names an event of
// each. "missed" says that the program could not be brought to the cut.
//
// Unlike the rest of the runtime, this package lets the race detector see its
// lock: that orders what the program wrote before the reading.
package recall

import (
	"os"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A reader is the observer that holds the goroutines.
type reader struct {
	goroutine.NopObserver
	results *os.File

	mutex    sync.Mutex // guards the rest
	plan     []string   // the cuts to come
	cut      Cut
	result   result
	reading  bool // all stand at the cut
	missing  int  // goroutines that the cut still waits for
	owing    int  // goroutines that are held with variables that they have yet to write
	actors   map[uint64]*actor
	messages map[Event]*message
	objects  []Event // an event of each, by its number in this process
	// Held goroutines wait for a lock, which any goroutine can release and a synctest bubble waits for.
	barrier *sync.RWMutex
	watchdog
}

// An actor is a goroutine.
type actor struct {
	Stop
	goID     uint64
	events   uint64
	visits   map[Place]uint64 // since its latest event
	awaited  bool             // it is counted as missing
	owes     bool             // it is counted as owing
	written  uint64           // the latest cut for which it wrote its variables
	seenIdle bool             // since its latest event, a cut has stopped waiting for it
}

// A message is a shallow copy of one that is in transit at some cuts.
type message struct {
	value reflect.Value
	cuts  int
}

// New returns the hooks that make a replaying program read values if the job asks for that.
func New(asked job.Values, warn func(string)) gate.Hooks {
	planPath, resultsPath := asked.Plan, asked.Results
	if planPath == "" {
		return gate.Hooks{}
	}
	r := &reader{actors: map[uint64]*actor{}, messages: map[Event]*message{}}
	plan, err := os.ReadFile(planPath)
	if err == nil {
		r.results, err = os.OpenFile(resultsPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		warn("cannot read values: " + err.Error())
		return gate.Hooks{}
	}
	r.plan = strings.Split(strings.TrimSuffix(string(plan), "\n"), "\n")
	for _, line := range r.plan {
		for _, send := range parseCut(line).Messages {
			if r.messages[send] == nil {
				r.messages[send] = new(message)
			}
			r.messages[send].cuts++
		}
	}
	r.nextCut()
	return gate.Hooks{Observers: []goroutine.Observer{r}, HoldsUp: true, Start: []func(){r.watch}}
}

func (r *reader) actorOf(number uint64) *actor {
	a := r.actors[number]
	if a == nil { // it has no event before the cut
		a = &actor{Stop: Stop{Event: Event{Goroutine: number}}}
		r.actors[number] = a
	}
	return a
}

// Sending implements [goroutine.Observer].
func (r *reader) Sending(g *goroutine.G, kind reflect.Type, value unsafe.Pointer) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if m := r.messages[Event{g.Number, g.Seq}]; m != nil {
		m.value = reflect.New(kind).Elem()
		m.value.Set(reflect.NewAt(kind, value).Elem())
	}
}

// Logged implements [goroutine.Observer].
func (r *reader) Logged(g *goroutine.G, o *object.Object, event trace.Record) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := r.actorOf(g.Number)
	a.goID, a.events, a.visits, a.seenIdle = g.ID, g.Seq, nil, false
	r.progress++
	if a.needsNoWait() {
		r.settle(a)
	}
	if o != nil {
		if grow := int(o.Number) + 1 - len(r.objects); grow > 0 {
			r.objects = append(r.objects, make([]Event, grow)...)
		}
		r.objects[o.Number] = Event{g.Number, event.Seq}
	}
}

// needsNoWait reports whether the goroutine is as near to its stop as it will come.
func (a *actor) needsNoWait() bool {
	return a.events > a.Seq || a.events == a.Seq && (a.Mode == Passive || a.seenIdle)
}

func (r *reader) settle(a *actor) {
	if a.awaited {
		a.awaited = false
		r.missing--
		r.progress++
	}
}

// Variables implements [goroutine.Observer].
func (r *reader) Variables(g *goroutine.G, at site.Text, names string, values []any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := r.actorOf(g.Number)
	a.seenIdle = false
	for r.advance(); a.stopsAt(at); r.advance() {
		r.settle(a)
		if a.Mode == Reading && a.events == a.Seq && a.written != r.cut.Number {
			r.offer(a, names, values)
		}
		r.wait()
	}
}

// offer writes a goroutine's variables if all stand still, and else makes the cut wait for them.
func (r *reader) offer(a *actor, names string, values []any) {
	if !a.owes {
		a.owes = true
		r.owing++
	}
	if r.reading {
		r.writeVariables(a.Goroutine, names, values)
		a.owes, a.written = false, r.cut.Number
		r.owing--
	}
}

// Arrive implements [goroutine.Observer].
func (r *reader) Arrive(g *goroutine.G, at site.Text) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := r.actorOf(g.Number)
	for r.advance(); a.stopsAt(at); r.advance() {
		r.settle(a)
		r.wait()
	}
	if a.events == a.Seq {
		if a.visits == nil {
			a.visits = map[Place]uint64{}
		}
		a.visits[placeOf(at)]++
	}
}

// Depart implements [goroutine.Observer]. It catches those whose event, such as a start, had no Arrive.
func (r *reader) Depart(g *goroutine.G) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := r.actorOf(g.Number)
	for r.advance(); a.events > a.Seq; r.advance() {
		r.wait()
	}
}

func (a *actor) stopsAt(at site.Text) bool {
	if a.events != a.Seq {
		return a.events > a.Seq
	}
	return a.Mode < AtPlace || placeOf(at) == a.Place && a.visits[a.Place] >= a.Visit
}

func placeOf(at site.Text) Place {
	decoded, _ := at.Decode() // a call of package snapshot has no site
	return Place{uint64(decoded.Line), uint64(decoded.Column), uint64(decoded.Ordinal)}
}

// wait returns once the reading has begun or the cut has changed, or at once if either is due.
func (r *reader) wait() {
	if r.due() {
		return
	}
	barrier := r.barrier
	r.mutex.Unlock()
	barrier.RLock()
	r.mutex.Lock()
}

func (r *reader) due() bool { return !r.reading && r.missing == 0 || r.reading && r.owing == 0 }

// advance takes the steps that are due.
func (r *reader) advance() {
	for r.due() {
		if r.reading {
			r.finishCut(false)
		} else {
			r.reading = true
			r.wake()
		}
	}
}

func (r *reader) wake() {
	r.progress++
	if r.barrier != nil {
		r.barrier.Unlock()
	}
	r.barrier = new(sync.RWMutex)
	r.barrier.Lock()
}

// nextCut lets the goroutines go on.
func (r *reader) nextCut() {
	for _, stop := range r.cut.Stops {
		a := r.actorOf(stop.Goroutine)
		a.Mode, a.awaited, a.owes = Passive, false, false
	}
	r.cut, r.plan = parseCut(r.plan[0]), r.plan[1:]
	r.result, r.reading, r.missing, r.owing = result{}, false, 0, 0
	for _, stop := range r.cut.Stops {
		a := r.actorOf(stop.Goroutine)
		a.Stop = stop
		if !a.needsNoWait() {
			a.awaited = true
			r.missing++
		}
	}
	r.wake()
}
