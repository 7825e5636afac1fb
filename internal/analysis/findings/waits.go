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
	awaited         map[history.Object]*awaited
	bits            map[objectOrigin]int
	taken           [len(bitRanges)]int                // how many bits each maker has been given
	byRoot          map[string]*objectSet              // the objects of the standard library, by the root of their package
	underLibrary    map[eventID]bool                   // the making of each context of the user's that has a library's above it
	underUser       map[eventID]bool                   // the making of each context of a library's that has one of the user's above it
	lastCalls       map[history.Object]history.Ref     // by a library's lock: its latest Lock under a call of the user's
	callBefore      map[*history.Goroutine]history.Ref // see observeCall
	carriers        map[history.Object]*carrier
	callbacks       map[history.Object]callback        // AfterFuncs that have yet to run
	stops           map[*trace.Site]history.Ref        // by where an AfterFunc was made: the latest Stop that kept one from running
	madeSinceSelect map[*history.Goroutine][]*awaited  // channels that it has made since its last select
	pendingAdds     map[*history.Goroutine]*pendingAdd // its latest Add to an awaited WaitGroup
	// lastSent has, for each sender, the Seq of its latest message to each receiver that had not ended at the end.
	lastSent    map[*history.Goroutine]map[*history.Goroutine]uint64
	mainMayHold *objectSet
	published   objectSet // was written to a carrier that keeps it, where a newcomer could find it
}

// An objectOrigin is the objects that one test makes at one site.
type objectOrigin struct {
	site *trace.Site
	test *history.Goroutine
}

// An awaited is an object that a goroutine waited for at the end.
type awaited struct {
	bit       int // in an objectSet; -1 before its first use
	users     map[trace.Kind]*useList
	left      map[trace.Kind]history.Ref  // the latest case that a select took instead of that operation on it
	next      history.Ref                 // the first case that its maker took after making it
	parent    bool                        // of a context: it has one that can be cancelled
	inherits  bool                        // of a context: a library made one above it
	belowUser bool                        // of a context: the user made one above it
	owingDone map[*history.Goroutine]bool // of a WaitGroup: started for an Add, and not yet Done
}

// A useList is each goroutine's latest operation of one kind on one object.
type useList struct {
	refs   []history.Ref
	places map[*history.Goroutine]int
	latest history.Ref
	total  int
}

type carrier struct {
	cargo   *objectSet // what it can carry
	carries objectSet
	users   map[*history.Goroutine]bool // that had not ended at the end
}

type callback struct {
	armed   history.Ref
	mayHold objectSet
}

// A pendingAdd is the part of an Add for which no goroutine has been started yet.
type pendingAdd struct {
	group     *awaited
	left      int64
	inLibrary bool // a library's Add is for a goroutine that a library starts, and the user's for one of theirs
}

func newWaits(p *process) *waits {
	w := &waits{
		process: p, awaited: map[history.Object]*awaited{}, bits: map[objectOrigin]int{}, carriers: map[history.Object]*carrier{},
		callbacks: map[history.Object]callback{}, stops: map[*trace.Site]history.Ref{},
		madeSinceSelect: map[*history.Goroutine][]*awaited{}, pendingAdds: map[*history.Goroutine]*pendingAdd{}, mainMayHold: new(objectSet),
		lastSent: map[*history.Goroutine]map[*history.Goroutine]uint64{}, byRoot: map[string]*objectSet{}, underLibrary: map[eventID]bool{},
		lastCalls: map[history.Object]history.Ref{}, callBefore: map[*history.Goroutine]history.Ref{}, underUser: map[eventID]bool{},
	}
	for _, g := range p.Goroutines {
		if g.Origin == history.Main {
			w.mainMayHold = &p.info(g).mayHold
		}
		for _, want := range wantsOf(g) {
			if want.Object.Exists() && want.Object.Class() != trace.ClassTests && w.awaited[want.Object] == nil {
				w.awaited[want.Object] = newAwaited()
			}
		}
	}
	for _, s := range p.Sockets() { // whoever holds one end can end a wait at the other
		if p.requests != nil && p.requests.awaited[s.Peer] && w.awaited[s.Object] == nil {
			w.awaited[s.Object] = newAwaited()
		}
	}
	return w
}

func newAwaited() *awaited {
	return &awaited{bit: -1, users: map[trace.Kind]*useList{}, left: map[trace.Kind]history.Ref{}, owingDone: map[*history.Goroutine]bool{}}
}

