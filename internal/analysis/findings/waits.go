package findings

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// waits gathers the past of the objects that goroutines waited for at the end:
// who used them, and who else may have got hold of them.
//
// A goroutine may hold a reference to an object if it made or used it, was
// started by one that may, or has ever used a carrier that one of those wrote
// to. A carrier is anything that can pass data: a channel, a lock, an atomic.
// A goroutine that is not going round a loop may also come to any carrier later.
type waits struct {
	*process
	awaited   map[history.Object]*awaited
	bits      map[lineage]int
	carriers  map[history.Object]*carrier
	callbacks map[history.Object]callback       // AfterFuncs that have yet to run
	stops     map[*trace.Site]history.Ref       // by where an AfterFunc was made: the latest Stop that kept one from running
	unheard   map[*history.Goroutine][]*awaited // channels that it has made since its last select
	credit    map[*history.Goroutine]*credit    // its latest Add to an awaited WaitGroup
	// told has, for each sender, the Seq of its latest message to each receiver that had not ended at the end.
	told      map[*history.Goroutine]map[*history.Goroutine]uint64
	mainKnows *reach
	published reach // was written to a carrier that keeps it, where a newcomer could find it
}

// A lineage is the objects that one test makes at one site.
type lineage struct {
	site *trace.Site
	test *history.Goroutine
}

// An awaited is an object that a goroutine waited for at the end.
type awaited struct {
	bit     int // in a reach; -1 before its first use
	users   map[trace.Kind]*roster
	left    map[trace.Kind]history.Ref  // the latest case that a select took instead of that operation on it
	next    history.Ref                 // the first case that its maker took after making it
	debtors map[*history.Goroutine]bool // of a WaitGroup: started for an Add, and not yet Done
}

// A roster is each goroutine's latest operation of one kind on one object.
type roster struct {
	refs   []history.Ref
	places map[*history.Goroutine]int
	latest history.Ref
	total  int
}

type carrier struct {
	carries reach
	users   map[*history.Goroutine]bool // that had not ended at the end
}

type callback struct {
	armed history.Ref
	knows reach
}

// A credit is the part of an Add for which no goroutine has been started yet.
type credit struct {
	group *awaited
	left  int64
}

func newWaits(p *process) *waits {
	w := &waits{
		process: p, awaited: map[history.Object]*awaited{}, bits: map[lineage]int{}, carriers: map[history.Object]*carrier{},
		callbacks: map[history.Object]callback{}, stops: map[*trace.Site]history.Ref{},
		unheard: map[*history.Goroutine][]*awaited{}, credit: map[*history.Goroutine]*credit{}, mainKnows: new(reach),
		told: map[*history.Goroutine]map[*history.Goroutine]uint64{},
	}
	for _, g := range p.Goroutines {
		if g.Origin == history.Main {
			w.mainKnows = &p.actor(g).knows
		}
		for _, want := range wantsOf(g) {
			if want.Object.Exists() && want.Object.Class() != trace.ClassTests && w.awaited[want.Object] == nil {
				w.awaited[want.Object] = &awaited{bit: -1}
			}
		}
	}
	return w
}

func wantsOf(g *history.Goroutine) []history.Want {
	if g.Block == nil {
		return nil
	}
	return g.Block.Wants
}

func (w *waits) observe(e *history.Event) {
	g, own := e.Goroutine, w.actor(e.Goroutine)
	switch {
	case e.Child != nil:
		w.actor(e.Child).knows = own.knows
		if c := w.credit[g]; c != nil && c.left > 0 {
			c.left, c.group.debtors[e.Child] = c.left-1, true
		}
	case e.Kind == trace.Start && g.Origin != history.Spawned:
		own.knows.merge(*w.mainKnows) // through the package's variables
		if g.Parent != nil {
			own.knows.merge(w.actor(g.Parent).knows)
		}
	}
	w.observeChoice(e)
	w.observeHandover(e)
	own.loops = own.loops || g.Last.Kind != trace.End && isWhereItEnds(e)
	if !e.Object.Exists() || e.Object.Class() == trace.ClassTests {
		return
	}
	if object := w.awaited[e.Object]; object != nil {
		own.knows.add(w.bitOf(e.Object, g))
		w.observeUse(e, object)
	}
	w.carry(e, own)
	if e.Object.Class() == trace.ClassTimer && isAfterFunc(e.Object.Site()) {
		w.observeCallback(e, own)
	}
}

// observeHandover notes a message, with which its sender may pass on the duty to unlock or to call Done.
func (w *waits) observeHandover(e *history.Event) {
	if e.Kind == trace.Send && !sendsToken(e.Site) {
		delete(w.credit, e.Goroutine)
	}
	if e.Kind != trace.Recv || !e.From.Exists() || e.Goroutine.Last.Kind == trace.End {
		return
	}
	sender := e.From.Goroutine
	if w.told[sender] == nil {
		w.told[sender] = map[*history.Goroutine]uint64{}
	}
	w.told[sender][e.Goroutine] = e.From.Seq
}

// sendsToken reports whether a send carries no data, as one that takes a place in a semaphore.
func sendsToken(site *trace.Site) bool { return strings.Contains(site.Source, "struct{}{}") }

// isWhereItEnds reports whether an event is at the place where its goroutine later was when the trace ended.
func isWhereItEnds(e *history.Event) bool {
	g := e.Goroutine
	if g.Block == nil {
		return e.Site == g.Last.Site && e.Kind == g.Last.Kind && e.Seq < g.Last.Seq
	}
	return slices.ContainsFunc(g.Block.Wants, func(want history.Want) bool { return want.Site == e.Site && want.Kind == e.Kind })
}