func wantsOf(g *history.Goroutine) []history.Want {
	if g.Block == nil {
		return nil
	}
	return g.Block.Wants
}

func (w *waits) observe(e *history.Event) {
	g, own := e.Goroutine, w.info(e.Goroutine)
	switch {
	case e.Child != nil:
		w.info(e.Child).mayHold = own.mayHold
		if c := w.pendingAdds[g]; c != nil && c.left > 0 && c.inLibrary == e.Site.Library {
			c.left, c.group.owingDone[e.Child] = c.left-1, true
		}
	case e.Kind == trace.Start && g.Origin != history.Spawned:
		own.mayHold.merge(*w.mainMayHold) // through the package's variables
		if g.Parent != nil {
			own.mayHold.merge(w.info(g.Parent).mayHold)
		}
	}
	if g.Site.Library {
		w.observeLibraryGoroutine(e, own)
	}
	if w.loans != nil {
		w.observeLoan(e)
	}
	w.observeChoice(e)
	w.observeHandover(e)
	own.loops = own.loops || g.Last.Kind != trace.End && isWhereItEnds(e)
	if !e.Object.Exists() || e.Object.Class() == trace.ClassTests {
		return
	}
	if object := w.awaited[e.Object]; object != nil {
		w.hold(g, e.Site, w.bitOf(e.Object, g), e.Kind == trace.Make || e.Kind == trace.Context)
		w.observeUse(e, object)
	}
	if e.Kind == trace.Context {
		w.observeContext(e)
	}
	if e.Folded && (e.Kind == trace.Lock || e.Kind == trace.Unlock) {
		w.observeCall(e)
	}
	w.carry(e, own)
	if e.Object.Class() == trace.ClassTimer && isAfterFunc(e.Object.Site()) {
		w.observeCallback(e, own)
	}
}

// observeContext follows which contexts a library or the user can cancel from above.
func (w *waits) observeContext(e *history.Event) {
	parent := firstWhere(e.Synced, func(r history.Ref) bool { return r.Kind == trace.Context })
	inherits := parent.Exists() && (parent.Site.Library || w.underLibrary[idOf(parent)])
	if inherits && !e.Site.Library {
		w.underLibrary[idOf(e.Ref)] = true
	}
	belowUser := parent.Exists() && (!parent.Site.Library || w.underUser[idOf(parent)])
	if belowUser && e.Site.Library {
		w.underUser[idOf(e.Ref)] = true
	}
	if object := w.awaited[e.Object]; object != nil {
		object.parent, object.inherits, object.belowUser = parent.Exists(), inherits, belowUser
	}
}

// observeHandover notes a message, with which its sender may pass on the duty to unlock or to call Done.
func (w *waits) observeHandover(e *history.Event) {
	if e.Kind == trace.Send && !sendsToken(e.Site) {
		if c := w.pendingAdds[e.Goroutine]; c != nil && c.inLibrary == e.Site.Library {
			delete(w.pendingAdds, e.Goroutine)
		}
	}
	if e.Kind != trace.Recv || !e.From.Exists() || e.Goroutine.Last.Kind == trace.End {
		return
	}
	sender := e.From.Goroutine
	if w.lastSent[sender] == nil {
		w.lastSent[sender] = map[*history.Goroutine]uint64{}
	}
	w.lastSent[sender][e.Goroutine] = e.From.Seq
}

// sendsToken reports whether a send carries no data, as one that takes a place in a semaphore.
func sendsToken(site *trace.Site) bool { return strings.Contains(site.Actual().Source, "struct{}{}") }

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
		object.bit = w.bitFor(objectOrigin{o.Site(), w.info(user).test}, makerOf(o))
		if makerOf(o) == byStandard {
			w.objectsUnder(rootOf(o.Site())).add(object.bit)
		}
	}
	return object.bit
}

func (w *waits) bitFor(origin objectOrigin, by maker) int {
	if _, known := w.bits[origin]; !known {
		w.bits[origin] = bitRanges[by].first + w.taken[by]%bitRanges[by].count
		w.taken[by]++
	}
	return w.bits[origin]
}