// bitOf returns the bit of an awaited object, which user is the first to ask for if it has none.
func (w *waits) bitOf(o history.Object, user *history.Goroutine) int {
	object := w.awaited[o]
	if object.bit < 0 {
		key := lineage{o.Site(), w.actor(user).test}
		if _, known := w.bits[key]; !known {
			w.bits[key] = len(w.bits) % reachBits
		}
		object.bit = w.bits[key]
	}
	return object.bit
}

func (w *waits) observeUse(e *history.Event, object *awaited) {
	g := e.Goroutine
	switch e.Kind {
	case trace.Make:
		w.unheard[g] = append(w.unheard[g], object)
	case trace.Add:
		if object.debtors == nil {
			object.debtors = map[*history.Goroutine]bool{}
		}
		if c := w.credit[g]; c != nil && c.group == object {
			c.left += e.Value
		} else {
			w.credit[g] = &credit{object, e.Value}
		}
	case trace.Done:
		delete(object.debtors, g)
		if c := w.credit[g]; c != nil && c.group == object {
			c.left = max(0, c.left+e.Value)
		}
	}
	kind := e.Kind
	if kind == trace.Broadcast {
		kind = trace.Signal
	}
	object.roster(kind).add(e.Ref)
}

func (object *awaited) roster(kind trace.Kind) *roster {
	if object.users == nil {
		object.users = map[trace.Kind]*roster{}
	}
	if object.users[kind] == nil {
		object.users[kind] = new(roster)
	}
	return object.users[kind]
}

func (r *roster) add(ref history.Ref) {
	place, known := r.places[ref.Goroutine]
	if !known {
		if r.places == nil {
			r.places = map[*history.Goroutine]int{}
		}
		place, r.places[ref.Goroutine], r.refs = len(r.refs), len(r.refs), append(r.refs, ref)
	}
	r.refs[place], r.latest = ref, ref
	r.total++
}

// observeChoice notes the awaited objects that a select turned away from.
func (w *waits) observeChoice(e *history.Event) {
	if isChoice(e) {
		w.actor(e.Goroutine).choice = e.Ref
		for _, object := range w.unheard[e.Goroutine] {
			object.next = e.Ref
		}
		delete(w.unheard, e.Goroutine)
	}
	if e.Select == nil {
		return
	}
	for _, want := range e.Select.Wants {
		object := w.awaited[want.Object]
		switch {
		case object == nil:
		case want.Object == e.Object:
			delete(object.left, want.Kind)
		default:
			if object.left == nil {
				object.left = map[trace.Kind]history.Ref{}
			}
			object.left[want.Kind] = e.Ref
			w.actor(e.Goroutine).knows.add(w.bitOf(want.Object, e.Goroutine))
			object.roster(want.Kind).offer(e.Ref)
		}
	}
}

// offer adds a goroutine that was ready for the operation and did another.
func (r *roster) offer(instead history.Ref) {
	if _, known := r.places[instead.Goroutine]; !known {
		latest, total := r.latest, r.total
		r.add(instead)
		r.latest, r.total = latest, total
	}
}

// isChoice reports whether the event is the outcome of a select.
func isChoice(e *history.Event) bool {
	return e.Select != nil || e.Kind == trace.Default || (e.Kind == trace.Send || e.Kind == trace.Recv) && isCase(e.Site)
}

func isCase(site *trace.Site) bool {
	return strings.HasPrefix(site.Source, "case ") || strings.HasPrefix(site.Source, "select")
}

// carry passes what a goroutine may hold through the object of its event.
func (w *waits) carry(e *history.Event, own *actor) {
	writes := false
	switch e.Kind {
	case trace.Send, trace.Unlock, trace.Store, trace.Put, trace.Arm, trace.OnceDone:
		writes = own.knows != reach{}
	}
	if writes && e.Kind != trace.Arm && (e.Kind != trace.Send || e.Object.Capacity() > 0 && w.awaited[e.Object] == nil) {
		w.published.merge(own.knows)
	}
	c, lasts := w.carriers[e.Object], e.Goroutine.Last.Kind != trace.End
	if c == nil {
		if !writes && !lasts || e.State.Final() {
			return
		}
		c = new(carrier)
		w.carriers[e.Object] = c
	}
	if e.Kind != trace.Send && e.Kind != trace.Make && e.Kind != trace.Close { // those learn nothing
		own.knows.merge(c.carries)
		if lasts && !c.users[e.Goroutine] {
			if c.users == nil {
				c.users = map[*history.Goroutine]bool{}
			}
			c.users[e.Goroutine] = true
		}
	}
	if writes && c.carries.merge(own.knows) != (reach{}) {
		for user := range c.users {
			w.actor(user).knows.merge(c.carries)
		}
	}
	if e.State.Final() {
		delete(w.carriers, e.Object)
	}
}

// isAfterFunc tells a timer that runs a function from one with a channel, which have one class.
func isAfterFunc(made *trace.Site) bool {
	return strings.Contains(made.Source, "AfterFunc")
}

func (w *waits) observeCallback(e *history.Event, own *actor) {
	if e.Kind == trace.Stop && len(e.Payload) > 0 {
		w.stops[e.Object.Site()] = e.Ref
	}
	if !e.State.Armed {
		delete(w.callbacks, e.Object)
	} else if e.Kind == trace.Arm {
		knows := w.callbacks[e.Object].knows
		knows.merge(own.knows)
		w.callbacks[e.Object] = callback{e.Ref, knows}
	}
}