func (w *waits) observeUse(e *history.Event, object *awaited) {
	g := e.Goroutine
	switch e.Kind {
	case trace.Make:
		w.madeSinceSelect[g] = append(w.madeSinceSelect[g], object)
	case trace.Add:
		if c := w.pendingAdds[g]; c != nil && c.group == object {
			c.left += e.Value
		} else {
			w.pendingAdds[g] = &pendingAdd{object, e.Value, e.Site.Library}
		}
	case trace.Done:
		delete(object.owingDone, g)
		if c := w.pendingAdds[g]; c != nil && c.group == object {
			c.left = max(0, c.left+e.Value)
		}
	}
	kind := e.Kind
	if kind == trace.Broadcast {
		kind = trace.Signal
	}
	object.uses(kind).add(e.Ref)
}

func (object *awaited) uses(kind trace.Kind) *useList {
	if object.users[kind] == nil {
		object.users[kind] = &useList{places: map[*history.Goroutine]int{}}
	}
	return object.users[kind]
}

func (u *useList) add(ref history.Ref) {
	place := u.offer(ref)
	u.refs[place], u.latest = ref, ref
	u.total++
}

// offer lists a goroutine that was ready for the operation, whether or not it did it, and returns its place in refs.
func (u *useList) offer(ref history.Ref) int {
	place, known := u.places[ref.Goroutine]
	if !known {
		place = len(u.refs)
		u.places[ref.Goroutine], u.refs = place, append(u.refs, ref)
	}
	return place
}

// observeChoice notes the awaited objects that a select turned away from.
func (w *waits) observeChoice(e *history.Event) {
	if !e.Site.Library && isChoice(e) {
		w.info(e.Goroutine).choice = e.Ref
		for _, object := range w.madeSinceSelect[e.Goroutine] {
			object.next = e.Ref
		}
		delete(w.madeSinceSelect, e.Goroutine)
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
			object.left[want.Kind] = e.Ref
			w.hold(e.Goroutine, e.Site, w.bitOf(want.Object, e.Goroutine), false)
			object.uses(want.Kind).offer(e.Ref)
		}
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
func (w *waits) carry(e *history.Event, own *goroutineInfo) {
	c, lasts := w.carriers[e.Object], e.Goroutine.Last.Kind != trace.End
	var cargo *objectSet
	if c != nil {
		cargo = c.cargo
	} else {
		cargo = w.cargoOf(e.Object)
	}
	if cargo == &noObjects {
		return
	}
	var written objectSet
	switch e.Kind {
	case trace.Send, trace.Unlock, trace.Store, trace.Put, trace.Arm, trace.OnceDone:
		written = own.mayHold.within(*cargo)
	}
	writes := written != objectSet{}
	if writes && e.Kind != trace.Arm && (e.Kind != trace.Send || e.Object.Capacity() > 0 && w.awaited[e.Object] == nil) {
		w.published.merge(written)
	}
	if c == nil {
		if !writes && !lasts || e.State.Final() {
			return
		}
		c = &carrier{cargo: cargo}
		w.carriers[e.Object] = c
	}
	if e.Kind != trace.Send && e.Kind != trace.Make && e.Kind != trace.Close { // those learn nothing
		own.mayHold.merge(c.carries)
		if lasts && !c.users[e.Goroutine] {
			if c.users == nil {
				c.users = map[*history.Goroutine]bool{}
			}
			c.users[e.Goroutine] = true
		}
	}
	if writes && c.carries.merge(written) != (objectSet{}) {
		for user := range c.users {
			w.info(user).mayHold.merge(c.carries)
		}
	}
	if e.State.Final() {
		delete(w.carriers, e.Object)
	}
}

// isAfterFunc tells a timer that runs a function from one with a channel, which have one class.
func isAfterFunc(made *trace.Site) bool {
	return strings.Contains(made.Actual().Source, "AfterFunc")
}

func (w *waits) observeCallback(e *history.Event, own *goroutineInfo) {
	if e.Kind == trace.Stop && len(e.Payload) > 0 {
		w.stops[e.Object.Site()] = e.Ref
	}
	if !e.State.Armed {
		delete(w.callbacks, e.Object)
	} else if e.Kind == trace.Arm {
		mayHold := w.callbacks[e.Object].mayHold
		mayHold.merge(own.mayHold)
		if e.Site.Library {
			mayHold = mayHold.within(objectsOf(e.Site))
		}
		w.callbacks[e.Object] = callback{e.Ref, mayHold}
	}
}
